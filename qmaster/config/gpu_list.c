#include "qmaster/config/gpu_list.h"

#include "common/config_object.h"
#include "common/text.h"

#include <stddef.h>

enum { MAX_PARTS = 10000, MAX_TYPE = 64 };

/* A <gpu> element. */
typedef struct {
    const char *id;
    const char *type;
    const char *devices;
    const char *cpus;
    const char *numa_nodes;
    int64_t memory;
    int64_t parts[GPU_USES];
    bool enabled;
} Declaration;

const AttributeRule gpu_rules[] = {
    {"id", ATTRIBUTE_NAME, offsetof(Declaration, id), ""},
    {"type", ATTRIBUTE_NAME, offsetof(Declaration, type), ""},
    {"devices", ATTRIBUTE_LIST, offsetof(Declaration, devices), ""},
    {"cpus", ATTRIBUTE_LIST, offsetof(Declaration, cpus), ""},
    {"numa-nodes", ATTRIBUTE_LIST, offsetof(Declaration, numa_nodes), ""},
    {"memory", ATTRIBUTE_MEMORY, offsetof(Declaration, memory), ""},
    {"shards", ATTRIBUTE_COUNT, offsetof(Declaration, parts[GPU_SHARDS]), ""},
    {"mps", ATTRIBUTE_COUNT, offsetof(Declaration, parts[GPU_MPS]), ""},
    {"enabled", ATTRIBUTE_BOOL, offsetof(Declaration, enabled), ""},
    {0},
};

static bool check_declaration(const Declaration *declared, GError **error)
{
    const char *lists[] = {declared->cpus, declared->numa_nodes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (lists[i] && !g_regex_match_simple("^(\\d{1,4}(-\\d{1,4})?( |$))+$", lists[i], 0, 0)) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "\"%s\" is not a list of numbers below 10000, like 0-15,32", lists[i]);
        }
    }
    if (declared->devices && g_regex_match_simple("(^| )[^/]", declared->devices, 0, 0)) {
        return error_set(error, ROTA_ERROR_INVALID, "a GPU's devices are absolute paths");
    }
    if (declared->devices && !declared->id) {
        return error_set(error, ROTA_ERROR_INVALID, "a <gpu> with devices needs an id");
    }
    if (declared->type && strlen(declared->type) > MAX_TYPE) {
        return error_set(error, ROTA_ERROR_LIMIT, "a GPU's type has at most %d letters", MAX_TYPE);
    }
    return ((uint64_t)declared->parts[GPU_SHARDS] <= MAX_PARTS &&
            (uint64_t)declared->parts[GPU_MPS] <= MAX_PARTS) ||
           error_set(error, ROTA_ERROR_LIMIT, "shards and mps are at most %d", MAX_PARTS);
}

static void put_text(char **field, const char *given)
{
    if (given) {
        text_set(field, given);
    }
}

static void amend(Gpu *gpu, const AttributeList *attributes)
{
    Declaration declared = {.memory = gpu->memory,
                            .parts = {1, gpu->parts[GPU_SHARDS], gpu->parts[GPU_MPS]},
                            .enabled = !gpu->is_disabled};
    attribute_rules_read(gpu_rules, attributes, &declared);
    put_text(&gpu->type, declared.type);
    if (declared.cpus || declared.numa_nodes) {
        text_set(&gpu->cpus, declared.cpus);
        text_set(&gpu->numa_nodes, declared.numa_nodes);
    }
    if (declared.devices) {
        wire_clear(WIRE(TextList), &gpu->devices);
        text_list_add_split(&gpu->devices, declared.devices, " ");
    }
    gpu->memory = MAX(declared.memory, 0);
    gpu->parts[GPU_SHARDS] = declared.parts[GPU_SHARDS];
    gpu->parts[GPU_MPS] = declared.parts[GPU_MPS];
    gpu->is_disabled = !declared.enabled;
}

/* An element makes a GPU if it has an id, and a type or devices. Any other only amends those that
 * there are, so that one which has failed is not offered. */
static bool declare(GpuList *gpus, const ConfigChild *child, GError **error)
{
    Declaration declared = {0};
    attribute_rules_read(gpu_rules, &child->attributes, &declared);
    if (!check_declaration(&declared, error)) {
        return false;
    }
    bool is_new = declared.id && (declared.type || declared.devices);
    WIRE_EACH (gpu, gpus) {
        if (!declared.id || g_str_equal(declared.id, gpu->id)) {
            amend(gpu, &child->attributes);
            is_new = false;
        }
    }
    if (is_new && gpus->len < MAX_ITEMS) {
        Gpu *gpu = WIRE_PUSH(gpus);
        gpu->id = g_strdup(declared.id);
        amend(gpu, &child->attributes);
    }
    return true;
}

/* Its jobs would lose their GPUs if Rota hid those that it has not given out itself. */
static bool counts_its_own(const Host *host)
{
    WIRE_EACH (resource, &host->pool) {
        g_autofree char *name = g_ascii_strdown(resource->complex->name, -1);
        if (strstr(name, "gpu") || strstr(name, "cuda")) {
            return true;
        }
    }
    return false;
}

bool gpu_list_link(const Cluster *cluster, Host *host, const ConfigObject *object,
                   const GpuList *found, const ConfigChild **at_fault, GError **error)
{
    const Complex *counter = complex_set_gpus(cluster->complexes)->counters[GPU_WHOLE];
    const bool is_left_to_site = !counter || pool_find(&host->pool, counter);
    if (host->gear.finds_gpus && !is_left_to_site && !counts_its_own(host) &&
        !pool_find(&cluster->pool, counter)) {
        wire_copy(WIRE(GpuList), found, &host->gpus);
    }
    guint count = 0;
    WIRE_EACH (child, &object->children) {
        if (!g_str_equal(child->kind, "gpu")) {
            continue;
        }
        *at_fault = child;
        if (is_left_to_site) {
            return error_set(error, ROTA_ERROR_INVALID, "a <gpu> needs %s",
                             counter ? "no <resource> to count it; remove that"
                                     : "gpu or cuda to be a consumable int or rsmap");
        }
        if (++count > MAX_ITEMS) {
            return error_set(error, ROTA_ERROR_LIMIT, "the limit is %d GPUs", MAX_ITEMS);
        }
        if (!declare(&host->gpus, child, error)) {
            return false;
        }
    }
    *at_fault = NULL;
    WIRE_EACH (gpu, &host->gpus) {
        bool is_usable = attribute_is_name(text_or(gpu->type, "")) && strlen(gpu->type) <= MAX_TYPE;
        g_autofree char *type = g_ascii_strdown(is_usable ? gpu->type : "unknown", -1);
        text_set(&gpu->type, type);
    }
    return true;
}
