#include "complexes/cards.h"

static GpuUse use_of(const Resource *resource)
{
    const Complex *const *counters = resource->cards->names->counters;
    return resource->complex == counters[GPU_SHARDS] ? GPU_SHARDS
           : resource->complex == counters[GPU_MPS]  ? GPU_MPS
                                                     : GPU_WHOLE;
}

static bool serves_another(const Card *card, GpuUse use)
{
    bool serves = false;
    for (GpuUse other = 0; other < GPU_USES; other++) {
        serves = serves || (other != use && card->uses[other].used > 0);
    }
    return serves;
}

int64_t cards_blocked(const Resource *resource)
{
    int64_t blocked = 0;
    for (guint i = 0; resource->cards && i < resource->cards->len; i++) {
        const Card *card = &resource->cards->val[i];
        GpuUse use = use_of(resource);
        if (serves_another(card, use) && (resource->complex == card->uses[use].complex ||
                                          resource->complex == card->type->counter)) {
            blocked += card->uses[use].offer.number;
        }
    }
    return blocked;
}

static int64_t unclaimed(const Resource *resource)
{
    return resource->offer.number - resource->used - cards_blocked(resource);
}

static int64_t room_on(const Card *card, const Resource *resource, const Demand *demand,
                       CardsView view)
{
    GpuUse use = use_of(resource);
    const Resource *own = &card->uses[use];
    if (demand->gpu_type && demand->gpu_type != card->type) {
        return 0;
    }
    if (view == CARDS_IDLE) {
        return own->offer.number;
    }
    /* To share one more GPU takes it from those that a reservation may count on. */
    bool is_owed = use != GPU_WHOLE && own->used == 0 && unclaimed(resource->cards->whole) <= 0;
    return serves_another(card, use) || is_owed ? 0 : MAX(own->offer.number - own->used, 0);
}

int64_t cards_left(const Resource *resource, const Demand *demand, CardsView view)
{
    if (!resource->cards) {
        return VALUE_INFINITY;
    }
    int64_t sum = 0;
    int64_t most = 0;
    WIRE_EACH (card, resource->cards) {
        int64_t room = room_on(card, resource, demand, view);
        sum += room;
        most = MAX(most, room);
    }
    if (use_of(resource) != GPU_WHOLE) {
        return most;
    }
    return view == CARDS_NOW ? MIN(sum, unclaimed(resource)) : sum;
}

static void grant(GpuGrantList *grants, const Card *card, GpuUse use, int64_t amount)
{
    *WIRE_PUSH(grants) =
        (GpuGrant){g_strdup(card->gpu->id), g_strdup(card->type->name), use, (uint32_t)amount};
}

/* The fullest that has room, so that the others stay whole. */
static void choose_share(const Resource *resource, const Demand *demand, int64_t amount,
                         GpuGrantList *grants)
{
    GpuUse use = use_of(resource);
    const Card *best = NULL;
    WIRE_EACH (card, resource->cards) {
        if (room_on(card, resource, demand, CARDS_NOW) >= amount &&
            (!best || card->uses[use].used > best->uses[use].used)) {
            best = card;
        }
    }
    if (best) {
        grant(grants, best, use, amount);
    }
}

typedef enum { ALIKE_IN_PLACE, ALIKE_IN_TYPE, ALIKE_IN_NOTHING } Likeness;

static bool are_alike(const Card *one, const Card *other, Likeness likeness)
{
    bool are_close = g_strcmp0(one->gpu->cpus, other->gpu->cpus) == 0 &&
                     g_strcmp0(one->gpu->numa_nodes, other->gpu->numa_nodes) == 0;
    return likeness == ALIKE_IN_NOTHING ||
           (one->type == other->type && (are_close || likeness == ALIKE_IN_TYPE));
}

/* Takes them from the smallest group of the most alike that has enough. */
static bool choose_whole(const GPtrArray *free, int64_t amount, GpuGrantList *grants)
{
    for (Likeness likeness = 0; likeness <= ALIKE_IN_NOTHING; likeness++) {
        const Card *model = NULL;
        guint fewest = G_MAXUINT;
        for (guint i = 0; i < free->len; i++) {
            guint count = 0;
            for (guint j = 0; j < free->len; j++) {
                count += are_alike(free->pdata[i], free->pdata[j], likeness);
            }
            if (count >= amount && count < fewest) {
                model = free->pdata[i];
                fewest = count;
            }
        }
        for (guint i = 0; model && i < free->len && grants->len < amount; i++) {
            if (are_alike(model, free->pdata[i], likeness)) {
                grant(grants, free->pdata[i], GPU_WHOLE, 1);
            }
        }
        if (model) {
            return true;
        }
    }
    return false;
}

void cards_choose(const Resource *resource, const Demand *demand, int64_t amount,
                  CardsTest is_spare, const void *data, GpuGrantList *grants)
{
    if (use_of(resource) != GPU_WHOLE) {
        choose_share(resource, demand, amount, grants);
        return;
    }
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    WIRE_EACH (card, resource->cards) {
        if (room_on(card, resource, demand, CARDS_NOW) == 0) {
            continue;
        }
        g_ptr_array_add(all, card);
        if (is_spare(card->type, data)) {
            g_ptr_array_add(spare, card);
        }
    }
    if (!choose_whole(spare, amount, grants)) {
        choose_whole(all, amount, grants);
    }
}

Card *cards_find(const Cards *cards, const char *id)
{
    WIRE_EACH (card, cards) {
        if (g_str_equal(card->gpu->id, id)) {
            return card;
        }
    }
    return NULL;
}
