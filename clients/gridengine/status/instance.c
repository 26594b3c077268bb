#include "clients/gridengine/status/instance.h"

#include "clients/gridengine/status/job_words.h"
#include "common/pattern.h"
#include "common/site.h"
#include "common/text.h"
#include "common/units.h"
#include "complexes/complex.h"

#include <string.h>

void offer_list_clear(OfferList *offers)
{
    WIRE_EACH (offer, offers) {
        g_free(offer->value);
    }
    g_free(offers->val);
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
    const char *machine = host->hardware.arch;
    return brief("%s", text_is_set(machine) ? site_architecture(machine) : "-");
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
static bool amount_parse(const char *text, double *amount)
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

Offer *offer_find(const OfferList *offers, const char *name)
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
    Offer *entry = offer_find(offers, name);
    double before = 0;
    double after = 0;
    if (entry && entry->source[1] == 'c' && amount_parse(entry->value, &before) &&
        amount_parse(value, &after) && before < after) {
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
