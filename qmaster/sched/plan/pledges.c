#include "qmaster/sched/plan/pledges.h"

#include "common/job_spec.h"
#include "qmaster/sched/order/score.h"
#include "qmaster/sched/plan/horizon.h"
#include "qmaster/sched/plan/sample.h"

enum {
    MOST_OF_A_KIND = 64,
    EFFORT_PER_CHANGE = 512, /* a plan that took more stands for several changes of the ledger */
    EFFORT_PER_MS = 100,     /* for turns, and again for guards */
    MOST_EFFORT_SAVED_UP = 250000,
    WAITS_REMEMBERED = 100,
    SLACK_S = 1800, /* that a guard leaves for short jobs to pass in */
};

static void pledge_free(Pledges *pledges, GPtrArray *list, guint index)
{
    Pledge *pledge = g_ptr_array_steal_index(list, index);
    ledger_unclaim(pledges->ledger, &pledge->claimant);
    g_free(pledge);
}

void pledges_init(Pledges *pledges, Ledger *ledger)
{
    const Allowance effort = {EFFORT_PER_MS, MOST_EFFORT_SAVED_UP};
    *pledges = (Pledges){ledger, g_ptr_array_new(), g_ptr_array_new(), effort, effort};
}

void pledges_clear(Pledges *pledges)
{
    g_ptr_array_unref(pledges->turns);
    g_ptr_array_unref(pledges->guards);
}

static bool find(const GPtrArray *list, const Ticket *ticket, guint *index)
{
    for (*index = 0; *index < list->len; ++*index) {
        if (((const Pledge *)list->pdata[*index])->ticket == ticket) {
            return true;
        }
    }
    return false;
}

const Pledge *pledges_find_guard(const Pledges *pledges, const Ticket *ticket)
{
    guint index = 0;
    return find(pledges->guards, ticket, &index) ? pledges->guards->pdata[index] : NULL;
}

static bool drop(Pledges *pledges, GPtrArray *list, const Ticket *ticket)
{
    guint index = 0;
    bool found = find(list, ticket, &index);
    if (found) {
        pledge_free(pledges, list, index);
    }
    return found;
}

bool pledges_drop(Pledges *pledges, const Ticket *ticket)
{
    bool had_turn = drop(pledges, pledges->turns, ticket);
    return drop(pledges, pledges->guards, ticket) || had_turn;
}

void pledges_note_start(Pledges *pledges, const Ticket *ticket, int64_t now_ms)
{
    pledges->usual_wait_ms +=
        ((double)(now_ms - ticket->since_ms) - pledges->usual_wait_ms) / WAITS_REMEMBERED;
}

/* ---- Planning ---- */

/* While a job lacks a licence or a quota, hosts that were kept for it would only stand idle. */
static void claim(Pledges *pledges, Pledge *pledge, int64_t start_ms, const Placement *placement)
{
    const Profile *profile = pledge->ticket->group->profile;
    Claimant *claimant = &pledge->claimant;
    claimant->start_ms = start_ms;
    claimant->end_ms = ledger_end_ms(start_ms, value_from_limit(profile->terms.runtime_s));
    g_autoptr(Booking) booking = booking_new(pledges->ledger->cluster, profile, placement, 0);
    if (pledge->scarce) {
        guint kept = 0;
        WIRE_EACH (charge, &booking->charges) {
            booking->charges.val[kept] = *charge;
            kept += charge->resource == pledge->scarce;
        }
        booking->charges.len = booking->global_count = kept;
        booking->seat_count = 0;
    }
    ledger_claim(pledges->ledger, claimant, booking, LIFT_ALL);
}

static bool place_in_sample(Ledger *ledger, Attempt attempt, Placement *placement)
{
    g_auto(Sample) sample = sample_take(ledger, &attempt);
    return horizon_place(ledger, attempt, placement);
}

/* A start that was reserved stays, unless an earlier one will do or it can't be kept. */
static bool plan_anew(Pledges *pledges, Pledge *pledge, int64_t now_ms)
{
    Ledger *ledger = pledges->ledger;
    Claimant *claimant = &pledge->claimant;
    bool is_guard = claimant->kind == CLAIM_GUARD;
    bool is_new = claimant->start_ms == 0;
    ledger_unclaim(ledger, claimant);
    Attempt attempt = ticket_attempt(pledge->ticket, &claimant->rank, ledger, now_ms);
    attempt.outlook = OUTLOOK_UNFENCED;
    attempt.among = 1U << claimant->kind;
    g_auto(Placement) placement = {0};
    int64_t start_ms = horizon_estimate(ledger, attempt, &placement);
    /* Behind a job with no limit, room might stand idle for ever. So that is reserved only for a
     * job that insists, or has run out of patience. */
    bool is_early = is_guard ? is_new && now_ms < pledge->due_ms : !claimant->insists;
    bool is_needless =
        (start_ms == now_ms && (!is_guard || is_early)) || (start_ms == VALUE_INFINITY && is_early);
    if (start_ms == 0 || is_needless) {
        return false;
    }

    attempt.now_ms = is_guard ? MAX(ledger_end_ms(start_ms, SLACK_S), pledge->due_ms) : start_ms;
    attempt.now_ms = is_new && start_ms == now_ms ? now_ms : attempt.now_ms;
    attempt.now_ms = is_new ? attempt.now_ms : MIN(attempt.now_ms, claimant->start_ms);
    g_auto(Placement) other = {0};
    bool moves = attempt.now_ms != start_ms && attempt.now_ms > now_ms &&
                 place_in_sample(ledger, attempt, &other);
    claim(pledges, pledge, moves ? attempt.now_ms : start_ms, moves ? &other : &placement);
    return true;
}

