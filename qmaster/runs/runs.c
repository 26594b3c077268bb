#include "qmaster/runs/runs.h"

#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"
#include "common/usage.h"
#include "qmaster/figures/census.h"
#include "qmaster/figures/notices.h"
#include "qmaster/hosts/faults.h"
#include "qmaster/hosts/instances.h"
#include "qmaster/jobs/history.h"
#include "qmaster/jobs/view.h"
#include "qmaster/runs/launch.h"
#include "qmaster/runs/lease.h"

#include <signal.h>

static SpoolKey key_of(const Run *run)
{
    return (SpoolKey){run->record.id.job, run->record.id.attempt};
}

static void save(Qmaster *qmaster, const Run *run)
{
    spool_batch_put(journal_batch(qmaster->journal), TABLE_RUNS, key_of(run), WIRE(RunRecord),
                    &run->record);
}

Node *runs_node(const Qmaster *qmaster, const Run *run)
{
    return nodes_get(qmaster->nodes, run->record.placement.shares.val[0].host);
}

/* ---- Starting ---- */

void runs_enter(Qmaster *qmaster, Run *run)
{
    job_table_add_run(qmaster->jobs, run);
    if (run->record.yield.stop_ms != 0) {
        g_tree_insert(qmaster->warned, run, run);
    }
    Node *node = runs_node(qmaster, run);
    g_queue_push_tail_link(&node->runs, &run->on_node);
    lease_watch(qmaster, node, run);
    const ShareList *shares = &run->record.placement.shares;
    for (guint i = 1; i < shares->len; i++) {
        g_hash_table_insert(nodes_get(qmaster->nodes, shares->val[i].host)->guests, run,
                            &shares->val[i]);
    }
}

/* Its limit does not run while it has given way to another job. */
static int64_t allowed_runtime_s(const RunRecord *record)
{
    return record->terms.runtime_s == UNLIMITED || (record->suspenders & SUSPENDED_BY_PREEMPTION)
               ? VALUE_INFINITY
               : record->terms.runtime_s + (record->yield.paused_ms + 999) / 1000;
}

void runs_book(Qmaster *qmaster, Run *run, int64_t now_ms)
{
    const RunRecord *record = &run->record;
    Job *job = run->job;
    Ticket as_started = {0};
    if (run->spec != job->spec) {
        qmaster_enrol(qmaster, &as_started, run->spec->value, job_submitter(job), job->submit_ms);
    }
    const Tenancy tenancy = {record->id.job,
                             run,
                             record->start_ms,
                             MAX(record->start_ms, record->yield.turned_ms),
                             ledger_end_ms(record->start_ms, allowed_runtime_s(record)),
                             record->suspenders & SUSPENDED_BY_PREEMPTION};
    run->booking = scheduler_book(qmaster->scheduler, as_started.group ? &as_started : &job->ticket,
                                  &record->placement, tenancy, now_ms);
    scheduler_withdraw(qmaster->scheduler, &as_started);
    census_count(qmaster, run, 1, now_ms);
    if (record->stop || record->yield.stop_ms) {
        scheduler_note_leaving(qmaster->scheduler, run->booking,
                               record->stop ? VALUE_INFINITY : record->yield.stop_ms);
    }
}

void runs_retime(Qmaster *qmaster, Run *run)
{
    ledger_amend(scheduler_ledger(qmaster->scheduler), run->booking,
                 ledger_end_ms(run->record.start_ms, allowed_runtime_s(&run->record)),
                 run->booking->paused);
}

static void review_hosts(Qmaster *qmaster, const Placement *placement)
{
    for (guint i = 0; qmaster_cluster(qmaster)->states_follow_use && i < placement->shares.len;
         i++) {
        instances_refresh(qmaster, nodes_get(qmaster->nodes, placement->shares.val[i].host));
    }
}

static void launch(Qmaster *qmaster, Run *run, const StepRequest *step)
{
    run->record.spec = run->spec->serial;
    run->record.is_as_launched = !run->parent;
    runs_enter(qmaster, run);
    save(qmaster, run);
    launch_send(qmaster, runs_node(qmaster, run), run, step);
    job_table_touch(qmaster->jobs, run->job);
}

