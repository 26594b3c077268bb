#include "qmaster/sched/plan/preempt.h"
#include "qmaster/sched/muster.h"

/* The rest of a flood is seen to as these start. */
enum { MOST_TASKS_AT_ONCE = 4096, MOST_EFFORT = 2000000 };

typedef struct {
    Ledger *ledger;
    Attempt attempt;
    GPtrArray *candidates;
} Search;

static void drop_keeps(Preemption *preemption)
{
    for (guint i = 0; i < preemption->keeps->len; i++) {
        ledger_unclaim(preemption->ledger, preemption->keeps->pdata[i]);
    }
    g_ptr_array_set_size(preemption->keeps, 0);
}

void preemption_init(Preemption *preemption, Ledger *ledger)
{
    *preemption = (Preemption){ledger, .keeps = g_ptr_array_new_with_free_func(g_free)};
}

void preemption_clear(Preemption *preemption)
{
    drop_keeps(preemption);
    g_ptr_array_unref(preemption->keeps);
}

/* ---- Victims ---- */

static void lift_victim(Ledger *ledger, Booking *booking)
{
    ledger_lift(ledger, booking,
                booking->tenant->class->fate == FATE_SUSPEND ? LIFT_SLOTS : LIFT_ALL);
}

static int youngest_first(const void *left, const void *right)
{
    const Tenant *one = (*(Booking *const *)left)->tenant;
    const Tenant *other = (*(Booking *const *)right)->tenant;
    if (one->start_ms != other->start_ms) {
        return one->start_ms > other->start_ms ? -1 : 1;
    }
    return (one->job < other->job) - (one->job > other->job);
}

static int largest_first(const void *left, const void *right)
{
    double one = (*(Booking *const *)left)->tenant->slots.rate;
    double other = (*(Booking *const *)right)->tenant->slots.rate;
    return one != other ? (one < other) - (one > other) : youngest_first(left, right);
}

static bool fits(const Search *search, Placement *placement)
{
    search->ledger->effort += search->ledger->cluster->hosts.len;
    return place_job(&search->attempt, placement);
}

static void lift_first(const Search *search, guint *lifted, guint count)
{
    for (; *lifted < count; ++*lifted) {
        lift_victim(search->ledger, search->candidates->pdata[*lifted]);
        search->ledger->effort++;
    }
    while (*lifted > count) {
        ledger_lift(search->ledger, search->candidates->pdata[--*lifted], LIFT_NOTHING);
    }
}

/* Takes the candidates in an order until the job fits. The last of them is needed, so it stays
 * lifted, and the search goes on among those before it. Returns NULL if all of them don't do. */
static GPtrArray *choose_in_order(const Search *search, GCompareFunc order)
{
    g_ptr_array_sort(search->candidates, order);
    guint lifted = 0;
    lift_first(search, &lifted, search->candidates->len);
    GPtrArray *chosen = fits(search, NULL) ? g_ptr_array_new() : NULL;
    for (guint enough = chosen ? lifted : 0; enough > 0;) {
        /* For a wide job most of them are needed, so the search starts at the far end. */
        guint least = 0;
        for (guint stride = 1; least < enough; stride = MIN(2 * stride, G_MAXINT32)) {
            lift_first(search, &lifted, enough - MIN(stride, (enough - least + 1) / 2));
            bool does = fits(search, NULL);
            least = does ? least : lifted + 1;
            enough = does ? lifted : enough;
        }
        if (enough > 0) {
            lift_first(search, &lifted, enough);
            g_ptr_array_add(chosen, search->candidates->pdata[lifted = --enough]);
        }
    }
    lift_first(search, &lifted, 0);
    for (guint i = 0; chosen && i < chosen->len; i++) {
        ledger_lift(search->ledger, chosen->pdata[i], LIFT_NOTHING);
    }
    return chosen;
}

static GPtrArray *choose_victims(Ledger *ledger, const Group *group, Attempt attempt)
{
    g_auto(Muster) rivals = muster_rivals(ledger, group->profile);
    const GPtrArray *all = rivals.bookings;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        Booking *booking = all->pdata[i];
        if (booking->tenant && booking->lifted == LIFT_NOTHING &&
            class_preempts(group->profile->class, booking->tenant->class)) {
            g_ptr_array_add(candidates, booking);
        }
    }
    ledger->effort += all->len;
    const Search search = {ledger, attempt, candidates};
    g_autoptr(GPtrArray) young = choose_in_order(&search, youngest_first);
    g_autoptr(GPtrArray) large =
        young && young->len > 1 ? choose_in_order(&search, largest_first) : NULL;
    return large && large->len < young->len ? g_steal_pointer(&large) : g_steal_pointer(&young);
}

/* ---- Planning ---- */

