#include "qmaster/jobs/settle.h"

#include "common/units.h"
#include "qmaster/figures/notices.h"
#include "qmaster/jobs/history.h"
#include "qmaster/jobs/links.h"
#include "qmaster/jobs/timetables.h"
#include "qmaster/jobs/view.h"

static int by_time(const Job *one, int64_t one_ms, const Job *other, int64_t other_ms)
{
    if (one_ms != other_ms) {
        return one_ms < other_ms ? -1 : 1;
    }
    return (job_id(one) > job_id(other)) - (job_id(one) < job_id(other));
}

static int by_begin_time(const void *one, const void *other)
{
    return by_time(one, job_spec(one)->begin_ms, other, job_spec(other)->begin_ms);
}

/* From then on a task that starts could not have the run time that the job needs. */
static int64_t expiry_ms(const Job *job)
{
    const JobSpec *spec = job_spec(job);
    int64_t least_s =
        spec->needs.least_runtime_s ? spec->needs.least_runtime_s : spec->needs.runtime_s;
    return MAX(spec->finish_ms - MAX(least_s, 1) * 1000, 1);
}

static int by_expiry(const void *one, const void *other)
{
    return by_time(one, expiry_ms(one), other, expiry_ms(other));
}

GTree *settle_deferred_new(void)
{
    return g_tree_new(by_begin_time);
}

GTree *settle_expiring_new(void)
{
    return g_tree_new(by_expiry);
}

static Job *first_expiring(const Qmaster *qmaster)
{
    GTreeNode *node = g_tree_node_first(qmaster->expiring);
    return node ? g_tree_node_key(node) : NULL;
}

int64_t settle_next_expiry_ms(const Qmaster *qmaster)
{
    const Job *job = first_expiring(qmaster);
    return job ? expiry_ms(job) : 0;
}

static Job *first_deferred(const Qmaster *qmaster)
{
    GTreeNode *node = g_tree_node_first(qmaster->deferred);
    return node ? g_tree_node_key(node) : NULL;
}

int64_t settle_next_begin_ms(const Qmaster *qmaster)
{
    const Job *job = first_deferred(qmaster);
    return job ? job_spec(job)->begin_ms : 0;
}

static void update_ticket(Qmaster *qmaster, Job *job, int64_t now_ms)
{
    bool early = job_spec(job)->begin_ms > now_ms;
    if (early) {
        g_tree_insert(qmaster->deferred, job, job);
    }
    if (job_spec(job)->finish_ms != 0 && task_map_count(&job->tasks, PHASE_WAITING) > 0) {
        g_tree_insert(qmaster->expiring, job, job);
    }
    scheduler_set_queued(qmaster->scheduler, &job->ticket,
                         !early && qmaster_can_start(qmaster, job));
    ticket_count_waiting(&job->ticket, task_map_count(&job->tasks, PHASE_WAITING));
}

void settle_enrol(Qmaster *qmaster, Job *job, const Job *model, int64_t now_ms)
{
    const JobSpec *spec = job_spec(job);
    if (model && model->spec == job->spec && model->submitter == job->submitter) {
        job->ticket = qmaster_ticket(job_id(job), spec, job->submit_ms);
        scheduler_enrol_like(&job->ticket, &model->ticket);
    } else {
        qmaster_enrol(qmaster, &job->ticket, spec, job_submitter(job), job->submit_ms);
    }
    if (spec->needs.immediate && job->attempts == 0) {
        g_queue_push_tail(&qmaster->immediate, GUINT_TO_POINTER(job_id(job)));
    }
    update_ticket(qmaster, job, now_ms);
}

Job *settle_add_job(Qmaster *qmaster, const Newcomer *newcomer)
{
    Parts *parts = qmaster->parts;
    Journal *journal = qmaster->journal;
    const JobSpec *spec = newcomer->spec;
    Job *job = g_new(Job, 1);
    *job = (Job){
        .ticket.job = ++journal_counters(journal)->last_job,
        .revision = 1,
        .submit_ms = units_now_ms(),
        .spec = parts_add(parts, journal, PART_SPEC, spec),
        .submitter = parts_add(parts, journal, PART_SUBMITTER, newcomer->submitter),
        .script = parts_add(parts, journal, PART_SCRIPT, &newcomer->payload->script),
        .environment = parts_add(parts, journal, PART_ENVIRONMENT, &newcomer->payload->environment),
    };
    task_map_init(&job->tasks, &spec->tasks, spec->hold ? HOLD_USER : 0);
    job_table_add(qmaster->jobs, job);
    links_attach(qmaster->jobs, job, newcomer->links, newcomer->fates);
    settle_enrol(qmaster, job, NULL, job->submit_ms);
    job_table_touch(qmaster->jobs, job);
    notices_add_job(qmaster, NOTICE_SUBMITTED, job);
    return job;
}

void settle_withdraw(Qmaster *qmaster, Job *job)
{
    g_tree_remove(qmaster->deferred, job);
    g_tree_remove(qmaster->expiring, job);
    scheduler_withdraw(qmaster->scheduler, &job->ticket);
}

