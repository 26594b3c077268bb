#include "simulator/replay.h"

#include "common/job_spec.h"
#include "common/text.h"

typedef struct {
    Ticket ticket; /* first, so that a ticket leads to its job. Its number counts from 1 */
    Booking *booking;
    Placement placement;
    int64_t limit_ms; /* or VALUE_INFINITY */
    int64_t since_ms; /* it has run since then, */
    int64_t end_ms;   /* and will until then; 0 while it waits or is suspended */
    bool is_victim;
} Live;

typedef struct {
    Scheduler *scheduler;
    Workload *workload;
    Watcher watch;
    void *data;

    Replayed schedule;
    Live **lives; /* by job */
    GTree *ends;  /* the Lives that run, by their end */
    Sample now;
} Replay;

static guint index_of(const Live *live)
{
    return live->ticket.job - 1;
}

static int by_end(const void *left, const void *right)
{
    const Live *one = left;
    const Live *other = right;
    return one->end_ms != other->end_ms
               ? (one->end_ms > other->end_ms) - (one->end_ms < other->end_ms)
               : (one->ticket.job > other->ticket.job) - (one->ticket.job < other->ticket.job);
}

static uint64_t one_task(G_GNUC_UNUSED const Ticket *ticket, G_GNUC_UNUSED void *data)
{
    return 1;
}

static void tell(const Replay *replay, Happened what, guint job, const Placement *placement)
{
    replay->watch(&(Happening){what, replay->now.time_ms, job, placement, replay->scheduler,
                               (const Ticket *const *)replay->lives},
                  replay->data);
}

static void set_queued(Replay *replay, Live *live, bool queued)
{
    replay->now.waiting_jobs += queued - (live->ticket.place != NULL);
    scheduler_set_queued(replay->scheduler, &live->ticket, queued);
}

static void forget(Replay *replay, Live *live)
{
    set_queued(replay, live, false);
    scheduler_withdraw(replay->scheduler, &live->ticket);
    g_free(g_steal_pointer(&replay->lives[index_of(live)]));
}

static void give_up(Replay *replay, Live *live)
{
    if (!replay->schedule.first_refusal) {
        replay->schedule.first_refusal = g_strdup(
            scheduler_explain(replay->scheduler, live->ticket.group, replay->now.time_ms)->reason);
    }
    replay->schedule.results[index_of(live)].start_ms = 0;
    forget(replay, live);
}

static void submit(Replay *replay, guint index)
{
    const Work *work = &replay->workload->jobs.val[index];
    const Cluster *cluster = scheduler_ledger(replay->scheduler)->cluster;
    const User *user = CLUSTER_FIND(&cluster->users, work->user);
    const char *project = CLUSTER_FIND(&cluster->projects, work->account)
                              ? work->account
                              : text_or(work->project, user ? user->default_project : NULL);
    Live *live = replay->lives[index] = g_new(Live, 1);
    *live = (Live){{index + 1, work->priority, .since_ms = work->submit_ms}};
    scheduler_enrol(replay->scheduler, &live->ticket, work->needs,
                    &(Requester){work->user, work->groups, project});
    const Group *group = live->ticket.group;
    replay->schedule.results[index].class_name =
        workload_string(replay->workload, group_profile(group)->terms.class_name);
    if (group_problem(group) || group_excess(group)->reason) {
        give_up(replay, live);
    } else {
        set_queued(replay, live, true);
    }
}

/* ---- Running ---- */

static int64_t length_ms(const Replay *replay, const Live *live)
{
    return MIN(replay->workload->jobs.val[index_of(live)].length_ms, live->limit_ms);
}

static void go_on(Replay *replay, Live *live, Happened what)
{
    live->since_ms = replay->now.time_ms;
    live->end_ms =
        live->since_ms + length_ms(replay, live) - replay->schedule.results[index_of(live)].ran_ms;
    g_tree_insert(replay->ends, live, live);
    replay->now.busy_slots += placement_slots(&live->placement);
    tell(replay, what, index_of(live), &live->placement);
}

static void halt(Replay *replay, Live *live, Happened what)
{
    int64_t ran_ms = replay->now.time_ms - live->since_ms;
    uint32_t slots = placement_slots(&live->placement);
    g_tree_remove(replay->ends, live);
    live->end_ms = 0;
    replay->schedule.results[index_of(live)].ran_ms += ran_ms;
    replay->schedule.slot_s[index_of(live)] += (double)ran_ms / 1000 * slots;
    replay->now.busy_slots -= slots;
    tell(replay, what, index_of(live), &live->placement);
}

static void start(Replay *replay, const Decision *decision)
{
    Live *live = (Live *)decision->ticket;
    Result *result = &replay->schedule.results[index_of(live)];
    live->booking = decision->booking;
    live->booking->tenant->run = live;
    live->placement = decision->placement;
    live->limit_ms = ledger_end_ms(0, value_from_limit(decision->terms.runtime_s));
    live->is_victim = false;
    result->start_ms = replay->now.time_ms;
    result->ran_ms = 0;
    result->limit_s = decision->terms.runtime_s;
    set_queued(replay, live, false);
    go_on(replay, live, HAPPENED_START);
}

static void finish(Replay *replay, Live *live)
{
    bool runs_again = live->is_victim && live->booking->tenant->class->fate == FATE_REQUEUE &&
                      replay->workload->jobs.val[index_of(live)].reruns;
    halt(replay, live, HAPPENED_END);
    replay->schedule.results[index_of(live)].end_ms = replay->now.time_ms;
    scheduler_end(replay->scheduler, live->booking, !live->is_victim, replay->now.time_ms);
    wire_clear(WIRE(Placement), &live->placement);
    if (runs_again) {
        set_queued(replay, live, true);
    } else {
        forget(replay, live);
    }
}