/* The ledger as it will be: without those that leave, and with the tasks that were found room. */
typedef struct {
    Preemption *preemption;
    Victims victims;
    GPtrArray *pencilled; /* Bookings, one for each of the keeps */
} Draft;

static bool find_room(Draft *draft, const Ticket *ticket, const Rank *rank, int64_t now_ms)
{
    Ledger *ledger = draft->preemption->ledger;
    const Profile *profile = ticket->group->profile;
    const Search search = {ledger, ticket_attempt(ticket, rank, ledger, now_ms)};
    g_auto(Placement) placement = {0};
    if (!fits(&search, &placement)) {
        g_autoptr(GPtrArray) chosen = choose_victims(ledger, ticket->group, search.attempt);
        for (guint i = 0; chosen && i < chosen->len; i++) {
            lift_victim(ledger, chosen->pdata[i]);
            *WIRE_PUSH(&draft->victims) = (Victim){chosen->pdata[i], ticket};
        }
        if (!chosen || !fits(&search, &placement)) {
            return false;
        }
    }
    Booking *booking =
        booking_new(ledger->cluster, profile, &placement,
                    ledger_end_ms(now_ms, value_from_limit(profile->terms.runtime_s)));
    ledger_lift(ledger, booking, LIFT_NOTHING);
    g_ptr_array_add(draft->pencilled, booking);
    const Keep keep = {{CLAIM_KEPT, 0, VALUE_INFINITY, *rank, true}, ticket->group};
    g_ptr_array_add(draft->preemption->keeps, g_memdup2(&keep, sizeof keep));
    return true;
}

static void lift_leaving(const Preemption *preemption, Lift lift)
{
    for (const GList *link = preemption->leaving.head; link; link = link->next) {
        ledger_lift(preemption->ledger, link->data, lift);
    }
}

Victims preemption_plan(Preemption *preemption, const Lineup *lineup, int64_t now_ms)
{
    Ledger *ledger = preemption->ledger;
    preemption->is_due = false;
    drop_keeps(preemption);
    g_autoptr(Parade) parade = parade_new(lineup);
    LINEUP_EACH (group, lineup) {
        if (group_preempts(group) && group->asleep.data) {
            parade_add(parade, group, MOST_TASKS_AT_ONCE);
        }
    }

    g_autoptr(GPtrArray) pencilled = g_ptr_array_new_with_free_func((GDestroyNotify)booking_free);
    Draft draft = {preemption, .pencilled = pencilled};
    lift_leaving(preemption, LIFT_ALL);
    uint64_t last_effort = ledger->effort + MOST_EFFORT;
    Rank rank;
    for (const Ticket *ticket = NULL; pencilled->len < MOST_TASKS_AT_ONCE &&
                                      ledger->effort < last_effort &&
                                      (ticket = parade_next(parade, &rank));) {
        if (!find_room(&draft, ticket, &rank, now_ms)) {
            parade_drop(parade, ticket->group);
        }
    }

    lift_leaving(preemption, LIFT_NOTHING);
    WIRE_EACH (victim, &draft.victims) {
        ledger_lift(ledger, victim->booking, LIFT_NOTHING);
    }
    for (guint i = 0; i < pencilled->len; i++) {
        ledger_lift(ledger, pencilled->pdata[i], LIFT_ALL);
        ledger_claim(ledger, preemption->keeps->pdata[i], pencilled->pdata[i], LIFT_ALL);
    }
    return draft.victims;
}

bool preemption_makes_room_for(const Preemption *preemption, const Group *group)
{
    for (guint i = 0; i < preemption->keeps->len; i++) {
        if (((const Keep *)preemption->keeps->pdata[i])->group == group) {
            return true;
        }
    }
    return false;
}

/* ---- Resuming ---- */

static bool has_its_slots(const Preemption *preemption, const Booking *booking)
{
    WIRE_EACH (charge, &booking->charges) {
        const Resource *resource = charge->resource;
        if (charge_lifts(charge, LIFT_SLOTS) &&
            resource->used + charge->amount > resource_capacity(resource)) {
            return false;
        }
        for (guint i = 0; charge_lifts(charge, LIFT_SLOTS) && i < preemption->keeps->len; i++) {
            GPtrArray *kept = ((const Claimant *)preemption->keeps->pdata[i])->resources;
            if (kept && g_ptr_array_find(kept, resource, NULL)) {
                return false;
            }
        }
    }
    return true;
}

Booking *preemption_find_resumable(const Preemption *preemption)
{
    for (const GList *link = preemption->paused.head; link; link = link->next) {
        const Booking *booking = link->data;
        if (!booking->tenant->leaving.data && has_its_slots(preemption, booking)) {
            return link->data;
        }
    }
    return NULL;
}
