#include "clients/gridengine/status/survey.h"

#include "clients/gridengine/status/job_words.h"
#include "common/pattern.h"
#include "common/text.h"

#include <string.h>

bool take_queue_states(void *field, const char *value, GError **error)
{
    if (value[strspn(value, "acdosuACDES")] != '\0') {
        return complain(error, "ERROR! wrong argument to -qs option; it takes d and u");
    }
    return take_text(field, value, error);
}

void survey_clear(Survey *survey)
{
    wire_clear_TextList(&survey->queues);
    wire_clear_TextList(&survey->pes);
    wire_clear_TextList(&survey->requests);
    wire_clear_TextList(&survey->shown_names);
    wire_clear_ClusterView(&survey->cluster);
    complex_set_free(survey->complexes);
    wire_clear_Config(&survey->config);
    g_free(survey->chosen.val);
}

void survey_offers(const Survey *survey, const Instance *instance, OfferList *offers)
{
    g_auto(OfferList) all = {0};
    if (survey->shown) {
        instance_offers(&survey->cluster, instance, &all);
    }
    WIRE_EACH (entry, &all) {
        if (survey->shown_names.len == 0 || text_list_contains(&survey->shown_names, entry->name)) {
            *WIRE_PUSH(offers) = *entry;
            entry->value = NULL;
        }
    }
}

static bool meets(const Complex *complex, const char *wanted, const Offer *offered)
{
    Value request = {0};
    Value offer = {0};
    return offered && value_parse(complex->type, wanted, &request, NULL) &&
           value_parse(complex->type, offered->value, &offer, NULL) &&
           value_satisfies(complex->type, complex->relop, request, offer);
}

bool survey_satisfies(const Survey *survey, const Instance *instance)
{
    g_auto(OfferList) offers = {0};
    if (survey->requests.len > 0) {
        instance_offers(&survey->cluster, instance, &offers);
    }
    WIRE_EACH (request, &survey->requests) {
        g_autofree char *name = g_strdup(*request);
        const char *wanted = text_or(cut_assignment(name), "true");
        const Complex *complex = complex_set_find(survey->complexes, name, NULL);
        if (!meets(complex, wanted, offer_find(&offers, complex->name))) {
            return false;
        }
    }
    return true;
}

bool survey_is_narrowed(const Survey *survey)
{
    return survey->queues.len || survey->pes.len || survey->requests.len || survey->states;
}

static bool is_chosen(const Survey *survey, const Instance *instance)
{
    bool named = survey->queues.len == 0;
    WIRE_EACH (pattern, &survey->queues) {
        named = named || instance_matches(instance, *pattern);
    }
    bool has_pe = survey->pes.len == 0;
    WIRE_EACH (pe, &instance->queue->pes) {
        has_pe = has_pe || pattern_match_list(&survey->pes, *pe);
    }
    return named && has_pe &&
           (!survey->states || strpbrk(instance_states(instance), survey->states)) &&
           survey_satisfies(survey, instance);
}

static bool fetch_complexes(Survey *survey, Client *client, GError **error)
{
    if (!client_call(client, PROC_GET_CONFIG, &(ConfigQuery){true}, &survey->config, error)) {
        return false;
    }
    survey->complexes = complex_set_new();
    WIRE_EACH (object, &survey->config.objects) {
        if (g_str_equal(object->kind, "complex") &&
            !complex_set_add(survey->complexes, &object->attributes, error)) {
            return false;
        }
    }
    return true;
}

static bool resolve_names(Survey *survey, Client *client, GError **error)
{
    text_list_add_split(&survey->shown_names, survey->shown, ",");
    if (survey->shown_names.len + survey->requests.len > 0 &&
        !fetch_complexes(survey, client, error)) {
        return false;
    }
    WIRE_EACH (name, &survey->shown_names) {
        const Complex *complex = complex_set_find(survey->complexes, *name, NULL);
        text_set(name, complex ? complex->name : *name);
    }
    WIRE_EACH (request, &survey->requests) {
        g_autofree char *name = g_strdup(*request);
        const char *wanted = text_or(cut_assignment(name), "true");
        const Complex *complex = complex_set_find(survey->complexes, name, error);
        if (!complex || !value_parse(complex->type, wanted, &(Value){0}, error)) {
            return false;
        }
    }
    return true;
}

static int compare_instances(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    uint32_t first = ((const Instance *)one)->queue->sequence;
    uint32_t second = ((const Instance *)other)->queue->sequence;
    return (first > second) - (first < second);
}

bool survey_fetch(Survey *survey, Client *client, GError **error)
{
    ClusterView *cluster = &survey->cluster;
    if (!client_call(client, PROC_GET_CLUSTER, NULL, cluster, error) ||
        !resolve_names(survey, client, error)) {
        return false;
    }
    WIRE_EACH (queue, &cluster->queues) {
        WIRE_EACH (share, &queue->hosts) {
            Instance instance = {&cluster->hosts.val[share->host], queue, share};
            if (is_chosen(survey, &instance)) {
                *WIRE_PUSH(&survey->chosen) = instance;
            }
        }
    }
    g_qsort_with_data(survey->chosen.val, (int)survey->chosen.len, sizeof(Instance),
                      compare_instances, NULL);
    return true;
}