void runs_start(Qmaster *qmaster, Decision *decision, int64_t now_ms)
{
    Job *job = (Job *)decision->ticket;
    const JobSpec *spec = job_spec(job);
    Run *run = job_start_task(job);
    run->spec = part_ref(job->spec);
    run->booking = decision->booking;
    run->booking->tenant->run = run;

    RunRecord *record = &run->record;
    record->start_ms = now_ms;
    record->placement = decision->placement;
    uint32_t *last_job = &journal_counters(qmaster->journal)->last_job;
    if (spec->task_aliases && job_spec_is_array(spec) && *last_job < JOB_MAX_ID) {
        record->alias = ++*last_job;
    }
    const QueueRules *rules = launch_rules(qmaster_cluster(qmaster), &record->placement,
                                           record->placement.shares.val[0].host);
    wire_copy(WIRE(Terms), &decision->terms, &record->terms);
    record->terms.rerun =
        spec->rerun_as_queue_says ? rules->rerun && !spec->attachment : spec->rerun;
    record->terms.lease_s = record->terms.rerun ? lease_offer(qmaster, &record->placement) : 0;
    if (spec->finish_ms != 0) {
        record->terms.runtime_s = MIN(value_from_limit(record->terms.runtime_s),
                                      MAX((spec->finish_ms - now_ms) / 1000, 1));
    }
    if (rules->soft_runtime_s != UNLIMITED) {
        int64_t asked_s = record->terms.soft_runtime_s;
        record->terms.soft_runtime_s =
            asked_s ? MIN(asked_s, rules->soft_runtime_s) : rules->soft_runtime_s;
    }

    launch(qmaster, run, NULL);
    census_count(qmaster, run, 1, now_ms);
    notices_add_start(qmaster, run);
    scheduler_set_queued(qmaster->scheduler, &job->ticket, qmaster_can_start(qmaster, job));
    review_hosts(qmaster, &record->placement);
}

/* A step's time is up when its job's is, if not before. */
static int64_t runtime_for_step(const Run *step)
{
    const RunRecord *job = &step->parent->record;
    int64_t gone_s = (step->record.start_ms - job->start_ms) / 1000;
    int64_t allowed_s = allowed_runtime_s(job);
    int64_t left_s = allowed_s == VALUE_INFINITY ? VALUE_INFINITY : MAX(allowed_s - gone_s, 1);
    int64_t own_s = step->record.step_info->runtime_s;
    return value_to_limit(own_s > 0 ? MIN(own_s, left_s) : left_s);
}

static RunId start_part(Qmaster *qmaster, Run *parent, Share share, uint32_t tasks,
                        const StepRequest *request)
{
    Run *step = job_start_step(parent, &request->info);
    step->spec = part_ref(parent->spec);
    RunRecord *record = &step->record;
    const Placement *whole = &parent->record.placement;
    record->start_ms = MAX(units_now_ms(), parent->record.start_ms);
    wire_copy(WIRE(Placement), &(Placement){placement_queue(whole, &share), whole->pe, {1, &share}},
              &record->placement);
    wire_copy(WIRE(Terms), &parent->record.terms, &record->terms);
    memcpy(record->step_token, request->token, TOKEN_SIZE);
    record->step_tasks = tasks;
    record->terms.runtime_s = runtime_for_step(step);
    record->terms.soft_runtime_s = 0;
    launch(qmaster, step, request);
    return record->id;
}

void runs_start_step(Qmaster *qmaster, Run *parent, StepRequest *request, StepReceipt *receipt,
                     const GpuGrantList *gpus)
{
    receipt->step = ++parent->record.last_step;
    request->info.hosts = receipt->parts.len;
    request->info.tasks = 0;
    request->info.chose_gpus = gpus != NULL;
    WIRE_EACH (part, &receipt->parts) {
        request->info.tasks += part->tasks;
    }
    const Share *share = parent->record.placement.shares.val;
    WIRE_EACH (part, &receipt->parts) {
        while (share->host != part->host) {
            share++;
        }
        Share own = *share;
        own.slots = part->slots;
        own.gpus = gpus ? gpus[part - receipt->parts.val] : own.gpus;
        part->run = start_part(qmaster, parent, own, part->tasks, request);
    }
    if (parent->record.suspenders) {
        runs_steer(qmaster, parent);
    } else {
        save(qmaster, parent);
    }
}

static void note_room(Qmaster *qmaster, const Run *run)
{
    const Event event = runs_room_event(run);
    if (waits_exist(qmaster->waits, event)) {
        g_queue_push_tail(&qmaster->step_rooms, g_memdup2(&event, sizeof event));
    }
}

/* ---- Steering ---- */