/* Returns false, with nothing claimed, if the job needs no start reserved or gets none. */
static bool plan(Pledges *pledges, Pledge *pledge, int64_t now_ms)
{
    Ledger *ledger = pledges->ledger;
    Allowance *allowance =
        pledge->claimant.kind == CLAIM_GUARD ? &pledges->guard_effort : &pledges->turn_effort;
    bool is_new = pledge->claimant.start_ms == 0;
    if ((!is_new && ledger->epoch < pledge->replan_epoch) ||
        !allowance_is_left(allowance, now_ms)) {
        return !is_new;
    }
    uint64_t before = ledger->effort;
    bool planned = plan_anew(pledges, pledge, now_ms);
    allowance->spent += (int64_t)(ledger->effort - before);
    pledge->replan_epoch = ledger->epoch + 1 + (ledger->effort - before) / EFFORT_PER_CHANGE;
    return planned;
}

/* True if the pledge's job waits for the same resource, or for at least half of the same hosts. */
static bool is_rival(const Pledge *pledge, const Group *group, const Resource *scarce)
{
    const Profile *own = group->profile;
    const Profile *other = pledge->ticket->group->profile;
    return pledge->scarce == scarce && own->window == other->window &&
           (scarce || bitmap_equals(own->hosts, other->hosts) ||
            2 * bitmap_count(own->hosts, other->hosts) >= bitmap_count(own->hosts, own->hosts));
}

static const Resource *find_scarce(const Pledges *pledges, const Group *group, int64_t now_ms)
{
    return group->draws_globally ? place_scarce_globally(&(Attempt){pledges->ledger, group->profile,
                                                                    OUTLOOK_UNCLAIMED, now_ms})
                                 : NULL;
}

static bool may_reserve(const Group *group, int64_t now_ms)
{
    return group->cluster->policy.max_reservations != 0 && !group->excess.reason &&
           place_is_in_window(group->profile, now_ms);
}

/* ---- Turns ---- */

static bool has_free_turn(const Pledges *pledges, const Group *group, const Resource *scarce)
{
    int64_t rivals = 0;
    guint settled = 0;
    for (guint i = 0; i < pledges->turns->len; i++) {
        const Pledge *turn = pledges->turns->pdata[i];
        settled += turn->settled;
        rivals += turn->settled && is_rival(turn, group, scarce) &&
                  (turn->claimant.insists || !group->profile->needs.reserve);
    }
    return settled < MOST_OF_A_KIND &&
           rivals < value_from_limit(group->cluster->policy.max_reservations);
}

void pledges_offer_turn(Pledges *pledges, Group *group, int64_t now_ms)
{
    Ticket *ticket = group->best->first;
    const Resource *scarce = find_scarce(pledges, group, now_ms);
    if (!may_reserve(group, now_ms) || !has_free_turn(pledges, group, scarce)) {
        drop(pledges, pledges->turns, ticket);
        return;
    }
    guint index = 0;
    if (!find(pledges->turns, ticket, &index)) {
        g_ptr_array_add(pledges->turns, g_memdup2(&(Pledge){{CLAIM_TURN}, ticket}, sizeof(Pledge)));
    }
    Pledge *turn = pledges->turns->pdata[index];
    turn->replan_epoch = turn->scarce == scarce ? turn->replan_epoch : 0;
    turn->scarce = scarce;
    turn->claimant.rank = group->rank;
    turn->claimant.insists = group->profile->needs.reserve;
    turn->settled = true;
    if (!plan(pledges, turn, now_ms)) {
        pledge_free(pledges, pledges->turns, index);
    }
}

void pledges_review_turns(Pledges *pledges)
{
    for (guint i = pledges->turns->len; i-- > 0;) {
        Pledge *turn = pledges->turns->pdata[i];
        const Group *group = turn->ticket->group;
        turn->settled = false;
        turn->claimant.rank = group->rank;
        if (group->best->first != turn->ticket) {
            pledge_free(pledges, pledges->turns, i);
        }
    }
}

