#include "qmaster/sched/plan/promise.h"

#include "qmaster/sched/plan/horizon.h"

static bool draws_on(const Demands *demands, const Pool *pool)
{
    WIRE_EACH (resource, pool) {
        const Demand *demand = demands_find(demands, resource->complex);
        if (demand && demand->scope != SCOPE_NONE &&
            resource_capacity(resource) != VALUE_INFINITY) {
            return true;
        }
    }
    return false;
}

bool profile_draws_globally(const Profile *profile, const Cluster *cluster)
{
    bool draws = draws_on(&profile->demands, &cluster->pool);
    WIRE_EACH (route, &profile->routes) {
        draws = draws || route->quotas.len > 0 ||
                (route->pe && draws_on(&profile->demands, &route->pe->pool));
    }
    return draws;
}

Promise promise_make(Ledger *ledger, const Profile *profile, int64_t now_ms)
{
    const Attempt attempt = {ledger, profile, OUTLOOK_UNFENCED, now_ms};
    return (Promise){profile, horizon_find(ledger, attempt, NULL)};
}

static int64_t earlier(int64_t fence_ms, int64_t start_ms)
{
    return fence_ms == 0 ? start_ms : MIN(fence_ms, start_ms);
}

static void clear_kept(Ledger *ledger, Pool *pool)
{
    WIRE_EACH (resource, pool) {
        ledger->gained_globally = ledger->gained_globally || resource->promised > 0;
        resource->promised = resource->promised_ms = 0;
    }
}

static void keep_back(Pool *pool, const Promise *promise, const Shape *shape)
{
    uint64_t tasks = shape_least_tasks(shape);
    const Portion most = {tasks * shape->slots_per_task, MIN(tasks, shape->max_hosts), true};
    WIRE_EACH (resource, pool) {
        const Demand *demand = demands_find(&promise->profile->demands, resource->complex);
        int64_t capacity = resource_capacity(resource);
        if (demand && demand->scope != SCOPE_NONE && capacity != VALUE_INFINITY) {
            resource->promised +=
                MIN(demand_amount(demand, most, capacity), capacity - resource->promised);
            resource->promised_ms = earlier(resource->promised_ms, promise->start_ms);
        }
    }
}

static void enforce(Cluster *cluster, const Promise *promise, int64_t *fence_ms)
{
    const Profile *profile = promise->profile;
    BITMAP_EACH (host, profile->hosts, profile->hosts) {
        fence_ms[host] = earlier(fence_ms[host], promise->start_ms);
    }
    keep_back(&cluster->pool, promise, &profile->routes.val[0].shape);
    WIRE_EACH (route, &profile->routes) {
        if (route->pe) {
            keep_back(&route->pe->pool, promise, &route->shape);
        }
    }
}

void promises_enforce(Ledger *ledger, const Promise *promises, guint count)
{
    Cluster *cluster = ledger->cluster;
    clear_kept(ledger, &cluster->pool);
    WIRE_EACH (offer, &cluster->pes) {
        clear_kept(ledger, &offer->pool);
    }

    g_autofree int64_t *before = ledger->fence_ms;
    ledger->fence_ms = g_new0(int64_t, cluster->hosts.len);
    for (guint i = 0; i < count; i++) {
        if (promises[i].start_ms != 0) {
            enforce(cluster, &promises[i], ledger->fence_ms);
        }
    }
    for (guint host = 0; host < cluster->hosts.len; host++) {
        if (before[host] != 0 &&
            earlier(ledger->fence_ms[host], before[host]) != ledger->fence_ms[host]) {
            bitmap_put(ledger->gained, host, true);
        }
    }
    ledger->epoch++;
}