static void send_goal(Qmaster *qmaster, const Run *run)
{
    const RunRecord *job = &(run->parent ? run->parent : run)->record;
    const RunGoal goal = {
        run->record.id, run->record.stop || job->stop || job->outcome, job->suspenders != 0,
        run->parent ? runtime_for_step(run) : value_to_limit(allowed_runtime_s(job)),
        job->stop == STOP_PREEMPTED};
    Connection *connection = runs_node(qmaster, run)->connection;
    if (connection && !run->record.outcome) {
        journal_call(qmaster->journal, connection, PROC_SET_GOAL, &goal);
    }
}

void runs_steer(Qmaster *qmaster, Run *run)
{
    run->record.is_as_launched = false;
    save(qmaster, run);
    send_goal(qmaster, run);
    for (const GList *link = run->steps.head; link; link = link->next) {
        send_goal(qmaster, link->data);
    }
}

bool runs_suspend(Qmaster *qmaster, Run *run, Suspender by, bool suspend)
{
    if (((run->record.suspenders & by) != 0) == suspend) {
        return false;
    }
    const int64_t now_ms = units_now_ms();
    census_count(qmaster, run, -1, now_ms);
    run->record.suspenders ^= by;
    census_count(qmaster, run, 1, now_ms);
    runs_steer(qmaster, run);
    notices_add_job(qmaster, NOTICE_CHANGED, run->job);
    return true;
}

void runs_stop(Qmaster *qmaster, Run *run, StopOrder order, const Owner *by)
{
    RunRecord *record = &run->record;
    record->stop = record->stop == STOP_CANCEL ? STOP_CANCEL : order;
    record->stopped_by_uid = by ? by->uid : 0;
    text_set(&record->stopped_by, by ? by->user : NULL);
    if (run->booking) {
        scheduler_note_leaving(qmaster->scheduler, run->booking, VALUE_INFINITY);
    }
    runs_steer(qmaster, run);
}

/* ---- Ending ---- */

static void record_end(Qmaster *qmaster, Run *run, const Outcome *outcome)
{
    RunDetails details;
    JobView view = view_of_run(run, &details);
    Ending ending = job_end_run(run, outcome);
    /* The host's clock may differ, and the history is in order of time. */
    int64_t now_ms = MAX(units_now_ms(), run->record.start_ms);
    ending.outcome.end_ms =
        CLAMP(outcome->end_ms ? outcome->end_ms : now_ms, run->record.start_ms, now_ms);
    usage_add(&ending.outcome.usage, &run->record.step_usage);
    view.state = TASK_ENDED;
    view.ending = &ending;
    waits_answer(qmaster->waits, qmaster->journal,
                 (Event){EVENT_RUN_END, view.job, run->record.id.attempt}, &ending.outcome);

    const PeOffer *pe = CLUSTER_FIND(&qmaster_cluster(qmaster)->pes, run->record.placement.pe);
    if (run->parent && pe && pe->pe.accounting_summary) {
        usage_add(&run->parent->record.step_usage, &outcome->usage);
        save(qmaster, run->parent);
    } else {
        history_add(qmaster->journal, run->job, &view);
    }
    if (!run->parent) {
        notices_add_end(qmaster, &view);
    }
    /* Someone sits before an attached job, so it is as impatient as it was at first. */
    const JobSpec *spec = job_spec(run->job);
    if (ending.waits_again && spec->attachment && spec->needs.immediate) {
        g_queue_push_tail(&qmaster->immediate, GUINT_TO_POINTER(view.job));
    }
    if (run->record.alias && !ending.waits_again) {
        TaskSpan only = {1, task_map_get(&run->job->tasks, run->record.id.task)};
        history_add_fate(qmaster->journal, run->record.alias, &(FateRecord){.spans = {1, &only}});
    }
}

static void finish(Qmaster *qmaster, Run *run, const Outcome *outcome)
{
    record_end(qmaster, run, outcome);
    note_room(qmaster, run->parent ? run->parent : run);
    spool_batch_delete(journal_batch(qmaster->journal), TABLE_RUNS, key_of(run));
    const ShareList *shares = &run->record.placement.shares;
    const int64_t now_us = g_get_monotonic_time();
    WIRE_EACH (share, shares) {
        Node *node = nodes_get(qmaster->nodes, share->host);
        node->needed_monotonic_us = now_us;
        if (share == shares->val) {
            g_queue_unlink(&node->runs, &run->on_node);
        } else {
            g_hash_table_remove(node->guests, run);
        }
    }
    job_table_remove_run(qmaster->jobs, run);
    g_tree_remove(qmaster->warned, run);
    if (run->booking) {
        bool ran_its_course = (outcome->cause == END_EXITED || outcome->cause == END_TIMEOUT) &&
                              run->record.yield.to == 0;
        const int64_t now_ms = units_now_ms();
        census_count(qmaster, run, -1, now_ms);
        scheduler_end(qmaster->scheduler, run->booking, ran_its_course, now_ms);
        review_hosts(qmaster, &run->record.placement);
    }
    job_table_touch(qmaster->jobs, run->job);
    parts_unref(qmaster->parts, qmaster->journal, run->spec);
    run_free(run);
}