/* ---- Guards ---- */

/* The wider a job, the more it costs to make room for it late. Where all wait long, a long wait is
 * no sign of starving; nor is it in a lane of small jobs that has just been served, as in a flood.
 */
static int64_t due_ms(const Pledges *pledges, const Ticket *ticket)
{
    enum { LEAST_PART = 16, USUAL_WAITS = 2, SMALLNESS = 64 };
    const Policy *policy = &ticket->group->cluster->policy;
    double more_slots = (double)needs_least_slots(&ticket->group->profile->needs) - 1;
    double narrowness = 1 - MIN(more_slots / (double)MAX(policy->all_slots, 1), 1);
    double patience_s = (double)policy->patience_s;
    double wait_s = MAX(patience_s * MAX(narrowness, 1.0 / LEAST_PART),
                        USUAL_WAITS * pledges->usual_wait_ms / 1000);
    double pause_s = patience_s * pow(narrowness, SMALLNESS);
    return MAX(ledger_end_ms(ticket->since_ms, (int64_t)wait_s),
               ledger_end_ms(ticket->lane->served_ms, (int64_t)pause_s));
}

static int by_seniority(const void *left, const void *right)
{
    int64_t one = (*(Group *const *)left)->oldest->first->since_ms;
    int64_t other = (*(Group *const *)right)->oldest->first->since_ms;
    return (one > other) - (one < other);
}

static bool is_guard_free(const Pledges *pledges, const Group *group, const Resource *scarce)
{
    for (guint i = 0; i < pledges->guards->len; i++) {
        const Pledge *guard = pledges->guards->pdata[i];
        if (guard->ticket->group == group ||
            (is_rival(guard, group, scarce) &&
             !rank_overrules(&group->oldest->rank, &guard->claimant.rank))) {
            return false;
        }
    }
    return pledges->guards->len < MOST_OF_A_KIND;
}

static void give_guards(Pledges *pledges, const Lineup *lineup, int64_t now_ms)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    LINEUP_EACH (group, lineup) {
        if (may_reserve(group, now_ms) && group->cluster->policy.patience_s != UNLIMITED &&
            is_guard_free(pledges, group, find_scarce(pledges, group, now_ms))) {
            g_ptr_array_add(groups, group);
        }
    }
    g_ptr_array_sort(groups, by_seniority);
    for (guint i = 0, plans = 0; i < groups->len && plans < MOST_OF_A_KIND; i++) {
        const Group *group = groups->pdata[i];
        const Resource *scarce = find_scarce(pledges, group, now_ms);
        if (!is_guard_free(pledges, group, scarce)) {
            continue;
        }
        Ticket *ticket = group->oldest->first;
        const Pledge model = {
            {CLAIM_GUARD, .rank = group->oldest->rank}, ticket, scarce, due_ms(pledges, ticket)};
        Pledge *guard = g_memdup2(&model, sizeof model);
        plans++;
        if (plan(pledges, guard, now_ms)) {
            g_ptr_array_add(pledges->guards, guard);
        } else {
            g_free(guard);
        }
    }
}

void pledges_review_guards(Pledges *pledges, const Lineup *lineup, int64_t now_ms)
{
    for (guint i = pledges->guards->len; i-- > 0;) {
        Pledge *guard = pledges->guards->pdata[i];
        const Group *group = guard->ticket->group;
        guard->settled = false;
        guard->claimant.rank = score_ticket(guard->ticket, lineup->ranked_ms, NULL);
        if (guard->scarce && guard->scarce != find_scarce(pledges, group, now_ms)) {
            guard->scarce = NULL;
            guard->replan_epoch = 0;
        }
        if (!may_reserve(group, now_ms) || !plan(pledges, guard, now_ms)) {
            pledge_free(pledges, pledges->guards, i);
        }
    }
    if (allowance_is_left(&pledges->guard_effort, now_ms)) {
        give_guards(pledges, lineup, now_ms);
    }
}

const Pledge *pledges_next_due(Pledges *pledges, const Rank *rank, int64_t now_ms)
{
    for (guint i = 0; i < pledges->guards->len; i++) {
        Pledge *guard = pledges->guards->pdata[i];
        if (!guard->settled && guard->claimant.start_ms <= now_ms &&
            !rank_overrules(rank, &guard->claimant.rank)) {
            guard->settled = true;
            return guard;
        }
    }
    return NULL;
}

int64_t pledges_due_ms(const Pledges *pledges, int64_t now_ms)
{
    int64_t next_ms = VALUE_INFINITY;
    for (guint i = 0; i < pledges->guards->len; i++) {
        int64_t own_ms = ((const Pledge *)pledges->guards->pdata[i])->claimant.start_ms;
        next_ms = own_ms > now_ms ? MIN(next_ms, own_ms) : next_ms;
    }
    return next_ms == VALUE_INFINITY ? 0 : next_ms;
}
