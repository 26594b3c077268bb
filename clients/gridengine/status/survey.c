#include "clients/gridengine/status/survey.h"

#include "clients/gridengine/status/access.h"
#include "clients/gridengine/status/job_words.h"
#include "common/pattern.h"
#include "common/text.h"

#include <string.h>

bool take_queue_states(void *field, const char *value, GError **error)
{
    const char *wrong = value + strspn(value, "acdosuACDES");
    if (*wrong) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "unknown queue state: %c found in string: %s; the states are %s", *wrong,
                         value, QUEUE_STATE_LETTERS);
    }
    return take_text(field, value, error);
}

void survey_clear(Survey *survey)
{
    wire_clear_TextList(&survey->queues);
    wire_clear_TextList(&survey->pes);
    wire_clear_TextList(&survey->requests);
    wire_clear_TextList(&survey->users);
    wire_clear_TextList(&survey->shown_names);
    wire_clear_ClusterView(&survey->cluster);
    complex_set_free(survey->complexes);
    wire_clear_Config(&survey->config);
    g_free(survey->chosen.val);
}

static void gather(const Survey *survey, const Instance *instance, bool as_if_idle,
                   OfferList *offers)
{
    offers_gather(&(Market){&survey->cluster, &survey->config, survey->complexes, as_if_idle},
                  instance, offers);
}

void survey_all_offers(const Survey *survey, const Instance *instance, OfferList *offers)
{
    gather(survey, instance, false, offers);
}

void survey_shown_offers(const Survey *survey, const Instance *instance, OfferList *offers)
{
    g_auto(OfferList) all = {0};
    if (survey->shown) {
        survey_all_offers(survey, instance, &all);
    }
    WIRE_EACH (offer, &all) {
        if (survey->shown_names.len == 0 ||
            text_list_contains(&survey->shown_names, offer->complex->name) ||
            text_list_contains(&survey->shown_names, offer->complex->shortcut)) {
            *WIRE_PUSH(offers) = *offer;
        }
    }
}

bool survey_satisfies(const Survey *survey, const Instance *instance)
{
    g_auto(OfferList) offers = {0};
    if (survey->requests.len > 0) {
        gather(survey, instance, true, &offers);
    }
    WIRE_EACH (request, &survey->requests) {
        g_autofree char *name = g_strdup(*request);
        const char *wanted = text_or(cut_assignment(name), "true");
        const Complex *complex = complex_set_find(survey->complexes, name, NULL);
        if (!offer_meets(offer_find(&offers, complex), wanted)) {
            return false;
        }
    }
    return true;
}

/* An empty list names all. */
static bool is_named(const Instance *instance, const TextList *patterns)
{
    WIRE_EACH (pattern, patterns) {
        if (instance_matches(instance, *pattern)) {
            return true;
        }
    }
    return patterns->len == 0;
}

bool survey_suits(const Survey *survey, const Instance *instance, const JobRow *row)
{
    const Needs *needs = &row->spec->needs;
    if (!is_named(instance, &needs->queues) ||
        !instance_admits(&survey->config, instance, row->view->owner.user)) {
        return false;
    }
    g_auto(OfferList) offers = {0};
    WIRE_EACH (request, &needs->requests) {
        const Complex *complex = complex_set_find(survey->complexes, request->name, NULL);
        if (request->soft || !complex || complex->consumable != SCOPE_NONE ||
            complex->role == ROLE_LOAD) {
            continue;
        }
        if (offers.len == 0) {
            gather(survey, instance, true, &offers);
        }
        if (!offer_meets(offer_find(&offers, complex), request->value)) {
            return false;
        }
    }
    return true;
}

bool survey_is_narrowed(const Survey *survey)
{
    return survey->queues.len || survey->pes.len || survey->requests.len || survey->users.len;
}

static bool is_chosen(const Survey *survey, const Instance *instance)
{
    bool has_pe = survey->pes.len == 0;
    WIRE_EACH (pe, &instance->share->pes) {
        has_pe = has_pe || pattern_match_list(&survey->pes, *pe);
    }
    bool admits = survey->users.len == 0;
    WIRE_EACH (user, &survey->users) {
        admits = admits || instance_admits(&survey->config, instance, *user);
    }
    return is_named(instance, &survey->queues) && has_pe && admits &&
           (!survey->states || strpbrk(instance_states(instance).text, survey->states)) &&
           survey_satisfies(survey, instance);
}

static bool fetch_kinds(Survey *survey, Client *client, TextList kinds, GError **error)
{
    if (!survey->complexes &&
        client_call(client, PROC_GET_CONFIG, &(ConfigQuery){true, kinds}, &survey->config, error)) {
        survey->complexes = complexes_from_config(&survey->config, error);
    }
    return survey->complexes != NULL;
}

bool survey_fetch_config(Survey *survey, Client *client, GError **error)
{
    return fetch_kinds(survey, client, (TextList){0}, error);
}

bool survey_fetch_job_config(Survey *survey, Client *client, GError **error)
{
    char *kinds[] = {"complex", "pe", "userset"};
    return fetch_kinds(survey, client, (TextList){G_N_ELEMENTS(kinds), kinds}, error);
}

static bool check_names(const Survey *survey, GError **error)
{
    WIRE_EACH (request, &survey->requests) {
        g_autofree char *name = g_strdup(*request);
        const char *wanted = text_or(cut_assignment(name), "true");
        const Complex *complex = complex_set_find(survey->complexes, name, error);
        if (!complex || !offer_parse_request(complex, wanted, &(Value){0}, error)) {
            return false;
        }
    }
    bool has_pe = survey->pes.len == 0;
    WIRE_EACH (object, &survey->config.objects) {
        has_pe = has_pe || (g_str_equal(object->kind, "pe") &&
                            pattern_match_list(&survey->pes, config_object_name(object)));
    }
    return has_pe || error_set(error, ROTA_ERROR_NO_PE, "no such parallel environment");
}

static int compare_instances(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    const Instance *first = one;
    const Instance *second = other;
    if (first->share->sequence != second->share->sequence) {
        return first->share->sequence < second->share->sequence ? -1 : 1;
    }
    return strcmp(first->queue->name, second->queue->name);
}

bool survey_fetch(Survey *survey, Client *client, GError **error)
{
    ClusterView *cluster = &survey->cluster;
    text_list_add_split(&survey->shown_names, survey->shown, ",");
    bool needs_config = survey->shown || survey_is_narrowed(survey);
    if (!client_call(client, PROC_GET_CLUSTER, NULL, cluster, error) ||
        (needs_config && !survey_fetch_config(survey, client, error)) ||
        !check_names(survey, error)) {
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
