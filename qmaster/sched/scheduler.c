/* Makes a scheduler, and keeps its waiting jobs. rounds.c decides, and tenants.c keeps the runs. */
#include "qmaster/sched/parts.h"
#include "qmaster/sched/plan/wanted.h"
#include "qmaster/sched/why/diagnose.h"

Scheduler *scheduler_new(Cluster *cluster, Past *past, CountReady count_ready, void *data,
                         int64_t now_ms)
{
    Scheduler *scheduler = g_new(Scheduler, 1);
    Ledger *ledger = ledger_new(cluster);
    *scheduler = (Scheduler){
        .ledger = ledger,
        .windows = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)window_free),
        .past = past,
    };
    groups_init(&scheduler->groups, ledger, scheduler->windows);
    budgets_init(&scheduler->budgets, ledger, past, now_ms);
    lineup_init(&scheduler->lineup, shares_new(cluster, past, now_ms), count_ready, data);
    pledges_init(&scheduler->pledges, ledger);
    preemption_init(&scheduler->preemption, ledger);
    forecasts_init(&scheduler->forecasts, ledger, &scheduler->lineup, &scheduler->pledges);
    return scheduler;
}

static void give_back(G_GNUC_UNUSED void *id, void *window, void *ledger)
{
    ledger_give_back(ledger, window);
}

void scheduler_free(Scheduler *scheduler)
{
    if (!scheduler) {
        return;
    }
    forecasts_clear(&scheduler->forecasts);
    preemption_clear(&scheduler->preemption);
    pledges_clear(&scheduler->pledges);
    shares_free(scheduler->lineup.shares);
    lineup_clear(&scheduler->lineup);
    budgets_clear(&scheduler->budgets);
    groups_clear(&scheduler->groups);
    g_hash_table_foreach(scheduler->windows, give_back, scheduler->ledger);
    g_hash_table_unref(scheduler->windows);
    cluster_free(scheduler->ledger->cluster);
    ledger_free(scheduler->ledger);
    g_free(scheduler);
}

Ledger *scheduler_ledger(const Scheduler *scheduler)
{
    return scheduler->ledger;
}

ShareTree *scheduler_shares(Scheduler *scheduler, int64_t now_ms)
{
    shares_rank(scheduler->lineup.shares, now_ms);
    return scheduler->lineup.shares;
}

GList *scheduler_groups(const Scheduler *scheduler)
{
    return g_hash_table_get_values(scheduler->groups.by_key);
}

guint scheduler_count_runs(const Scheduler *scheduler)
{
    guint runs = scheduler->ledger->booking_count;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, scheduler->windows);
    for (const Window *window = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&window);) {
        runs -= window->booking != NULL;
    }
    return runs;
}

uint64_t scheduler_version(const Scheduler *scheduler)
{
    return scheduler->ledger->epoch + scheduler->lineup.version;
}

Bitmap *scheduler_want_hosts(Scheduler *scheduler, const Bitmap *coming, const Bitmap *off,
                             int64_t now_ms)
{
    return wanted_find(scheduler->ledger, &scheduler->lineup, coming, off, now_ms);
}

Forecasts *scheduler_forecasts(Scheduler *scheduler)
{
    return &scheduler->forecasts;
}

Group *scheduler_group(Scheduler *scheduler, const Needs *needs, const Requester *requester)
{
    return groups_get(&scheduler->groups, needs, requester);
}

bool scheduler_check_headcount(const Scheduler *scheduler, const Group *group, GError **error)
{
    return groups_check_headcount(&scheduler->groups, group, error);
}

void scheduler_enrol(Scheduler *scheduler, Ticket *ticket, const Needs *needs,
                     const Requester *requester)
{
    ticket->group = scheduler_group(scheduler, needs, requester);
    ticket->user = shares_find(scheduler->lineup.shares, requester->user, requester->project);
}

void scheduler_enrol_like(Ticket *ticket, const Ticket *model)
{
    ticket->group = group_ref(model->group);
    ticket->user = model->user;
}

void scheduler_withdraw(Scheduler *scheduler, Ticket *ticket)
{
    if (ticket->group) {
        scheduler_set_queued(scheduler, ticket, false);
        ticket_count_waiting(ticket, 0);
        g_clear_pointer(&ticket->group, group_unref);
    }
}

