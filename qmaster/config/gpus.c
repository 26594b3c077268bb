#include "qmaster/config/gpus.h"

#include "common/config_object.h"
#include "common/text.h"
#include "qmaster/config/edit.h"
#include "qmaster/config/vocabulary.h"

/* ---- Names ---- */

static const Complex *imply(Cluster *cluster, const char *name, const char *shortcut,
                            const char *type, const char *scope)
{
    ConfigObject *object = config_objects_add(&cluster->implied, "complex", name);
    attributes_set(&object->attributes, "shortcut", shortcut);
    attributes_set(&object->attributes, "type", type);
    attributes_set(&object->attributes, "consumable", scope);
    vocabulary_complete(object, NULL);
    return complex_set_imply(cluster->complexes, &object->attributes);
}

static const Complex *find_or_imply(Cluster *cluster, const char *name, const char *type,
                                    const char *scope)
{
    const Complex *own = complex_set_find(cluster->complexes, name, NULL);
    return own ? own : imply(cluster, name, name, type, scope);
}

static const Complex *if_counter(const Complex *complex)
{
    return (complex->type == VALUE_INT || complex->type == VALUE_RSMAP) &&
                   complex->consumable != SCOPE_NONE && complex->role == ROLE_NONE
               ? complex
               : NULL;
}

static const Complex *if_flag(const Complex *complex)
{
    return complex->type == VALUE_BOOL && complex->consumable == SCOPE_NONE ? complex : NULL;
}

static bool has_resource(const ConfigObjectList *objects, const Complex *complex)
{
    WIRE_EACH (object, objects) {
        WIRE_EACH (child, &object->children) {
            const char *name = attributes_get(&child->attributes, "name");
            if (g_str_equal(child->kind, "resource") &&
                (g_str_equal(name, complex->name) || g_str_equal(name, complex->shortcut))) {
                return true;
            }
        }
    }
    return false;
}

void gpus_name(Cluster *cluster)
{
    GpuNames *names = complex_set_gpus(cluster->complexes);
    const Complex *gpu = find_or_imply(cluster, "gpu", "rsmap", "host");
    const Complex *cuda = find_or_imply(cluster, "cuda", "int", "host");
    bool by_cuda = !if_counter(gpu) || (gpu->is_implied && !cuda->is_implied && if_counter(cuda) &&
                                        has_resource(&cluster->objects, cuda));
    const Complex *other = by_cuda ? gpu : cuda;
    names->counters[GPU_WHOLE] = if_counter(by_cuda ? cuda : gpu);
    names->counters[GPU_SHARDS] = if_counter(find_or_imply(cluster, "shard", "int", "host"));
    names->counters[GPU_MPS] = if_counter(find_or_imply(cluster, "mps", "int", "host"));
    if (if_flag(other) ||
        (if_counter(other) && gpu != cuda && !has_resource(&cluster->objects, other))) {
        names->synonym = other;
    }
    const Complex *type = find_or_imply(cluster, "gpu_type", "cstring", "no");
    const Complex *memory = find_or_imply(cluster, "gpu_mem", "memory", "no");
    names->type = value_type_is_text(type->type) ? type : NULL;
    names->memory = memory->type == VALUE_MEMORY && !memory->consumable ? memory : NULL;
}

static const GpuType *find_type(Cluster *cluster, const char *name)
{
    GpuNames *names = complex_set_gpus(cluster->complexes);
    const GpuType *known = gpu_names_find_type(names, name);
    if (known) {
        return known;
    }
    const GPtrArray *all = complex_set_all(cluster->complexes);
    const Complex *namesake = NULL;
    for (guint i = 0; i < all->len; i++) {
        const Complex *complex = all->pdata[i];
        bool is_named = g_ascii_strcasecmp(complex->name, name) == 0 ||
                        g_ascii_strcasecmp(complex->shortcut, name) == 0;
        namesake = is_named ? complex : namesake;
    }
    GpuType type = {name, .flag = namesake ? if_flag(namesake) : NULL};
    bool is_taken = !namesake || namesake == names->synonym;
    for (GpuUse use = 0; use < GPU_USES; use++) {
        is_taken = is_taken || namesake == names->counters[use];
    }
    type.counter = is_taken ? NULL : if_counter(namesake);
    if (!type.counter) {
        g_autoptr(GString) own = g_string_new(name);
        for (bool is_free = !namesake; !is_free;) {
            g_string_prepend(own, "gpu.");
            is_free = !complex_set_find(cluster->complexes, own->str, NULL);
        }
        g_autofree char *capitals = g_ascii_strup(name, -1);
        type.counter = imply(cluster, own->str, namesake ? own->str : capitals, "int", "host");
    }
    GpuType *kept = g_memdup2(&type, sizeof type);
    g_ptr_array_add(names->types, kept);
    return kept;
}

