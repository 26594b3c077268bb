#include "qmaster/sched/grants.h"

#include "common/config_object.h"
#include "common/text.h"

struct Grants {
    GHashTable *holders; /* an rsmap's Resource -> id -> how many runs hold it */
};

typedef struct {
    const Resource *resource;
    TextList ids;
} Grant;

struct Holding {
    LIST_OF(Grant) grants;
};

Grants *grants_new(void)
{
    Grants *grants = g_new(Grants, 1);
    grants->holders = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    return grants;
}

void grants_free(Grants *grants)
{
    g_hash_table_unref(grants->holders);
    g_free(grants);
}

static guint holders(const Grants *grants, const Resource *resource, const char *id)
{
    GHashTable *ids = g_hash_table_lookup(grants->holders, resource);
    return ids ? GPOINTER_TO_UINT(g_hash_table_lookup(ids, id)) : 0;
}

static void count_holding(Grants *grants, const Holding *holding, int change)
{
    WIRE_EACH (grant, &holding->grants) {
        if (!g_hash_table_contains(grants->holders, grant->resource)) {
            g_hash_table_insert(grants->holders, (void *)grant->resource,
                                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
        }
        WIRE_EACH (id, &grant->ids) {
            g_hash_table_insert(g_hash_table_lookup(grants->holders, grant->resource),
                                g_strdup(*id),
                                GUINT_TO_POINTER(holders(grants, grant->resource, *id) + change));
        }
    }
}

Holding *grants_hold(Grants *grants, const Cluster *cluster, const Placement *placement)
{
    Holding holding = {0};
    WIRE_EACH (share, &placement->shares) {
        const Host *host = share->grants.len > 0 ? cluster_host(cluster, share->host) : NULL;
        for (guint i = 0; host && i < share->grants.len; i++) {
            const Attribute *granted = &share->grants.val[i];
            const Complex *complex = complex_set_find(cluster->complexes, granted->name, NULL);
            const Resource *own = pool_find(&host->pool, complex);
            Grant *grant = WIRE_PUSH(&holding.grants);
            grant->resource = own ? own : pool_find(&cluster->pool, complex);
            text_list_add_split(&grant->ids, granted->value, " ");
        }
    }
    count_holding(grants, &holding, 1);
    return holding.grants.val ? g_memdup2(&holding, sizeof holding) : NULL;
}

void grants_release(Grants *grants, Holding *holding)
{
    if (!holding) {
        return;
    }
    count_holding(grants, holding, -1);
    WIRE_EACH (grant, &holding->grants) {
        wire_clear(WIRE(TextList), &grant->ids);
    }
    g_free(holding->grants.val);
    g_free(holding);
}

/* An id that is listed twice may have two holders. */
static char *free_ids(const Grants *grants, const Resource *resource, int64_t count)
{
    g_auto(TextList) all = {0};
    value_ids(resource->offer, &all);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(TextList) chosen = {0};
    WIRE_EACH (id, &all) {
        guint times = GPOINTER_TO_UINT(g_hash_table_lookup(listed, *id)) + 1;
        g_hash_table_insert(listed, *id, GUINT_TO_POINTER(times));
        if (chosen.len < count && times > holders(grants, resource, *id)) {
            text_list_add(&chosen, *id);
        }
    }
    return text_list_join(&chosen, " ");
}

typedef struct {
    const Host *host;
    const Window *window;
} Taker;

/* Reservations hold no ids, so only a type's count tells whether they need its idle GPUs. */
static bool is_spare(const GpuType *type, const void *data)
{
    const Taker *taker = data;
    const Resource *resource =
        window_resource(taker->window, pool_find(&taker->host->pool, type->counter));
    return resource->used + cards_blocked(resource) < resource->offer.number;
}

static char *choose_gpus(const Taker *taker, const Resource *resource, const Demand *demand,
                         int64_t count, Share *share)
{
    cards_choose(resource, demand, count, is_spare, taker, &share->gpus);
    g_auto(TextList) ids = {0};
    WIRE_EACH (gpu, &share->gpus) {
        text_list_add(&ids, gpu->id);
    }
    return text_list_join(&ids, " ");
}

/* The ids of the cluster's own rsmap all go with the first host. */
void grants_choose(const Grants *grants, const Cluster *cluster, const Profile *profile,
                   Portion whole, Share *share)
{
    const Host *host = cluster_host(cluster, share->host);
    WIRE_EACH (demand, &profile->demands) {
        const Resource *own = pool_find(&host->pool, demand->complex);
        bool is_gpu = own && own->cards;
        bool is_type = demand->gpu_type && demand->complex == demand->gpu_type->counter;
        if (is_type || (!is_gpu && demand->complex->type != VALUE_RSMAP)) {
            continue;
        }
        const Resource *resource =
            own || !whole.leads ? own : pool_find(&cluster->pool, demand->complex);
        const Portion portion = own ? (Portion){share->slots, 1, whole.leads} : whole;
        int64_t count = resource ? demand_amount(demand, portion, 0) : 0;
        if (count > 0 && share->grants.len < MAX_ITEMS) {
            g_autofree char *ids =
                is_gpu ? choose_gpus(&(Taker){host, profile->window}, own, demand, count, share)
                       : free_ids(grants, resource, count);
            attributes_set(&share->grants, demand->complex->name, ids);
        }
    }
}

void grants_charge(const Host *host, const Demands *demands, const Share *share, ChargeFunc charge,
                   Booking *booking)
{
    WIRE_EACH (granted, &share->gpus) {
        Card *card = cards_find(&host->cards, granted->id);
        if (!card || !card->uses[granted->use].complex) {
            continue;
        }
        charge(booking, &card->uses[granted->use], granted->amount);
        if (granted->use == GPU_WHOLE && !demands_find(demands, card->type->counter)) {
            charge(booking, pool_find(&host->pool, card->type->counter), 1);
        }
    }
}