void settle_cancel_waiting(Qmaster *qmaster, Job *job, const RangeList *wanted, TaskFilter filter,
                           Canceller canceller, RangeList *cancelled)
{
    const Owner *by = canceller.by;
    job_cancel_waiting(job, wanted, filter, cancelled);
    Ending ending = {
        .outcome = {.cause = canceller.too_late ? END_TOO_LATE : END_CANCELLED,
                    .message = (char *)canceller.reason,
                    .end_ms = units_now_ms()},
        .cancelled_by = by ? by->user : NULL,
        .cancelled_by_uid = by ? by->uid : 0,
    };
    JobView view = view_of_job(job, ending.outcome.end_ms);
    view.state = TASK_ENDED;
    view.ending = &ending;
    for (guint done = 0; done < cancelled->len; done += view.tasks.len) {
        view.tasks = (RangeList){MIN(cancelled->len - done, MAX_LIST), cancelled->val + done};
        history_add(qmaster->journal, job, &view);
        notices_add_end(qmaster, &view);
        job_table_touch(qmaster->jobs, job);
    }
}

void settle_drop_immediate(Qmaster *qmaster, int64_t now_ms)
{
    while (!g_queue_is_empty(&qmaster->immediate)) {
        Job *job =
            job_table_find(qmaster->jobs, GPOINTER_TO_UINT(g_queue_pop_head(&qmaster->immediate)));
        if (!job || (job_spec(job)->attachment ? job->runs.length : job->attempts) > 0 ||
            scheduler_makes_room_for(qmaster->scheduler, job->ticket.group)) {
            continue;
        }
        const char *reason = "it is on hold, or waits for a time or another job";
        if (job->ticket.place) {
            reason = scheduler_explain(qmaster->scheduler, job->ticket.group, now_ms)->reason;
        }
        g_autofree char *message = g_strdup_printf("it could not start at once: %.4096s", reason);
        g_auto(RangeList) cancelled = {0};
        settle_cancel_waiting(qmaster, job, NULL, TASKS_WAITING, (Canceller){NULL, message},
                              &cancelled);
    }
}

bool settle_job_has_reached(const Job *job, EventKind event, JobEnd *end)
{
    bool in_error = job_is_stuck_in_error(job);
    *end = (JobEnd){in_error, job->attempts > 0, in_error ? job->error_reason : NULL};
    return in_error || job_is_finished(job) || (event == EVENT_JOB_START && end->started);
}

static void answer_waits(Qmaster *qmaster, const Job *job)
{
    for (Event event = {EVENT_JOB_END, job_id(job)}; event.kind <= EVENT_JOB_START; event.kind++) {
        JobEnd end;
        if (waits_exist(qmaster->waits, event) && settle_job_has_reached(job, event.kind, &end)) {
            waits_answer(qmaster->waits, qmaster->journal, event, &end);
        }
    }
}

static void retire(Qmaster *qmaster, Job *job)
{
    Journal *journal = qmaster->journal;
    settle_withdraw(qmaster, job);
    job_table_remove(qmaster->jobs, job);
    links_detach(qmaster->jobs, job);
    links_notify(qmaster->jobs, job);
    spool_batch_delete(journal_batch(journal), TABLE_JOBS, (SpoolKey){job_id(job)});
    history_add_fate(journal, job_id(job), &(FateRecord){job->tasks.tasks, job->tasks.spans});
    notices_add_job(qmaster, NOTICE_FINISHED, job);
    timetables_follow(qmaster, job);

    Part **parts[] = {&job->spec, &job->submitter, &job->script, &job->environment};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        parts_unref(qmaster->parts, journal, g_steal_pointer(parts[i]));
    }
    links_let_go(qmaster->jobs, job);
}

static void settle(Qmaster *qmaster, Job *job, int64_t now_ms)
{
    if (job->links && job_spec(job)->cancel_if_never) {
        g_auto(RangeList) cancelled = {0};
        settle_cancel_waiting(qmaster, job, NULL, (TaskFilter){TASK_PHASE | TASK_NEVER, TASK_NEVER},
                              (Canceller){NULL, "its dependencies could never be met"}, &cancelled);
    }
    answer_waits(qmaster, job);
    if (job_is_finished(job)) {
        retire(qmaster, job);
        return;
    }
    links_notify(qmaster->jobs, job);
    update_ticket(qmaster, job, now_ms);
}

bool settle_jobs(Qmaster *qmaster, int64_t now_ms)
{
    bool any = false;
    for (Job *job = NULL; (job = first_deferred(qmaster)) && job_spec(job)->begin_ms <= now_ms;) {
        g_tree_remove(qmaster->deferred, job);
        update_ticket(qmaster, job, now_ms);
        any = true;
    }
    for (Job *job = NULL; (job = first_expiring(qmaster)) && expiry_ms(job) <= now_ms;) {
        g_tree_remove(qmaster->expiring, job);
        g_auto(RangeList) cancelled = {0};
        settle_cancel_waiting(qmaster, job, NULL, TASKS_WAITING,
                              (Canceller){NULL, "it could no longer end by its deadline", true},
                              &cancelled);
    }
    for (Job *job = NULL; (job = job_table_take_unsettled(qmaster->jobs));) {
        settle(qmaster, job, now_ms);
        any = true;
    }
    return any;
}

void settle_save_jobs(Qmaster *qmaster)
{
    for (const Job *job = NULL; (job = job_table_take_unsaved(qmaster->jobs));) {
        const JobRecord record = {
            .revision = job->revision,
            .attempts = job->attempts,
            .submit_ms = job->submit_ms,
            .spec = job->spec->serial,
            .submitter = job->submitter->serial,
            .script = job->script->serial,
            .environment = job->environment->serial,
            .spans = job->tasks.spans,
            .links = links_records(job),
            .error_reason = job->error_reason,
        };
        spool_batch_put(journal_batch(qmaster->journal), TABLE_JOBS, (SpoolKey){job_id(job)},
                        WIRE(JobRecord), &record);
    }
}