void scheduler_set_queued(Scheduler *scheduler, Ticket *ticket, bool queued)
{
    Group *group = ticket->group;
    Round *round = &scheduler->round;
    if (!queued && !ticket->place) {
        return;
    }
    if (group_preempts(group) && (group->asleep.data || scheduler->preemption.keeps->len > 0)) {
        scheduler->preemption.is_due = round->is_due = true;
    }
    if (queued && ticket->place) {
        lineup_recount(&scheduler->lineup, ticket);
    } else if (queued) {
        round->is_due = lineup_add(&scheduler->lineup, ticket) || round->is_due;
    } else {
        round->is_due = pledges_drop(&scheduler->pledges, ticket) || round->is_due ||
                        (group->held_back && ticket == ticket->lane->first);
        lineup_remove(&scheduler->lineup, ticket);
        round->has_moved = true;
        if (!group->best) {
            rounds_wake(scheduler, group);
            profile_forget_hope(group->profile);
        }
    }
}

bool scheduler_makes_room_for(const Scheduler *scheduler, const Group *group)
{
    return preemption_makes_room_for(&scheduler->preemption, group);
}

/* Each obstacle takes a look at every host that has a free slot. */
static uint64_t effort_to_explain(const Ledger *ledger, const Group *group)
{
    return (uint64_t)OUTLOOK_IDEAL * bitmap_count(group->profile->hosts, ledger->open) +
           ledger->cluster->hosts.len / 8;
}

const Explanation *scheduler_explain_roughly(Scheduler *scheduler, Group *group, int64_t now_ms)
{
    enum { FREE_EFFORT = 512, EFFORT_PER_MS = 1 };
    bool may_stand =
        group->why.reason && group->explained_effort > FREE_EFFORT &&
        (uint64_t)ABS(now_ms - group->explained_ms) * EFFORT_PER_MS < group->explained_effort;
    return may_stand && !group->excess.reason ? &group->why
                                              : scheduler_explain(scheduler, group, now_ms);
}

const Explanation *scheduler_explain(Scheduler *scheduler, Group *group, int64_t now_ms)
{
    const GError *problem = group_problem(group);
    if (problem && !group->why.reason) {
        bool barred = problem->code == ROTA_ERROR_NOT_ADMITTED;
        group->why =
            (Explanation){barred ? WAIT_NOT_ADMITTED : WAIT_IMPOSSIBLE, g_strdup(problem->message)};
    }
    uint64_t version = scheduler->ledger->epoch + scheduler->round.number;
    if (!problem && (!group->why.reason || group->explained_version != version)) {
        explanation_clear(&group->why);
        const Rank last = {group->profile->class, .job = UINT32_MAX};
        group->why = wanted_explain(scheduler->ledger,
                                    &(Attempt){scheduler->ledger, group->profile, OUTLOOK_NOW,
                                               now_ms, .rank = group->best ? &group->rank : &last});
        group->explained_version = version;
        group->explained_ms = now_ms;
        group->explained_effort = effort_to_explain(scheduler->ledger, group);
        if (scheduler_makes_room_for(scheduler, group)) {
            explanation_clear(&group->why);
            group->why = (Explanation){
                WAIT_RESOURCES, g_strdup("it waits for jobs that are being stopped to make room")};
        }
    }
    return group->excess.reason ? &group->excess : &group->why;
}

bool scheduler_is_behind(Scheduler *scheduler, const Ticket *ticket, int64_t now_ms)
{
    const Group *own = ticket->group;
    if (!ticket->place || own->best->first != ticket) {
        return ticket->place != NULL;
    }
    LINEUP_EACH (group, &scheduler->lineup) {
        if (group == own) {
            break;
        }
        if (bitmap_overlaps(group->profile->hosts, own->profile->hosts) &&
            scheduler_explain_roughly(scheduler, group, now_ms)->cause == WAIT_RESOURCES) {
            return true;
        }
    }
    return false;
}

void scheduler_diagnose(Scheduler *scheduler, const Ticket *ticket, int64_t now_ms,
                        Diagnosis *diagnosis)
{
    diagnose(&scheduler->pledges, &scheduler->lineup, ticket, now_ms, diagnosis);
}
