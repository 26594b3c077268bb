#include "clients/gridengine/status/instance.h"

#include "clients/gridengine/status/job_words.h"
#include "common/config_object.h"
#include "common/pattern.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

void offer_list_clear(OfferList *offers)
{
    WIRE_EACH (offer, offers) {
        g_free(offer->value);
    }
    g_free(offers->val);
}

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

const char *instance_states(const Instance *instance)
{
    const HostView *host = instance->host;
    return host->drain ? (host->up ? "d" : "du") : (host->up ? "" : "u");
}

const char *instance_type(const Instance *instance)
{
    return instance->queue->pes.len > 0 ? "BIP" : "BI";
}

Brief host_arch(const HostView *host)
{
    WIRE_EACH (resource, &host->resources) {
        if (g_str_equal(resource->name, "arch")) {
            return brief("%s", resource->value);
        }
    }
    const char *arch = host->hardware.arch;
    if (!text_is_set(arch)) {
        return brief("-");
    }
    return brief("lx-%s", g_str_equal(arch, "x86_64")    ? "amd64"
                          : g_str_equal(arch, "aarch64") ? "arm64"
                                                         : arch);
}

bool instance_matches(const Instance *instance, const char *pattern)
{
    g_auto(GStrv) parts = g_strsplit(pattern, "@", 2);
    if (!parts[0] || !pattern_match(text_or(parts[0], "*"), instance->queue->name)) {
        return false;
    }
    if (parts[1] && parts[1][0] == '@') {
        return pattern_match_set(parts[1] + 1, &instance->host->groups);
    }
    return !parts[1] || pattern_match_any_case(parts[1], instance->host->name);
}

/* Reads a count, a size or a time. */
static bool parse_amount(const char *text, double *amount)
{
    int64_t whole = 0;
    char *end = NULL;
    *amount = g_ascii_strtod(text, &end);
    if (end != text && *end == '\0') {
        return true;
    }
    bool valid = units_parse_memory(text, &whole, NULL) || units_parse_time(text, &whole, NULL);
    *amount = (double)whole;
    return valid;
}

static Offer *find_offer(const OfferList *offers, const char *name)
{
    WIRE_EACH (offer, offers) {
        if (g_str_equal(offer->name, name)) {
            return offer;
        }
    }
    return NULL;
}

static void offer(OfferList *offers, const char *source, const char *name, const char *value)
{
    Offer *entry = find_offer(offers, name);
    double before = 0;
    double after = 0;
    if (entry && entry->source[1] == 'c' && parse_amount(entry->value, &before) &&
        parse_amount(value, &after) && before < after) {
        return;
    }
    entry = entry ? entry : WIRE_PUSH(offers);
    g_strlcpy(entry->source, source, sizeof entry->source);
    entry->name = name;
    text_set(&entry->value, value);
}

static void offer_configured(OfferList *offers, char level, const ResourceViewList *resources)
{
    WIRE_EACH (resource, resources) {
        offer(offers, brief("%c%c", level, resource->consumable ? 'c' : 'f').text, resource->name,
              resource->consumable ? resource->left : resource->value);
    }
}

static void offer_loads(OfferList *offers, const HostView *host)
{
    const Hardware *hardware = &host->hardware;
    const Load *load = &host->load;
    const struct {
        const char *name;
        Brief value;
    } loads[] = {
        {"load_avg", brief("%f", load->averages[1])},
        {"load_short", brief("%f", load->averages[0])},
        {"load_medium", brief("%f", load->averages[1])},
        {"load_long", brief("%f", load->averages[2])},
        {"arch", host_arch(host)},
        {"num_proc", brief("%u", hardware->threads)},
        {"mem_free", memory_in_words(load->memory_free, 3)},
        {"swap_free", memory_in_words(load->swap_free, 3)},
        {"virtual_free", memory_in_words(load->memory_free + load->swap_free, 3)},
        {"mem_total", memory_in_words(hardware->memory, 3)},
        {"swap_total", memory_in_words(hardware->swap, 3)},
        {"mem_used", memory_in_words(MAX(0, hardware->memory - load->memory_free), 3)},
        {"swap_used", memory_in_words(MAX(0, hardware->swap - load->swap_free), 3)},
        {"m_socket", brief("%u", hardware->sockets)},
        {"m_core", brief("%u", hardware->cores)},
        {"m_thread", brief("%u", hardware->threads)},
        {"np_load_avg", brief("%f", load->averages[1] / MAX(1, hardware->threads))},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(loads); i++) {
        offer(offers, "hl", loads[i].name, loads[i].value.text);
    }
}

static Brief slots_left(uint32_t slots, uint32_t used)
{
    return brief("%u", slots - MIN(slots, used));
}

void instance_offers(const ClusterView *cluster, const Instance *instance, OfferList *offers)
{
    const HostView *host = instance->host;
    offer_configured(offers, 'g', &cluster->resources);
    if (!host) {
        return;
    }
    if (host->up) {
        offer_loads(offers, host);
    }
    Brief memory = memory_in_words(MAX(0, host->memory - host->memory_used), 3);
    offer(offers, "hc", "h_data", memory.text);
    offer(offers, "hc", "h_vmem", memory.text);
    offer(offers, "hc", "m_mem_free", memory.text);
    offer(offers, "hc", "slots", slots_left(host->slots, host->slots_used).text);
    offer(offers, instance->queue ? "qf" : "hf", "hostname", host->name);
    offer_configured(offers, 'h', &host->resources);
    if (instance->queue) {
        int64_t limit = instance->queue->max_runtime_s;
        offer(offers, "qf", "qname", instance->queue->name);
        offer(offers, "qc", "slots",
              slots_left(instance->share->slots, instance->share->slots_used).text);
        offer(offers, "qf", "seq_no", brief("%u", instance->queue->sequence).text);
        offer(offers, "qf", "h_rt", limit == UNLIMITED ? "infinity" : units_time(limit).text);
        offer_configured(offers, 'q', &instance->share->resources);
    }
}

void survey_offers(const Survey *survey, const Instance *instance, OfferList *offers)
{
    g_auto(OfferList) all = {0};
    if (survey->shown) {
        instance_offers(&survey->cluster, instance, &all);
    }
    WIRE_EACH (entry, &all) {
        if (survey->shown_names.len == 0 || text_list_contains(&survey->shown_names, entry->name)) {
            offer(offers, entry->source, entry->name, entry->value);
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
    if (strstr(type, "string") || !parse_amount(wanted, &one) || !parse_amount(offered, &other)) {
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
        const Offer *offered = find_offer(&offers, config_object_name(complex));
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
