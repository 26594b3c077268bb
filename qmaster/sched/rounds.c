/* Whenever something has changed, a round walks the lineup. It starts what fits, and gives those
 * that don't fit their promises, turns and victims before the jobs behind them are tried. */
#include "common/job_spec.h"
#include "qmaster/sched/parts.h"

/* ---- Sleeping and waking ---- */

void rounds_wake(Scheduler *scheduler, Group *group)
{
    group->held_back = false;
    group->visited_round = 0;
    if (group->asleep.data) {
        g_queue_unlink(&scheduler->asleep, &group->asleep);
        group->asleep.data = NULL;
        scheduler->promises_changed = scheduler->promises_changed || group_is_owners(group);
        scheduler->round.is_due = scheduler->round.is_due || group_is_owners(group);
    }
}

static void put_to_sleep(Scheduler *scheduler, Group *group, int64_t now_ms)
{
    if (!group->asleep.data) {
        group->asleep.data = group;
        g_queue_push_tail_link(&scheduler->asleep, &group->asleep);
    }
    if (group_is_owners(group)) {
        group->promise = promise_make(scheduler->ledger, group->profile, now_ms);
        scheduler->promises_changed = true;
    }
    scheduler->preemption.is_due = scheduler->preemption.is_due || group_preempts(group);
}

static void wake_gainers(Scheduler *scheduler, bool owners_too)
{
    Ledger *ledger = scheduler->ledger;
    bool globally = ledger->gained_globally;
    bool by_load = ledger->load_changed;
    if (!globally && !by_load && bitmap_is_empty(ledger->gained)) {
        return;
    }
    LINEUP_EACH (group, &scheduler->lineup) {
        profile_renew_hope(group->profile, ledger->gained);
    }
    for (GList *link = scheduler->asleep.head, *next = NULL; link; link = next) {
        Group *group = link->data;
        next = link->next;
        if ((owners_too || !group_is_owners(group)) &&
            ((globally && group->draws_globally) || (by_load && group->profile->watches_load) ||
             bitmap_overlaps(ledger->gained, group->profile->hosts))) {
            rounds_wake(scheduler, group);
        }
    }
    ledger_forget_gains(ledger);
    scheduler->round.is_due = scheduler->round.is_due || owners_too;
}

static void renew_promises(Scheduler *scheduler)
{
    g_autoptr(GArray) promises = g_array_new(FALSE, FALSE, sizeof(Promise));
    for (const GList *link = scheduler->asleep.head; link; link = link->next) {
        const Group *group = link->data;
        if (group_is_owners(group)) {
            g_array_append_val(promises, group->promise);
        }
    }
    promises_enforce(scheduler->ledger, (Promise *)promises->data, promises->len);
    scheduler->promises_changed = false;
    wake_gainers(scheduler, false);
}

/* ---- Starting ---- */

static int64_t least_runtime_s(const Attempt *attempt, const Placement *placement)
{
    const Cluster *cluster = attempt->ledger->cluster;
    const Window *window = attempt->profile->window;
    int64_t runtime_s =
        window ? (window->reservation->spec.end_ms - attempt->now_ms) / 1000 : VALUE_INFINITY;
    runtime_s = attempt->runtime_s ? MIN(runtime_s, attempt->runtime_s) : runtime_s;
    WIRE_EACH (share, &placement->shares) {
        guint host = cluster_host_number(cluster, cluster_host(cluster, share->host));
        const Queue *queue = CLUSTER_FIND(&cluster->queues, placement_queue(placement, share));
        runtime_s =
            MIN(runtime_s, profile_runtime_s(attempt->profile, queue->instances[host].rules));
    }
    return runtime_s;
}

static bool try_to_start(Scheduler *scheduler, Ticket *ticket, Attempt attempt, Decision *decision)
{
    Group *group = ticket->group;
    if (!place_job(&attempt, &decision->placement) &&
        !place_shortened(&attempt, &decision->placement)) {
        return false;
    }
    int64_t now_ms = attempt.now_ms;
    int64_t runtime_s = least_runtime_s(&attempt, &decision->placement);
    decision->ticket = ticket;
    decision->terms = group->profile->terms;
    decision->terms.runtime_s = value_to_limit(runtime_s);
    decision->booking = ledger_book(scheduler->ledger, group->profile, &decision->placement,
                                    ledger_end_ms(now_ms, runtime_s));
    tenants_move_in(scheduler, decision->booking, ticket, &decision->placement,
                    (Tenancy){ticket->job, NULL, now_ms, now_ms}, now_ms);

    Round *round = &scheduler->round;
    round->is_due = pledges_drop(&scheduler->pledges, ticket) || round->is_due;
    round->has_moved = true;
    pledges_note_start(&scheduler->pledges, ticket, now_ms);
    lineup_serve(&scheduler->lineup, ticket, now_ms);
    rounds_wake(scheduler, group);
    return true;
}

/* ---- Preempting ---- */

static Step preempt(Scheduler *scheduler, int64_t now_ms, Decision *decision)
{
    bool kept_room = scheduler->preemption.keeps->len > 0;
    decision->victims = preemption_plan(&scheduler->preemption, &scheduler->lineup, now_ms);
    WIRE_EACH (victim, &decision->victims) {
        if (victim->booking->tenant->class->fate == FATE_SUSPEND) {
            tenants_pause(scheduler, victim->booking, now_ms);
        } else {
            scheduler_note_leaving(scheduler, victim->booking,
                                   ledger_end_ms(now_ms, victim_grace_s(victim)));
        }
    }
    scheduler->round.is_due =
        scheduler->round.is_due || (kept_room && scheduler->preemption.keeps->len == 0);
    return decision->victims.len > 0 ? STEP_PREEMPT : STEP_TRIED;
}

