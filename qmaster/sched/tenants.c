/* The scheduler's account of runs: whose they are, and what they cost. */
#include "common/job_spec.h"
#include "qmaster/sched/order/score.h"
#include "qmaster/sched/parts.h"

static void count(Scheduler *scheduler, const Tenant *tenant, int sign, int64_t now_ms)
{
    shares_count(scheduler->lineup.shares, tenant->user, tenant->billed, tenant->slots, sign,
                 now_ms);
    scheduler->lineup.changes++;
}

static void add_to_past(Scheduler *scheduler, const Tenant *tenant, int64_t now_ms)
{
    past_add(scheduler->past, tenant->record, tenant->billed, tenant->slots, now_ms,
             scheduler->ledger->cluster->policy.half_life_s);
    budgets_spend(&scheduler->budgets, tenant->record, tenant->slots, now_ms);
}

static void keep_slots(Scheduler *scheduler, Booking *booking)
{
    Tenant *tenant = booking->tenant;
    tenant->paused.data = booking;
    g_queue_push_tail_link(&scheduler->preemption.paused, &tenant->paused);
    ledger_amend(scheduler->ledger, booking, VALUE_INFINITY, true);
    tenant->kept = (Claimant){CLAIM_KEPT, 0, VALUE_INFINITY, {tenant->class}};
    ledger_claim(scheduler->ledger, &tenant->kept, booking, LIFT_SLOTS);
}

static void leave_queue(GQueue *queue, GList *link)
{
    if (link->data) {
        g_queue_unlink(queue, link);
        link->data = NULL;
    }
}

void tenants_move_in(Scheduler *scheduler, Booking *booking, const Ticket *ticket,
                     const Placement *placement, Tenancy tenancy, int64_t now_ms)
{
    const Profile *profile = ticket->group->profile;
    Tenant *tenant = booking->tenant = g_new(Tenant, 1);
    *tenant = (Tenant){
        .job = tenancy.job,
        .run = tenancy.run,
        .class = profile->class,
        .shape = ticket->group->shape,
        .start_ms = tenancy.start_ms,
        .user = ticket->user,
        .record = past_record(scheduler->past, ticket->user->user, profile->applicant.project,
                              profile->terms.class_name),
        .billed = {0, score_billing(scheduler->ledger->cluster, profile, placement),
                   tenancy.billed_from_ms},
        .slots = {0, placement_slots(placement), tenancy.billed_from_ms},
    };
    if (tenancy.paused) {
        keep_slots(scheduler, booking);
    } else {
        count(scheduler, tenant, 1, now_ms);
    }
}

void tenants_pause(Scheduler *scheduler, Booking *booking, int64_t now_ms)
{
    count(scheduler, booking->tenant, -1, now_ms);
    add_to_past(scheduler, booking->tenant, now_ms);
    keep_slots(scheduler, booking);
}

void tenants_resume(Scheduler *scheduler, Booking *booking, int64_t now_ms)
{
    Tenant *tenant = booking->tenant;
    leave_queue(&scheduler->preemption.paused, &tenant->paused);
    ledger_unclaim(scheduler->ledger, &tenant->kept);
    ledger_amend(scheduler->ledger, booking, VALUE_INFINITY, false);
    tenant->billed.as_of_ms = tenant->slots.as_of_ms = now_ms;
    count(scheduler, tenant, 1, now_ms);
}

Booking *scheduler_book(Scheduler *scheduler, const Ticket *ticket, const Placement *placement,
                        Tenancy tenancy, int64_t now_ms)
{
    Booking *booking =
        ledger_book(scheduler->ledger, ticket->group->profile, placement, tenancy.end_ms);
    tenants_move_in(scheduler, booking, ticket, placement, tenancy, now_ms);
    return booking;
}

void scheduler_unbook(Scheduler *scheduler, Booking *booking, int64_t now_ms)
{
    Preemption *preemption = &scheduler->preemption;
    g_autofree Tenant *tenant = booking->tenant;
    if (!booking->paused) {
        count(scheduler, tenant, -1, now_ms);
    }
    leave_queue(&preemption->leaving, &tenant->leaving);
    leave_queue(&preemption->paused, &tenant->paused);
    ledger_unclaim(scheduler->ledger, &tenant->kept);
    ledger_release(scheduler->ledger, booking);
}

void scheduler_end(Scheduler *scheduler, Booking *booking, bool ran_its_course, int64_t now_ms)
{
    const Tenant *tenant = booking->tenant;
    if (!booking->paused) {
        add_to_past(scheduler, tenant, now_ms);
    }
    if (ran_its_course) {
        habits_learn(tenant->user->habits, tenant->shape,
                     (double)(now_ms - tenant->start_ms) / 1000);
    }
    scheduler_unbook(scheduler, booking, now_ms);
}

void scheduler_note_leaving(Scheduler *scheduler, Booking *booking, int64_t stop_ms)
{
    Tenant *tenant = booking->tenant;
    if (!tenant->leaving.data) {
        tenant->leaving.data = booking;
        g_queue_push_tail_link(&scheduler->preemption.leaving, &tenant->leaving);
    }
    ledger_amend(scheduler->ledger, booking, MIN(booking->end_ms, stop_ms), booking->paused);
}
