#include "qmaster/runs.h"

#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/history.h"
#include "qmaster/view.h"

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

void runs_enter(Qmaster *qmaster, Run *run)
{
    job_table_add_run(qmaster->jobs, run);
    g_queue_push_tail_link(&runs_node(qmaster, run)->runs, &run->on_node);
}

void runs_book(Qmaster *qmaster, Run *run)
{
    const RunRecord *record = &run->record;
    const Submitter *submitter = job_submitter(run->job);
    const JobSpec *spec = run->spec->value;
    g_autoptr(Group) group = scheduler_group(qmaster->scheduler, &spec->needs,
                                             submitter->owner.user, &submitter->groups);
    run->booking = ledger_book(
        scheduler_ledger(qmaster->scheduler), &group_profile(group)->demands, &record->placement,
        ledger_end_ms(record->start_ms, value_from_limit(record->terms.runtime_s)));
}

static void send_start(Qmaster *qmaster, const Run *run)
{
    const Job *job = run->job;
    const RunRecord *record = &run->record;
    const Cluster *cluster = qmaster_cluster(qmaster);
    const Queue *queue = cluster_queue(cluster, record->placement.queue);
    const Launch launch = {
        .run = record->id,
        .alias = record->alias,
        .restarts = run_restarts(run),
        .owner = job_submitter(job)->owner,
        .submit_host = job_submitter(job)->host,
        .submit_ms = job->submit_ms,
        .spec = *(const JobSpec *)run->spec->value,
        .payload = {*(const Script *)job->script->value,
                    *(const Environment *)job->environment->value},
        .terms = record->terms,
        .placement = record->placement,
        .queue_shell = (char *)queue->shell,
        .scratch_root = (char *)queue->tmpdir,
        .mailer = (char *)cluster->settings.mailer,
    };
    journal_call(qmaster->journal, runs_node(qmaster, run)->connection, PROC_START, &launch);
}

static void send_goal(Qmaster *qmaster, const Run *run)
{
    const RunRecord *record = &run->record;
    const RunGoal goal = {record->id, record->stop != STOP_NONE, record->suspended,
                          record->terms.runtime_s};
    Connection *connection = runs_node(qmaster, run)->connection;
    if (connection) {
        journal_call(qmaster->journal, connection, PROC_SET_GOAL, &goal);
    }
}

void runs_start(Qmaster *qmaster, Decision *decision, int64_t now_ms)
{
    Job *job = (Job *)decision->ticket;
    Run *run = job_start_task(job);
    run->spec = part_ref(job->spec);
    run->booking = decision->booking;

    RunRecord *record = &run->record;
    record->spec = job->spec->serial;
    record->start_ms = now_ms;
    uint32_t *last_job = &journal_counters(qmaster->journal)->last_job;
    if (job_spec(job)->task_aliases && job_spec_is_array(job_spec(job)) && *last_job < JOB_MAX_ID) {
        record->alias = ++*last_job;
    }
    wire_copy(WIRE(Terms), &decision->terms, &record->terms);
    wire_copy(WIRE(Placement), &decision->placement, &record->placement);
    g_free(decision->placement.shares.val);

    runs_enter(qmaster, run);
    save(qmaster, run);
    send_start(qmaster, run);
    job_table_touch(qmaster->jobs, job);
    scheduler_set_queued(qmaster->scheduler, &job->ticket, job_can_start(job));
}

void runs_steer(Qmaster *qmaster, Run *run)
{
    save(qmaster, run);
    send_goal(qmaster, run);
}

static void record_end(Qmaster *qmaster, Run *run, const Outcome *outcome)
{
    RunDetails details;
    JobView view = view_of_run(run, &details);
    Ending ending = job_end_run(run, outcome);
    /* The host's clock may differ, and the history is in order of time. */
    int64_t now_ms = MAX(units_now_ms(), run->record.start_ms);
    ending.outcome.end_ms =
        CLAMP(outcome->end_ms ? outcome->end_ms : now_ms, run->record.start_ms, now_ms);
    view.state = TASK_ENDED;
    view.ending = &ending;
    history_add(qmaster->journal, run->job, &view);

    if (run->record.alias && !ending.waits_again) {
        TaskSpan only = {1, task_map_get(&run->job->tasks, run->record.id.task)};
        history_add_fate(qmaster->journal, run->record.alias, &(FateRecord){.spans = {1, &only}});
    }
}

void runs_end(Qmaster *qmaster, Run *run, const Outcome *outcome)
{
    Node *node = runs_node(qmaster, run);
    Ledger *ledger = scheduler_ledger(qmaster->scheduler);
    if (outcome->cause == END_HOST_FAULT && !node->record.drain) {
        node_drain(node, qmaster->journal, ledger,
                   text_or(outcome->message, "a job could not start"), "rota");
    }
    record_end(qmaster, run, outcome);
    spool_batch_delete(journal_batch(qmaster->journal), TABLE_RUNS, key_of(run));
    ledger_release(ledger, run->booking);
    g_queue_unlink(&node->runs, &run->on_node);
    job_table_remove_run(qmaster->jobs, run);
    job_table_touch(qmaster->jobs, run->job);
    parts_unref(qmaster->parts, qmaster->journal, run->spec);
    run_free(run);
}

static void recover_unknown_run(Qmaster *qmaster, Run *run, bool may_have_forgotten)
{
    if (may_have_forgotten) {
        g_warning("job %u.%u was lost with its host", run->record.id.job, run->record.id.task);
        runs_end(qmaster, run,
                 &(Outcome){.cause = END_LOST, .message = "its host restarted while it ran"});
    } else if (run->record.stop != STOP_NONE) {
        runs_end(qmaster, run, &(Outcome){.cause = END_CANCELLED});
    } else {
        send_start(qmaster, run);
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
            send_goal(qmaster, run);
        } else {
            journal_call(qmaster->journal, node->connection, PROC_SET_GOAL,
                         &(RunGoal){.run = *id, .stop = true});
            /* It may be from before this spool, and no new job may be taken for it. */
            *last_job = MAX(*last_job, MIN(id->job, JOB_MAX_ID));
        }
    }

    bool may_have_forgotten = g_strcmp0(node->record.incarnation, registration->incarnation) != 0;
    for (GList *link = node->runs.head, *next = NULL; link; link = next) {
        next = link->next;
        if (!g_hash_table_contains(held, link->data)) {
            recover_unknown_run(qmaster, link->data, may_have_forgotten);
        }
    }
}