/* A victim takes all of its grace. */
static void give_way(Replay *replay, const Victim *victim)
{
    Live *live = victim->booking->tenant->run;
    int64_t stop_ms = ledger_end_ms(replay->now.time_ms, victim_grace_s(victim));
    if (victim->booking->paused) {
        halt(replay, live, HAPPENED_PAUSE);
    } else if (stop_ms < live->end_ms) {
        g_tree_remove(replay->ends, live);
        live->end_ms = stop_ms;
        live->is_victim = true;
        g_tree_insert(replay->ends, live, live);
    }
    replay->schedule.results[index_of(live)].preemptions +=
        live->is_victim || victim->booking->paused;
}

static void resume(Replay *replay, Live *live)
{
    int64_t ran_ms = replay->schedule.results[index_of(live)].ran_ms;
    int64_t end_ms = live->limit_ms == VALUE_INFINITY
                         ? VALUE_INFINITY
                         : replay->now.time_ms + live->limit_ms - ran_ms;
    ledger_amend(scheduler_ledger(replay->scheduler), live->booking, end_ms, false);
    go_on(replay, live, HAPPENED_RESUME);
}

static void decide(Replay *replay)
{
    for (Step step = STEP_TRIED; step != STEP_IDLE;) {
        Decision decision = {0};
        step = scheduler_step(replay->scheduler, replay->now.time_ms, &decision);
        if (step == STEP_DECIDED) {
            start(replay, &decision);
        } else if (step == STEP_RESUME) {
            resume(replay, decision.booking->tenant->run);
        }
        WIRE_EACH (victim, &decision.victims) {
            give_way(replay, victim);
        }
        g_free(decision.victims.val);
    }
}

static Live *first_to_end(const Replay *replay)
{
    GTreeNode *node = g_tree_node_first(replay->ends);
    return node ? g_tree_node_key(node) : NULL;
}

/* Returns VALUE_INFINITY once nothing more will happen. */
static int64_t next_time_ms(const Replay *replay, guint next_job)
{
    enum { MOST_IDLE_DAYS = 366, DAY_MS = 86400000 };
    const Workload *workload = replay->workload;
    const Live *live = first_to_end(replay);
    int64_t next_ms = MIN(live ? live->end_ms : VALUE_INFINITY,
                          next_job < workload->jobs.len ? workload->jobs.val[next_job].submit_ms
                                                        : VALUE_INFINITY);
    int64_t due_ms = scheduler_due_ms(replay->scheduler);
    int64_t idle_ms =
        due_ms - replay->schedule.samples.val[replay->schedule.samples.len - 1].time_ms;
    bool is_in_vain = next_ms == VALUE_INFINITY && idle_ms > (int64_t)MOST_IDLE_DAYS * DAY_MS;
    return due_ms > replay->now.time_ms && !is_in_vain ? MIN(next_ms, due_ms) : next_ms;
}

static void take_sample(Replay *replay)
{
    Replayed *schedule = &replay->schedule;
    const Sample *last =
        schedule->samples.len ? &schedule->samples.val[schedule->samples.len - 1] : NULL;
    if (!last || last->busy_slots != replay->now.busy_slots ||
        last->waiting_jobs != replay->now.waiting_jobs) {
        *WIRE_PUSH(&schedule->samples) = replay->now;
    }
}

static void run(Replay *replay)
{
    const Workload *workload = replay->workload;
    for (guint next_job = 0;;) {
        for (Live *live = NULL;
             (live = first_to_end(replay)) && live->end_ms <= replay->now.time_ms;) {
            finish(replay, live);
        }
        while (next_job < workload->jobs.len &&
               workload->jobs.val[next_job].submit_ms <= replay->now.time_ms) {
            submit(replay, next_job++);
        }
        decide(replay);
        take_sample(replay);
        int64_t next_ms = next_time_ms(replay, next_job);
        if (next_ms > replay->now.time_ms) {
            tell(replay, HAPPENED_REST, next_job, NULL);
        }
        if (next_ms == VALUE_INFINITY) {
            return;
        }
        replay->now.time_ms = next_ms;
    }
}

Replayed replay(Cluster *cluster, Workload *workload, Watcher watch, void *data)
{
    guint count = workload->jobs.len;
    int64_t start_ms = count > 0 ? workload->jobs.val[0].submit_ms : 1;
    Past *past = past_new();
    g_autofree Live **lives = g_new0(Live *, count);
    g_autoptr(GTree) ends = g_tree_new(by_end);
    Replay replay = {
        scheduler_new(cluster, past, one_task, NULL, start_ms),
        workload,
        watch,
        data,
        {g_new0(Result, count), g_new0(double, count), .slots = cluster->policy.all_slots},
        lives,
        ends,
        {start_ms}};
    for (guint host = 0; host < cluster->hosts.len; host++) {
        ledger_set_available(scheduler_ledger(replay.scheduler), host, true);
    }
    run(&replay);
    for (guint i = 0; i < count; i++) {
        if (lives[i]) {
            give_up(&replay, lives[i]);
        }
    }
    scheduler_free(replay.scheduler);
    past_free(past);
    return replay.schedule;
}

void schedule_clear(Replayed *schedule)
{
    g_free(schedule->results);
    g_free(schedule->slot_s);
    g_free(schedule->samples.val);
    g_free(schedule->first_refusal);
}
