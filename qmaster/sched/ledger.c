#include "qmaster/sched/ledger.h"

#include "common/job_spec.h"

typedef struct {
    Resource *resource;
    int64_t amount;
} Charge;

typedef struct {
    guint host;
    GList link; /* in that host's bookings */
} Seat;

struct Booking {
    int64_t end_ms;
    LIST_OF(Charge) charges;
    GList global_link; /* its data is NULL unless it is linked */
    guint seat_count;
    Seat seats[];
};

Ledger *ledger_new(Cluster *cluster)
{
    guint hosts = cluster->hosts.len;
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){
        .cluster = cluster,
        .available = bitmap_new(hosts),
        .open = bitmap_new(hosts),
        .fence_ms = g_new0(int64_t, hosts),
        .gained = bitmap_new(hosts),
        .bookings = g_new0(GQueue, hosts),
    };
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_free(ledger->available);
    g_free(ledger->open);
    g_free(ledger->fence_ms);
    g_free(ledger->gained);
    g_free(ledger->bookings);
    g_free(ledger);
}

static void update_open(Ledger *ledger, guint host)
{
    const Cluster *cluster = ledger->cluster;
    const Resource *slots =
        pool_find(&cluster->hosts.val[host].pool, complex_set_role(cluster->complexes, ROLE_SLOTS));
    bitmap_put(ledger->open, host,
               bitmap_has(ledger->available, host) && slots->used < slots->offer.number);
}

void ledger_set_available(Ledger *ledger, guint host, bool available)
{
    /* A loss counts too: an owner who waited for this host must now wait for another. */
    if (bitmap_has(ledger->available, host) != available) {
        bitmap_put(ledger->available, host, available);
        bitmap_put(ledger->gained, host, true);
        update_open(ledger, host);
        ledger->epoch++;
    }
}

void ledger_forget_gains(Ledger *ledger)
{
    bitmap_clear(ledger->gained);
    ledger->gained_globally = false;
}

static void add_charge(Booking *booking, Resource *resource, int64_t amount)
{
    if (amount > 0 && resource_capacity(resource) != VALUE_INFINITY) {
        /* A run from before the offer was made may ask for any amount, and sums must not wrap. */
        amount = MIN(amount, VALUE_INFINITY / 2 - MIN(resource->used, VALUE_INFINITY / 2));
        *WIRE_PUSH(&booking->charges) = (Charge){resource, amount};
    }
}

/* Memory is charged as it was granted, whatever the defaults have become since. */
static void charge_pool(Booking *booking, const Pool *pool, const Demands *demands, Portion portion,
                        int64_t memory)
{
    WIRE_EACH (resource, pool) {
        const Demand *demand = demands_find(demands, resource->complex);
        if (resource->complex->role == ROLE_MEMORY) {
            add_charge(booking, resource, memory);
        } else if (demand && demand->scope != SCOPE_NONE) {
            add_charge(booking, resource,
                       demand_amount(demand, portion, resource_capacity(resource)));
        }
    }
}

void ledger_lift(Ledger *ledger, Booking *booking, bool lifted)
{
    WIRE_EACH (charge, &booking->charges) {
        charge->resource->used += lifted ? -charge->amount : charge->amount;
    }
    for (guint i = 0; i < booking->seat_count; i++) {
        update_open(ledger, booking->seats[i].host);
    }
}

Booking *ledger_book(Ledger *ledger, const Demands *demands, const Placement *placement,
                     int64_t end_ms)
{
    const Cluster *cluster = ledger->cluster;
    const ShareList *shares = &placement->shares;
    Booking *booking = g_malloc0(sizeof *booking + shares->len * sizeof *booking->seats);
    booking->end_ms = end_ms;

    int64_t memory = 0;
    WIRE_EACH (share, shares) {
        memory += MIN(share->memory, VALUE_INFINITY - memory);
    }
    const Portion whole = {placement_slots(placement), shares->len, true};
    const PeOffer *offer = cluster_pe(cluster, placement->pe);
    charge_pool(booking, &cluster->pool, demands, whole, memory);
    if (offer) {
        charge_pool(booking, &offer->pool, demands, whole, memory);
    }
    if (booking->charges.len > 0) {
        booking->global_link.data = booking;
        g_queue_push_tail_link(&ledger->global_bookings, &booking->global_link);
    }

    const Queue *queue = cluster_queue(cluster, placement->queue);
    WIRE_EACH (share, shares) {
        const Host *host = cluster_host(cluster, share->host);
        if (!host) {
            continue;
        }
        Seat *seat = &booking->seats[booking->seat_count++];
        *seat = (Seat){cluster_host_number(cluster, host), {booking}};
        g_queue_push_tail_link(&ledger->bookings[seat->host], &seat->link);
        const Portion part = {share->slots, 1, share == shares->val};
        charge_pool(booking, &host->pool, demands, part, share->memory);
        if (queue) {
            charge_pool(booking, &queue->pools[seat->host], demands, part, share->memory);
        }
    }
    ledger_lift(ledger, booking, false);
    ledger->epoch++;
    return booking;
}

void ledger_release(Ledger *ledger, Booking *booking)
{
    ledger_lift(ledger, booking, true);
    for (guint i = 0; i < booking->seat_count; i++) {
        g_queue_unlink(&ledger->bookings[booking->seats[i].host], &booking->seats[i].link);
        bitmap_put(ledger->gained, booking->seats[i].host, true);
    }
    if (booking->global_link.data) {
        g_queue_unlink(&ledger->global_bookings, &booking->global_link);
        ledger->gained_globally = true;
    }
    ledger->epoch++;
    g_free(booking->charges.val);
    g_free(booking);
}

static int by_end(const void *left, const void *right)
{
    const Booking *one = *(Booking *const *)left;
    const Booking *other = *(Booking *const *)right;
    return (one->end_ms > other->end_ms) - (one->end_ms < other->end_ms);
}

static void add_unseen(GPtrArray *found, GHashTable *seen, const GQueue *bookings)
{
    for (const GList *link = bookings->head; link; link = link->next) {
        const Booking *booking = link->data;
        bool listed_once = booking->seat_count == 1 && !booking->global_link.data;
        if (listed_once || g_hash_table_add(seen, link->data)) {
            g_ptr_array_add(found, link->data);
        }
    }
}

GPtrArray *ledger_bookings_by_end(const Ledger *ledger, const Bitmap *hosts, bool global)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    BITMAP_EACH (host, hosts, ledger->available) {
        add_unseen(found, seen, &ledger->bookings[host]);
    }
    if (global) {
        add_unseen(found, seen, &ledger->global_bookings);
    }
    g_ptr_array_sort(found, by_end);
    return found;
}

int64_t booking_end_ms(const Booking *booking)
{
    return booking->end_ms;
}
