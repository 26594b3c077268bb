#include "qmaster/sched/ledger.h"

#include "common/job_spec.h"
#include "common/text.h"
#include "qmaster/sched/muster.h"

Ledger *ledger_new(Cluster *cluster)
{
    guint hosts = cluster->hosts.len;
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){
        .cluster = cluster,
        .available = bitmap_new(hosts),
        .open = bitmap_new(hosts),
        .on_call = bitmap_new(hosts),
        .barred = bitmap_new(hosts),
        .fence_ms = g_new0(int64_t, hosts),
        .gained = bitmap_new(hosts),
        .bookings = g_new0(GQueue, hosts),
        .holders = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .claimants = g_hash_table_new(NULL, NULL),
        .grants = grants_new(),
    };
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_free(ledger->available);
    g_free(ledger->open);
    g_free(ledger->on_call);
    g_free(ledger->barred);
    g_free(ledger->fence_ms);
    g_free(ledger->gained);
    g_free(ledger->bookings);
    g_hash_table_unref(ledger->holders);
    g_hash_table_unref(ledger->claimants);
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

void ledger_set_on_call(Ledger *ledger, guint host, bool on_call, bool barred)
{
    if (bitmap_has(ledger->on_call, host) != on_call ||
        bitmap_has(ledger->barred, host) != barred) {
        bitmap_put(ledger->on_call, host, on_call);
        bitmap_put(ledger->barred, host, barred);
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

void ledger_lift(Ledger *ledger, Booking *booking, Lift lift)
{
    lift = MAX(lift, booking->paused ? LIFT_SLOTS : LIFT_NOTHING);
    WIRE_EACH (charge, &booking->charges) {
        int64_t change =
            charge->amount * (charge_lifts(charge, booking->lifted) - charge_lifts(charge, lift));
        charge->resource->used += change;
        claims_note_use(charge->resource, change, booking->end_ms, NULL);
    }
    booking->lifted = lift;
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

Booking *booking_new(const Cluster *cluster, const Profile *profile, const Placement *placement,
                     int64_t end_ms)
{
    const Demands *demands = &profile->demands;
    const ShareList *shares = &placement->shares;
    Booking *booking = g_malloc0(sizeof *booking + shares->len * sizeof *booking->seats);
    *booking = (Booking){end_ms, profile->window, .lifted = LIFT_ALL};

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
    booking->global_count = booking->charges.len;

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

void booking_free(Booking *booking)
{
    g_free(booking->charges.val);
    g_free(booking->holds);
    g_free(booking);
}

static GQueue *holders_of(Ledger *ledger, Resource *resource)
{
    GQueue *holders = g_hash_table_lookup(ledger->holders, resource);
    if (!holders) {
        holders = g_new0(GQueue, 1);
        g_hash_table_insert(ledger->holders, resource, holders);
    }
    return holders;
}

static Booking *enter(Ledger *ledger, Booking *booking)
{
    ledger->booking_count++;
    booking->holds = g_new(GList, booking->global_count);
    for (guint i = 0; i < booking->global_count; i++) {
        booking->holds[i] = (GList){booking};
        g_queue_push_tail_link(holders_of(ledger, booking->charges.val[i].resource),
                               &booking->holds[i]);
    }
    for (guint i = 0; i < booking->seat_count; i++) {
        g_queue_push_tail_link(&ledger->bookings[booking->seats[i].host], &booking->seats[i].link);
    }
    ledger_lift(ledger, booking, LIFT_NOTHING);
    ledger->epoch++;
    return booking;
}

Booking *ledger_book(Ledger *ledger, const Profile *profile, const Placement *placement,
                     int64_t end_ms)
{
    Booking *booking = booking_new(ledger->cluster, profile, placement, end_ms);
    booking->holding = grants_hold(ledger->grants, ledger->cluster, placement);
    return enter(ledger, booking);
}

static void note_gain(Ledger *ledger, const Booking *booking)
{
    for (guint i = 0; i < booking->seat_count; i++) {
        bitmap_put(ledger->gained, booking->seats[i].host, true);
    }
    ledger->gained_globally = ledger->gained_globally || booking->global_count > 0;
    ledger->epoch++;
}

void ledger_amend(Ledger *ledger, Booking *booking, int64_t end_ms, bool paused)
{
    ledger_lift(ledger, booking, LIFT_ALL);
    booking->end_ms = end_ms;
    booking->paused = paused;
    ledger_lift(ledger, booking, LIFT_NOTHING);
    note_gain(ledger, booking);
}

void ledger_release(Ledger *ledger, Booking *booking)
{
    ledger_lift(ledger, booking, LIFT_ALL);
    note_gain(ledger, booking);
    ledger->booking_count--;
    for (guint i = 0; i < booking->seat_count; i++) {
        g_queue_unlink(&ledger->bookings[booking->seats[i].host], &booking->seats[i].link);
    }
    for (guint i = 0; i < booking->global_count; i++) {
        g_queue_unlink(holders_of(ledger, booking->charges.val[i].resource), &booking->holds[i]);
    }
    grants_release(ledger->grants, booking->holding);
    booking_free(booking);
}

/* ---- Claims ---- */

static void count_returning(Ledger *ledger, Claimant *claimant, const GPtrArray *others)
{
    for (guint i = 0; i < others->len; i++) {
        const Booking *other = others->pdata[i];
        for (guint k = 0; other->end_ms <= claimant->start_ms && k < other->charges.len; k++) {
            const Charge *charge = &other->charges.val[k];
            claims_note_use(charge->resource,
                            charge_lifts(charge, other->lifted) ? 0 : charge->amount, other->end_ms,
                            claimant);
        }
    }
    ledger->effort += others->len;
}

/* A plan is made again as things change, so it need not claim what there is plenty of, where that
 * would mean looking at a crowd. */
static bool is_needless(Ledger *ledger, const Claimant *claimant, const Charge *charge)
{
    return claimant->kind >= CLAIM_TURN &&
           holders_of(ledger, charge->resource)->length > LEDGER_CROWD &&
           claims_unspoken(charge->resource) / 2 >= charge->amount;
}

void ledger_claim(Ledger *ledger, Claimant *claimant, const Booking *booking, Lift part)
{
    g_auto(Muster) others = muster_new();
    bool is_ahead = claimant->start_ms != 0;
    for (guint i = 0; i < booking->charges.len; i++) {
        const Charge *charge = &booking->charges.val[i];
        bool is_global = i < booking->global_count;
        if (!charge_lifts(charge, part) || (is_global && is_needless(ledger, claimant, charge))) {
            continue;
        }
        claims_add(claimant, charge->resource, charge->amount);
        if (is_global && is_ahead) {
            muster_add(&others, holders_of(ledger, charge->resource));
        }
    }
    for (guint i = 0; is_ahead && i < booking->seat_count; i++) {
        muster_add(&others, &ledger->bookings[booking->seats[i].host]);
    }
    g_hash_table_add(ledger->claimants, claimant);
    count_returning(ledger, claimant, others.bookings);
}

void ledger_unclaim(Ledger *ledger, Claimant *claimant)
{
    g_hash_table_remove(ledger->claimants, claimant);
    claims_drop(claimant);
}

void ledger_set_aside(Ledger *ledger, const Profile *profile, Window *window)
{
    const ReservationSpec *spec = &window->reservation->spec;
    Booking *booking =
        booking_new(ledger->cluster, profile, &window->reservation->placement, spec->end_ms);
    window->exclusive = profile->terms.exclusive;
    WIRE_EACH (charge, &booking->charges) {
        const Resource share = {charge->resource->complex, {charge->amount}};
        g_hash_table_insert(window->resources, charge->resource, g_memdup2(&share, sizeof share));
    }
    if (window->has_begun) {
        window->booking = enter(ledger, booking);
    } else {
        window->claimant = (Claimant){CLAIM_WINDOW, spec->start_ms, spec->end_ms};
        ledger_claim(ledger, &window->claimant, booking, LIFT_ALL);
        booking_free(booking);
    }
}

void ledger_give_back(Ledger *ledger, Window *window)
{
    if (window->booking) {
        ledger_release(ledger, g_steal_pointer(&window->booking));
    }
    ledger_unclaim(ledger, &window->claimant);
}