/* ---- Offers ---- */

/* What a <resource> says stands. */
static void offer(Host *host, const Complex *complex, Value value)
{
    if (complex && !pool_find(&host->pool, complex)) {
        pool_offer(&host->pool, complex, value)->configured = complex;
    }
}

static void count_up(Host *host, const Complex *complex, int64_t amount)
{
    if (complex && amount > 0) {
        Resource *resource = pool_find(&host->pool, complex);
        if (!resource || !resource->cards) {
            resource = pool_offer(&host->pool, complex, (Value){0});
        }
        *resource = (Resource){complex,
                               {resource->offer.number + amount},
                               .configured = complex,
                               .cards = &host->cards};
        g_autofree char *text = value_format(VALUE_INT, resource->offer);
        resource->offer.text = g_intern_string(text);
    }
}

static void add_card(Cluster *cluster, Host *host, const Gpu *gpu)
{
    const GpuNames *names = complex_set_gpus(cluster->complexes);
    Card *card = WIRE_PUSH(&host->cards);
    *card = (Card){gpu, find_type(cluster, gpu->type)};
    for (GpuUse use = 0; use < GPU_USES; use++) {
        card->uses[use] = (Resource){names->counters[use], {use ? gpu->parts[use] : 1}};
        count_up(host, names->counters[use], card->uses[use].offer.number);
    }
    count_up(host, card->type->counter, 1);
    offer(host, card->type->flag, (Value){true, "true"});
}

static void offer_cards(Cluster *cluster, Host *host)
{
    const GpuNames *names = complex_set_gpus(cluster->complexes);
    bool are_alike = true;
    int64_t memory = VALUE_INFINITY;
    WIRE_EACH (gpu, &host->gpus) {
        if (!gpu->is_disabled) {
            add_card(cluster, host, gpu);
            are_alike = are_alike && g_str_equal(gpu->type, host->cards.val->type->name);
            memory = MIN(memory, gpu->memory);
        }
    }
    if (host->cards.len > 0) {
        offer(host, names->synonym ? if_flag(names->synonym) : NULL, (Value){true, "true"});
        offer(host, are_alike ? names->type : NULL, (Value){.text = host->cards.val->type->name});
        offer(host, memory > 0 ? names->memory : NULL, (Value){memory});
        host->cards.names = names;
        host->cards.whole = pool_find(&host->pool, names->counters[GPU_WHOLE]);
    }
}

/* A host that counts its GPUs with a <resource> has as many of the type that it names. */
static void offer_named_type(const GpuNames *names, Host *host)
{
    const Resource *named = host->cards.len ? NULL : pool_find(&host->pool, names->type);
    const GpuType *type = named ? gpu_names_find_type(names, named->offer.text) : NULL;
    if (type && !pool_find(&host->pool, type->counter)) {
        pool_offer(&host->pool, type->counter, (Value){VALUE_INFINITY});
    }
}

static bool is_in_use(const Cluster *cluster, const Complex *complex)
{
    const GpuNames *names = complex_set_gpus(cluster->complexes);
    bool in_use = complex == names->synonym || complex == names->type;
    in_use = in_use && names->types->len > 0;
    WIRE_EACH (host, &cluster->hosts) {
        in_use = in_use || pool_find(&host->pool, complex);
    }
    return in_use || has_resource(&cluster->objects, complex);
}

void gpus_offer(Cluster *cluster)
{
    WIRE_EACH (host, &cluster->hosts) {
        offer_cards(cluster, host);
    }
    WIRE_EACH (host, &cluster->hosts) {
        offer_named_type(complex_set_gpus(cluster->complexes), host);
    }
    WIRE_EACH (object, &cluster->implied) {
        const char *name = config_object_name(object);
        const Complex *complex = complex_set_find(cluster->complexes, name, NULL);
        if (!is_in_use(cluster, complex)) {
            complex_set_lay_aside(cluster->complexes, complex);
        } else {
            wire_copy(WIRE(ConfigObject), object, WIRE_PUSH(&cluster->objects));
        }
    }
    config_sort(&cluster->objects);
}
