#include "qmaster/hosts/loads.h"

#include "common/config_object.h"

static void offer_builtin(const Cluster *cluster, const Load *load, const Hardware *hardware,
                          Pool *pool)
{
    double threads = MAX(hardware->threads, 1);
    double memory = (double)hardware->memory;
    double swap = (double)hardware->swap;
    double memory_free = MIN((double)load->memory_free, memory);
    double swap_free = (double)load->swap_free;
    const struct {
        const char *name;
        double value;
    } values[] = {
        {"load_avg", load->averages[1]},
        {"load_short", load->averages[0]},
        {"load_medium", load->averages[1]},
        {"load_long", load->averages[2]},
        {"np_load_avg", load->averages[1] / threads},
        {"np_load_short", load->averages[0] / threads},
        {"np_load_medium", load->averages[1] / threads},
        {"np_load_long", load->averages[2] / threads},
        {"cpu", load->cpu_percent},
        {"mem_free", memory_free},
        {"mem_used", memory - memory_free},
        {"swap_total", swap},
        {"swap_free", swap_free},
        {"swap_used", swap - swap_free},
        {"virtual_total", memory + swap},
        {"virtual_free", memory_free + swap_free},
        {"virtual_used", memory + swap - memory_free - swap_free},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        const Complex *complex = complex_set_find(cluster->complexes, values[i].name, NULL);
        double number = values[i].value * (complex->type == VALUE_DOUBLE ? VALUE_DOUBLE_SCALE : 1);
        pool_offer(pool, complex, (Value){number >= 0 && number < 0x1p62 ? (int64_t)number : 0});
    }
}

/* A sensor may report what no complex is defined for yet. */
static void offer_sensed(const Cluster *cluster, const AttributeList *values, Pool *pool)
{
    WIRE_EACH (sensed, values) {
        const Complex *complex = complex_set_find(cluster->complexes, sensed->name, NULL);
        Value value;
        if (complex && value_parse(complex->type, sensed->value, &value, NULL)) {
            pool_offer(pool, complex, value);
        }
    }
}

void loads_apply(Qmaster *qmaster, const Node *node)
{
    Cluster *cluster = qmaster_cluster(qmaster);
    Host *host = cluster_host(cluster, node->record.name);
    if (host && (node->heard_ms != 0 || loads_are_assumed(node))) {
        Hardware hardware = node->record.hardware;
        hardware.memory = hardware.memory == 0 && host->fleet ? host->memory : hardware.memory;
        const Load idle = {.memory_free = hardware.memory, .swap_free = hardware.swap};
        host->load.len = 0;
        offer_builtin(cluster, loads_are_assumed(node) ? &idle : &node->load, &hardware,
                      &host->load);
        offer_sensed(cluster, &node->load.values, &host->load);
    }
    cluster->load.len = 0;
    if (cluster->has_load_sensors) {
        offer_sensed(cluster, &qmaster->global_load, &cluster->load);
    }
    ledger_note_load(scheduler_ledger(qmaster->scheduler));
}

void loads_take(Qmaster *qmaster, Node *node, Load *load)
{
    /* What this host no longer reports is gone, until another reports it. */
    WIRE_EACH (sensed, &node->load.global_values) {
        if (!attributes_get(&load->global_values, sensed->name)) {
            attributes_set(&qmaster->global_load, sensed->name, NULL);
        }
    }
    wire_clear(WIRE(Load), &node->load);
    node->load = *load;
    *load = (Load){0};
    WIRE_EACH (sensed, &node->load.global_values) {
        if (complex_set_find(qmaster_cluster(qmaster)->complexes, sensed->name, NULL)) {
            attributes_set(&qmaster->global_load, sensed->name, sensed->value);
        }
    }
    loads_apply(qmaster, node);
}

char *loads_find_alarm(const Cluster *cluster, const Queue *queue, guint host,
                       const Pool *thresholds)
{
    const Pool *pools[ROUTE_LEVELS + 2] = {&cluster->load, &cluster->hosts.val[host].load};
    route_pools(cluster, queue, host, pools + 2);
    WIRE_EACH (threshold, thresholds) {
        const Complex *complex = threshold->complex;
        bool known = false;
        for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
            const Resource *resource = pool_find(pools[i], complex);
            if (!resource) {
                continue;
            }
            known = true;
            const Value value = {resource->offer.number - resource->used, resource->offer.text};
            if (value_satisfies(complex->type, complex->relop, value, threshold->offer)) {
                g_autofree char *shown = value_format(complex->type, value);
                return g_strdup_printf("%s=%.256s has reached the threshold of %s", complex->name,
                                       shown, threshold->offer.text);
            }
        }
        if (!known) {
            return g_strdup_printf("no value of %s is known", complex->name);
        }
    }
    return NULL;
}
