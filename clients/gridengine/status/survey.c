#include "clients/gridengine/status/survey.h"

#include "clients/gridengine/status/job_words.h"
#include "common/config_object.h"
#include "common/pattern.h"
#include "common/text.h"

#include <string.h>

void survey_clear(Survey *survey)
{
    wire_clear_TextList(&survey->queues);
    wire_clear_TextList(&survey->pes);
    wire_clear_TextList(&survey->requests);
    wire_clear_TextList(&survey->shown_names);
    wire_clear_ClusterView(&survey->cluster);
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

/* Finds a complex by its name or its shortcut. */
static const ConfigObject *find_complex(const Survey *survey, const char *name)
{
    WIRE_EACH (object, &survey->config.objects) {
        if (g_str_equal(object->kind, "complex") &&
            (g_str_equal(config_object_name(object), name) ||
             g_strcmp0(attributes_get(&object->attributes, "shortcut"), name) == 0)) {
            return object;
        }
    }
    return NULL;
}

static bool is_true(const char *text)
{
    return g_ascii_strcasecmp(text, "true") == 0 || g_str_equal(text, "1");
}

static bool meets(const ConfigObject *complex, const char *wanted, const char *offered)
{
    const char *type = text_or(attributes_get(&complex->attributes, "type"), "");
    const char *relop = text_or(attributes_get(&complex->attributes, "relop"), "eq");
    double one = 0;
    double other = 0;
    if (g_str_equal(type, "bool")) {
        return is_true(text_or(wanted, "true")) == is_true(offered);
    }
    if (strstr(type, "string") || !amount_parse(wanted, &one) || !amount_parse(offered, &other)) {
        return pattern_match_any_case(wanted, offered) != g_str_equal(relop, "ne");
    }
    return strstr(one < other ? "lt le ne" : one > other ? "gt ge ne" : "eq le ge", relop);
}

bool survey_satisfies(const Survey *survey, const Instance *instance)
{
    g_auto(OfferList) offers = {0};
    if (survey->requests.len > 0) {
        instance_offers(&survey->cluster, instance, &offers);
    }
    WIRE_EACH (request, &survey->requests) {
        g_autofree char *name = g_strdup(*request);
        const char *wanted = cut_assignment(name);
        const ConfigObject *complex = find_complex(survey, name);
        const Offer *offered = offer_find(&offers, config_object_name(complex));
        if (!offered || !meets(complex, wanted, offered->value)) {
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

static bool resolve_names(Survey *survey, Client *client, GError **error)
{
    text_list_add_split(&survey->shown_names, survey->shown, ",");
    if (survey->shown_names.len + survey->requests.len > 0 &&
        !client_call(client, PROC_GET_CONFIG, &(ConfigQuery){true}, &survey->config, error)) {
        return false;
    }
    WIRE_EACH (name, &survey->shown_names) {
        const ConfigObject *complex = find_complex(survey, *name);
        text_set(name, complex ? config_object_name(complex) : *name);
    }
    WIRE_EACH (request, &survey->requests) {
        g_autofree char *name = g_strndup(*request, strcspn(*request, "="));
        if (!find_complex(survey, name)) {
            return error_set(error, ROTA_ERROR_NO_RESOURCE,
                             "unknown resource \"%s\"; qconf -sc lists them", name);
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
