#include "clients/gridengine/status/offers.h"

#include "clients/gridengine/status/job_words.h"
#include "common/config_object.h"
#include "common/site.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>

static const char *const report_order[] = {
    "load_avg",   "load_short",    "load_medium", "load_long",    "arch",
    "num_proc",   "mem_free",      "swap_free",   "virtual_free", "mem_total",
    "swap_total", "virtual_total", "mem_used",    "swap_used",    "virtual_used",
    "cpu",        "m_socket",      "m_core",      "m_thread",     NULL};

static const char *const queue_limits[] = {
    "s_rt",    "h_rt",   "s_cpu",  "h_cpu", "s_fsize", "h_fsize", "s_data", "h_data", "s_stack",
    "h_stack", "s_core", "h_core", "s_rss", "h_rss",   "s_vmem",  "h_vmem", NULL};

/* The names under which a host's memory is shown. The others stand for loads or limits. */
static const char *const memory_names[] = {"h_data", "h_vmem", "m_mem_free", NULL};

ComplexSet *complexes_from_config(const Config *config, GError **error)
{
    g_autoptr(ComplexSet) complexes = complex_set_new();
    WIRE_EACH (object, &config->objects) {
        if (g_str_equal(object->kind, "complex") &&
            !complex_set_add(complexes, &object->attributes, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&complexes);
}

void host_reports(const HostView *host, AttributeList *reports)
{
    const Hardware *hardware = &host->hardware;
    g_auto(AttributeList) all = {0};
    if (hardware->threads > 0) {
        attributes_set(&all, "arch", site_architecture(hardware->arch));
        attributes_set(&all, "num_proc", brief("%u", hardware->threads).text);
        attributes_set(&all, "mem_total", units_memory(hardware->memory).text);
        attributes_set(&all, "m_socket", brief("%u", hardware->sockets).text);
        attributes_set(&all, "m_core", brief("%u", hardware->cores).text);
        attributes_set(&all, "m_thread", brief("%u", hardware->threads).text);
        attributes_set(&all, "containment", site_containment(hardware->containment));
    }
    for (guint i = 0; host->up && i < host->loads.len; i++) {
        attributes_set(&all, host->loads.val[i].name, host->loads.val[i].value);
    }
    for (const char *const *name = report_order; *name; name++) {
        attributes_set(reports, *name, attributes_get(&all, *name));
    }
    WIRE_EACH (report, &all) {
        attributes_set(reports, report->name, report->value);
    }
}

Offer *offer_find(const OfferList *offers, const Complex *complex)
{
    WIRE_EACH (offer, offers) {
        if (offer->complex == complex) {
            return offer;
        }
    }
    return NULL;
}

/* The bare name of a count, such as that of GPUs, asks for one. */
bool offer_parse_request(const Complex *complex, const char *request, Value *wanted, GError **error)
{
    bool is_count = complex->type == VALUE_INT || complex->type == VALUE_RSMAP;
    return (is_count && complex->consumable != SCOPE_NONE &&
            value_parse(VALUE_BOOL, request, wanted, NULL)) ||
           value_parse(complex->type, request, wanted, error);
}

bool offer_meets(const Offer *offer, const char *request)
{
    Value wanted = {0};
    return offer && offer_parse_request(offer->complex, request, &wanted, NULL) &&
           value_satisfies(offer->complex->type, offer->complex->relop, wanted, offer->value);
}

typedef struct {
    const Market *market;
    OfferList *offers;
} Gathering;

/* Of two amounts the smaller counts, and otherwise the later offer. */
static void add(const Gathering *gathering, const char *source, const char *name, const char *text)
{
    const Complex *complex = complex_set_find(gathering->market->complexes, name, NULL);
    bool is_debt = complex && !value_type_is_text(complex->type) && *text == '-';
    Value value = {0};
    if (!complex || !value_parse_offer(complex->type, text + is_debt, &value, NULL)) {
        return;
    }
    value.number = is_debt ? -value.number : value.number;
    value.text = g_intern_string(value.text);
    Offer *offer = offer_find(gathering->offers, complex);
    if (offer && complex->relop == RELOP_LE && offer->value.number < value.number) {
        return;
    }
    offer = offer ? offer : WIRE_PUSH(gathering->offers);
    *offer = (Offer){.complex = complex, .value = value};
    g_strlcpy(offer->source, source, sizeof offer->source);
}

static void add_configured(const Gathering *gathering, char level,
                           const ResourceViewList *resources)
{
    WIRE_EACH (resource, resources) {
        bool is_left = resource->consumable && !gathering->market->as_if_idle;
        add(gathering, brief("%c%c", level, resource->consumable ? 'c' : 'f').text, resource->name,
            is_left ? resource->left : resource->value);
    }
}

static Brief amount_left(const Gathering *gathering, int64_t all, int64_t used)
{
    return brief("%" PRId64, gathering->market->as_if_idle ? all : MAX(0, all - used));
}

static void add_host(const Gathering *gathering, const HostView *host)
{
    g_auto(AttributeList) reports = {0};
    host_reports(host, &reports);
    WIRE_EACH (report, &reports) {
        add(gathering, "hl", report->name, report->value);
    }
    add_configured(gathering, 'h', &host->resources);
    for (const char *const *name = memory_names; *name; name++) {
        add(gathering, "hc", *name, amount_left(gathering, host->memory, host->memory_used).text);
    }
    add(gathering, "hc", "slots", amount_left(gathering, host->slots, host->slots_used).text);
}

static void add_queue(const Gathering *gathering, const Instance *instance)
{
    const QueueHostView *share = instance->share;
    add(gathering, "qf", "qname", instance->queue->name);
    add(gathering, "qf", "hostname", instance->host->name);
    add(gathering, "qc", "slots", amount_left(gathering, share->slots, share->slots_used).text);
    add(gathering, "qf", "seq_no", brief("%u", share->sequence).text);
    add(gathering, "qf", "calendar",
        text_or(instance_setting(gathering->market->config, instance, "calendar"), "NONE"));
    for (const char *const *name = queue_limits; *name; name++) {
        add(gathering, "qf", *name, text_or(attributes_get(&share->limits, *name), "INFINITY"));
    }
    add_configured(gathering, 'q', &share->resources);
}

void offers_gather(const Market *market, const Instance *instance, OfferList *offers)
{
    const Gathering gathering = {market, offers};
    WIRE_EACH (load, &market->cluster->loads) {
        add(&gathering, "gl", load->name, load->value);
    }
    add_configured(&gathering, 'g', &market->cluster->resources);
    if (!instance->host) {
        return;
    }
    add_host(&gathering, instance->host);
    if (instance->queue) {
        add_queue(&gathering, instance);
    } else if (market->as_if_idle) {
        add(&gathering, "hf", "hostname", instance->host->name);
    }
}

char *offer_format(const Offer *offer, bool decimal_counts)
{
    ValueType type = offer->complex->type;
    int64_t number = offer->value.number;
    if (value_type_is_text(type)) {
        return g_strdup(text_or(offer->value.text, "NONE"));
    }
    if (number == VALUE_INFINITY) {
        return g_strdup("infinity");
    }
    switch (type) {
    case VALUE_MEMORY:
        return g_strconcat(number < 0 ? "-" : "", memory_in_words(ABS(number), 3).text, NULL);
    case VALUE_TIME:
        return value_format(type, offer->value);
    case VALUE_DOUBLE:
        return g_strdup_printf("%f", (double)number / VALUE_DOUBLE_SCALE);
    default:
        return g_strdup_printf("%" PRId64 "%s", number,
                               decimal_counts || type == VALUE_BOOL ? ".000000" : "");
    }
}
