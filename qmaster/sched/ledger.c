#include "qmaster/sched/ledger.h"

#include "common/job_spec.h"
#include "common/text.h"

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
    const Window *window;
    LIST_OF(Charge) charges;
    Holding *holding;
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
        .reserved = bitmap_new(hosts),
        .bookings = g_new0(GQueue, hosts),
        .claims = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .grants = grants_new(),
    };
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_free(ledger->available);
    g_free(ledger->open);
    g_free(ledger->fence_ms);
    g_free(ledger->gained);
    g_free(ledger->reserved);
    g_free(ledger->bookings);
    g_hash_table_unref(ledger->claims);
    grants_free(ledger->grants);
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

void ledger_set_state(Ledger *ledger, Queue *queue, guint host, QueueState state)
{
    if (queue->instances[host].state != state) {
        queue->instances[host].state = state;
        bitmap_put(ledger->gained, host, true);
        ledger->epoch++;
    }
}

void ledger_note_load(Ledger *ledger)
{
    ledger->load_changed = true;
    ledger->epoch++;
}

void ledger_forget_gains(Ledger *ledger)
{
    bitmap_clear(ledger->gained);
    ledger->gained_globally = ledger->load_changed = false;
}

static void add_charge(Booking *booking, Resource *resource, int64_t amount)
{
    resource = window_resource(booking->window, resource);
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
        if (resource->complex->role == ROLE_MEMORY && memory > 0) {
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

/* ---- Bookings ---- */

static void charge_quotas(Booking *booking, const Cluster *cluster, const Profile *profile,
                          const Placement *placement, const Share *share)
{
    const QuotaUser user = {&profile->applicant, placement->pe, placement_queue(placement, share)};
    const Host *host = cluster_host(cluster, share->host);
    for (guint i = 0; host && i < profile->quotas->len; i++) {
        QuotaMatch match = quota_match(cluster, profile->quotas->pdata[i], &user);
        const Counter *counter =
            quota_counter(cluster, &match, &user, cluster_host_number(cluster, host));
        if (counter && counter->quota->span != SPAN_EACH_JOB) {
            charge_pool(booking, &counter->pool, &profile->demands,
                        (Portion){share->slots, 1, share == placement->shares.val}, share->memory);
        }
        g_free(match.rules.val);
    }
}

/* Works out the charges, and changes nothing. */
static Booking *booking_new(const Cluster *cluster, const Profile *profile,
                            const Placement *placement)
{
    const Demands *demands = &profile->demands;
    const ShareList *shares = &placement->shares;
    Booking *booking = g_malloc0(sizeof *booking + shares->len * sizeof *booking->seats);
    booking->window = profile->window;

    int64_t memory = 0;
    WIRE_EACH (share, shares) {
        memory += MIN(share->memory, VALUE_INFINITY - memory);
    }
    const Portion whole = {placement_slots(placement), shares->len, true};
    const PeOffer *offer = CLUSTER_FIND(&cluster->pes, placement->pe);
    charge_pool(booking, &cluster->pool, demands, whole, memory);
    if (offer) {
        charge_pool(booking, &offer->pool, demands, whole, memory);
    }
    WIRE_EACH (share, shares) {
        charge_quotas(booking, cluster, profile, placement, share);
    }
    booking->global_link.data = booking->charges.len > 0 ? booking : NULL;

    WIRE_EACH (share, shares) {
        const Queue *queue = CLUSTER_FIND(&cluster->queues, placement_queue(placement, share));
        const Host *host = cluster_host(cluster, share->host);
        if (!host) {
            continue;
        }
        Seat *seat = &booking->seats[booking->seat_count++];
        *seat = (Seat){cluster_host_number(cluster, host), {booking}};
        const Portion part = {share->slots, 1, share == shares->val};
        charge_pool(booking, &host->pool, demands, part, share->memory);
        grants_charge(host, demands, share, add_charge, booking);
        if (queue) {
            charge_pool(booking, &queue->instances[seat->host].pool, demands, part, share->memory);
        }
    }
    return booking;
}

static void booking_free(Booking *booking)
{
    g_free(booking->charges.val);
    g_free(booking);
}

static Booking *enter(Ledger *ledger, Booking *booking, int64_t end_ms)
{
    booking->end_ms = end_ms;
    if (booking->global_link.data) {
        g_queue_push_tail_link(&ledger->global_bookings, &booking->global_link);
    }
    for (guint i = 0; i < booking->seat_count; i++) {
        g_queue_push_tail_link(&ledger->bookings[booking->seats[i].host], &booking->seats[i].link);
    }
    ledger_lift(ledger, booking, false);
    ledger->epoch++;
    return booking;
}

Booking *ledger_book(Ledger *ledger, const Profile *profile, const Placement *placement,
                     int64_t end_ms)
{
    Booking *booking = booking_new(ledger->cluster, profile, placement);
    booking->holding = grants_hold(ledger->grants, ledger->cluster, placement);
    return enter(ledger, booking, end_ms);
}

void ledger_set_aside(Ledger *ledger, const Profile *profile, Window *window)
{
    const ReservationSpec *spec = &window->reservation->spec;
    Booking *booking = booking_new(ledger->cluster, profile, &window->reservation->placement);
    window->exclusive = profile->terms.exclusive;
    WIRE_EACH (charge, &booking->charges) {
        const Resource share = {charge->resource->complex, {charge->amount}};
        g_hash_table_insert(window->resources, charge->resource, g_memdup2(&share, sizeof share));
        if (!window->has_begun && !g_hash_table_contains(ledger->claims, charge->resource)) {
            g_hash_table_insert(ledger->claims, charge->resource,
                                g_array_new(FALSE, FALSE, sizeof(Claim)));
        }
        if (!window->has_begun) {
            Claim claim = {window, charge->amount, spec->start_ms, spec->end_ms};
            g_array_append_val(g_hash_table_lookup(ledger->claims, charge->resource), claim);
        }
    }
    if (window->has_begun) {
        window->booking = enter(ledger, booking, spec->end_ms);
    } else {
        booking_free(booking);
    }
}

static void drop_claim(G_GNUC_UNUSED void *resource, void *claims, void *window)
{
    for (guint i = ((GArray *)claims)->len; i-- > 0;) {
        if (g_array_index((GArray *)claims, Claim, i).window == window) {
            g_array_remove_index_fast(claims, i);
        }
    }
}

void ledger_give_back(Ledger *ledger, Window *window)
{
    if (window->booking) {
        ledger_release(ledger, g_steal_pointer(&window->booking));
    } else {
        g_hash_table_foreach(ledger->claims, drop_claim, window);
    }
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
    grants_release(ledger->grants, booking->holding);
    ledger->epoch++;
    booking_free(booking);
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