/* What is owed before a job that may not preempt is tried. */
static Step settle_preemption(Scheduler *scheduler, int64_t now_ms, Decision *decision)
{
    if (scheduler->preemption.is_due) {
        return preempt(scheduler, now_ms, decision);
    }
    if (scheduler->round.has_resumed) {
        return STEP_IDLE;
    }
    Booking *booking = preemption_find_resumable(&scheduler->preemption);
    if (!booking) {
        scheduler->round.has_resumed = true;
        return STEP_IDLE;
    }
    tenants_resume(scheduler, booking, now_ms);
    decision->booking = booking;
    return STEP_RESUME;
}

/* ---- Rounds ---- */

static bool has_room(const Scheduler *scheduler)
{
    return !bitmap_is_empty(scheduler->ledger->open) || g_hash_table_size(scheduler->windows) > 0;
}

static bool may_fit(const Group *group)
{
    return !group->asleep.data || group->held_back;
}

/* On a full cluster only those are tried who gain by failing. */
static bool is_worth_a_visit(const Scheduler *scheduler, const Group *group, bool any_room)
{
    return group->visited_round != scheduler->round.number &&
           (any_room || group_is_owners(group) || group_preempts(group) ||
            group->profile->needs.reserve);
}

static bool any_may_start(const Scheduler *scheduler)
{
    LINEUP_EACH (group, &scheduler->lineup) {
        if (may_fit(group)) {
            return has_room(scheduler);
        }
    }
    return false;
}

static void keep_round_going(Scheduler *scheduler, int64_t now_ms)
{
    Round *round = &scheduler->round;
    budgets_decay(&scheduler->budgets, now_ms);
    wake_gainers(scheduler, true);
    round->is_due = round->is_due || (round->due_ms != 0 && now_ms >= round->due_ms);
    if (!round->is_due && !round->has_moved && !lineup_is_being_ranked(&scheduler->lineup)) {
        return;
    }
    if (lineup_rank(&scheduler->lineup, now_ms) || round->is_due) {
        *round = (Round){round->number + 1};
        pledges_review_turns(&scheduler->pledges);
        if (any_may_start(scheduler)) {
            pledges_review_guards(&scheduler->pledges, &scheduler->lineup, now_ms);
        }
        round->due_ms = pledges_due_ms(&scheduler->pledges, now_ms);
    }
    round->has_moved = false;
    round->next = lineup_at(g_sequence_get_begin_iter(scheduler->lineup.groups));
}

static Group *next_group(Scheduler *scheduler)
{
    Round *round = &scheduler->round;
    bool any_room = round->next && has_room(scheduler);
    while (round->next && !is_worth_a_visit(scheduler, round->next, any_room)) {
        round->next = lineup_at(g_sequence_iter_next(round->next->place));
    }
    return round->next;
}

static Step visit(Scheduler *scheduler, Group *group, int64_t now_ms, Decision *decision)
{
    const Pledge *guard = pledges_next_due(&scheduler->pledges, &group->rank, now_ms);
    if (guard) {
        Attempt attempt =
            ticket_attempt(guard->ticket, &guard->claimant.rank, scheduler->ledger, now_ms);
        attempt.is_overdue = true;
        return try_to_start(scheduler, guard->ticket, attempt, decision) ? STEP_DECIDED
                                                                         : STEP_TRIED;
    }
    if (may_fit(group)) {
        const Claimant *obstacle = NULL;
        Attempt attempt =
            ticket_attempt(group->best->first, &group->rank, scheduler->ledger, now_ms);
        attempt.obstacle = &obstacle;
        attempt.remembers = true;
        if (try_to_start(scheduler, group->best->first, attempt, decision)) {
            return STEP_DECIDED;
        }
        put_to_sleep(scheduler, group, now_ms);
        group->held_back = obstacle != NULL;
    }
    group->visited_round = scheduler->round.number;
    pledges_offer_turn(&scheduler->pledges, group, now_ms);
    return STEP_TRIED;
}

Step scheduler_step(Scheduler *scheduler, int64_t now_ms, Decision *decision)
{
    keep_round_going(scheduler, now_ms);
    Group *group = next_group(scheduler);
    Step step =
        group && group_preempts(group) ? STEP_IDLE : settle_preemption(scheduler, now_ms, decision);
    if (step != STEP_IDLE) {
        return step;
    }
    /* Every owner has started or has its promise, so now the borrowers may try. */
    if (scheduler->promises_changed && !(group && group_is_owners(group))) {
        renew_promises(scheduler);
    }
    if (!group) {
        return lineup_is_being_ranked(&scheduler->lineup) ? STEP_TRIED : STEP_IDLE;
    }
    return visit(scheduler, group, now_ms, decision);
}

int64_t scheduler_due_ms(const Scheduler *scheduler)
{
    int64_t guard_ms = scheduler->round.due_ms;
    int64_t decay_ms = scheduler->asleep.length > 0 ? scheduler->budgets.due_ms : 0;
    return guard_ms == 0 || decay_ms == 0 ? MAX(guard_ms, decay_ms) : MIN(guard_ms, decay_ms);
}
