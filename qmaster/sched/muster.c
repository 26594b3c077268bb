#include "qmaster/sched/muster.h"

Muster muster_new(void)
{
    return (Muster){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
}

void muster_clear(Muster *muster)
{
    g_ptr_array_unref(muster->bookings);
    g_hash_table_unref(muster->seen);
}

void muster_add(Muster *muster, const GQueue *bookings)
{
    if (!bookings || !bookings->head || !g_hash_table_add(muster->seen, (void *)bookings)) {
        return;
    }
    for (const GList *link = bookings->head; link; link = link->next) {
        const Booking *booking = link->data;
        if (booking->seat_count + booking->global_count == 1 ||
            g_hash_table_add(muster->seen, link->data)) {
            g_ptr_array_add(muster->bookings, link->data);
        }
    }
}

/* A job that could take more than its least is planned with what it can get. */
static bool is_plentiful(const Resource *resource, const Demand *demand, const Route *route)
{
    uint64_t hosts = MIN(shape_least_tasks(&route->shape), route->shape.max_hosts);
    const Portion least = {route_least_slots(route), hosts, true};
    return claims_unspoken(resource) - resource->promised >=
           demand_amount(demand, least, resource_capacity(resource));
}

static void add_holders(Muster *muster, const Ledger *ledger, const Profile *profile,
                        const Route *route, const Pool *pool)
{
    WIRE_EACH (whole, pool) {
        const Demand *demand = demands_find(&profile->demands, whole->complex);
        if (!demand || demand->scope == SCOPE_NONE) {
            continue;
        }
        const Resource *own = window_resource(profile->window, whole);
        const GQueue *holders = g_hash_table_lookup(ledger->holders, own);
        if (holders && (holders->length <= LEDGER_CROWD || !is_plentiful(own, demand, route))) {
            muster_add(muster, holders);
        }
        if (own != whole) {
            muster_add(muster, g_hash_table_lookup(ledger->holders, whole));
        }
    }
}

static void add_quota_holders(Muster *muster, const Ledger *ledger, const Profile *profile,
                              const Route *route, const RouteQuota *quota)
{
    const QuotaUser user = route_quota_user(profile, route);
    if (quota->common) {
        add_holders(muster, ledger, profile, route, &quota->common->pool);
        return;
    }
    BITMAP_EACH (host, route->hosts, ledger->available) {
        const Counter *counter = quota_counter(ledger->cluster, &quota->match, &user, host);
        if (counter) {
            add_holders(muster, ledger, profile, route, &counter->pool);
        }
    }
}

Muster muster_rivals(const Ledger *ledger, const Profile *profile)
{
    Muster muster = muster_new();
    BITMAP_EACH (host, profile->hosts, ledger->available) {
        muster_add(&muster, &ledger->bookings[host]);
    }
    WIRE_EACH (route, &profile->routes) {
        add_holders(&muster, ledger, profile, route, &ledger->cluster->pool);
        if (route->pe) {
            add_holders(&muster, ledger, profile, route, &route->pe->pool);
        }
        WIRE_EACH (quota, &route->quotas) {
            add_quota_holders(&muster, ledger, profile, route, quota);
        }
    }
    return muster;
}

static int by_end(const void *left, const void *right)
{
    int64_t one = (*(Booking *const *)left)->end_ms;
    int64_t other = (*(Booking *const *)right)->end_ms;
    return (one > other) - (one < other);
}

void muster_sort_by_end(Muster *muster)
{
    g_ptr_array_sort(muster->bookings, by_end);
}