void runs_end(Qmaster *qmaster, Run *run, const Outcome *outcome)
{
    if (run->record.outcome) {
        return;
    }
    faults_note_end(qmaster, runs_node(qmaster, run), &run->record, outcome);
    if (run->steps.length > 0) {
        run->record.outcome = g_new(Outcome, 1);
        wire_copy(WIRE(Outcome), outcome, run->record.outcome);
        runs_steer(qmaster, run);
        return;
    }
    Run *parent = run->parent;
    finish(qmaster, run, outcome);
    if (parent && parent->record.outcome && parent->steps.length == 0) {
        finish(qmaster, parent, parent->record.outcome);
    }
}

void runs_give_up(Qmaster *qmaster, Run *run)
{
    const Outcome forced = {
        .cause = END_CANCELLED, .signal = SIGKILL, .message = "a manager gave it up by force"};
    while (run->steps.length > 0) {
        finish(qmaster, run->steps.head->data, &forced);
    }
    finish(qmaster, run, run->record.outcome ? run->record.outcome : &forced);
}

/* Ending a step may end its job's run too, but that comes before it on the node. */
void runs_lose_host(Qmaster *qmaster, Node *node, const char *how)
{
    g_autoptr(GList) guests = g_hash_table_get_keys(node->guests);
    for (const GList *link = guests; link; link = link->next) {
        runs_stop(qmaster, link->data, STOP_AS_LOST, NULL);
    }
    for (GList *link = node->runs.head, *next = NULL; link; link = next) {
        next = link->next;
        runs_end(qmaster, link->data, &(Outcome){.cause = END_LOST, .message = (char *)how});
    }
}

/* ---- After a broken connection ---- */

static void recover_unknown_run(Qmaster *qmaster, Run *run, bool may_have_forgotten)
{
    if (may_have_forgotten) {
        g_warning("job %u.%u was lost with its host", run->record.id.job, run->record.id.task);
        runs_end(qmaster, run,
                 &(Outcome){.cause = END_LOST, .message = "its host restarted while it ran"});
    } else if (run->parent) {
        runs_end(qmaster, run,
                 &(Outcome){.cause = END_LOST, .message = "the step never reached its host"});
    } else if (run->record.stop != STOP_NONE) {
        runs_end(qmaster, run, &(Outcome){.cause = END_CANCELLED, .signal = SIGKILL});
    } else {
        launch_send(qmaster, runs_node(qmaster, run), run, NULL);
        send_goal(qmaster, run);
    }
}

void runs_reconcile(Qmaster *qmaster, Node *node, const Registration *registration)
{
    uint32_t *last_job = &journal_counters(qmaster->journal)->last_job;
    g_autoptr(GHashTable) held = g_hash_table_new(NULL, NULL);
    WIRE_EACH (id, &registration->runs) {
        Run *run = job_table_find_run(qmaster->jobs, *id);
        if (run && runs_node(qmaster, run) == node) {
            g_hash_table_add(held, run);
            if (!run->record.is_as_launched) {
                send_goal(qmaster, run);
            }
            note_room(qmaster, run);
        } else {
            journal_call(qmaster->journal, node->connection, PROC_SET_GOAL,
                         &(RunGoal){.run = *id, .stop = true});
            /* It may be from before this spool, and no new job may be taken for it. */
            *last_job = MAX(*last_job, MIN(id->job, JOB_MAX_ID));
        }
    }

    GHashTableIter guests;
    g_hash_table_iter_init(&guests, node->guests);
    for (void *run = NULL; g_hash_table_iter_next(&guests, &run, NULL);) {
        note_room(qmaster, run);
    }

    /* Ending a step may end its job's run too, but that comes before it on the node. */
    bool may_have_forgotten = g_strcmp0(node->record.incarnation, registration->incarnation) != 0;
    for (GList *link = node->runs.head, *next = NULL; link; link = next) {
        next = link->next;
        Run *run = link->data;
        if (!g_hash_table_contains(held, run) && !run->record.outcome) {
            recover_unknown_run(qmaster, run, may_have_forgotten);
        }
    }
}
