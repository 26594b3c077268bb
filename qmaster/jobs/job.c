#include "qmaster/jobs/job.h"

#include "common/ranges.h"
#include "common/text.h"

enum { EXIT_RUN_AGAIN = 99, EXIT_INTO_ERROR = 100 };

typedef enum { NEXT_NOTHING, NEXT_RETRY, NEXT_RESTART, NEXT_ERROR } Next;

void run_free(Run *run)
{
    for (GList *link = NULL; (link = g_queue_pop_head_link(&run->steps));) {
        run_free(link->data);
    }
    wire_clear(WIRE(RunRecord), &run->record);
    g_slist_free(run->suspending_nodes);
    g_free(run);
}

void job_free(Job *job)
{
    for (GList *link = NULL; (link = g_queue_pop_head_link(&job->runs));) {
        run_free(link->data);
    }
    task_map_clear(&job->tasks);
    g_free(job->newly_ended.val);
    g_free(job->error_reason);
    g_free(job);
}

bool job_has_ready_task(Job *job)
{
    uint32_t task = 0;
    return task_map_first_ready(&job->tasks, &task);
}

bool job_is_stuck_in_error(const Job *job)
{
    return job->error_reason && job->runs.length == 0 && !job_is_finished(job) &&
           !task_map_any(&job->tasks, NULL, (TaskFilter){TASK_PHASE | TASK_ERROR, PHASE_WAITING});
}

static Run *add_run(Job *job, Run *parent, RunRecord record)
{
    Run *run = g_new(Run, 1);
    *run = (Run){record, job, parent, .in_job.data = run, .on_node.data = run};
    g_queue_push_tail_link(parent ? &parent->steps : &job->runs, &run->in_job);
    return run;
}

Run *job_start_task(Job *job)
{
    uint32_t task = 0;
    bool ready = task_map_first_ready(&job->tasks, &task);
    g_assert(ready);
    task_map_set(&job->tasks, task, task_map_get(&job->tasks, task) | PHASE_RUNNING);
    return add_run(job, NULL, (RunRecord){.id = {job_id(job), task, ++job->attempts}});
}

Run *job_start_step(Run *parent, const StepInfo *info)
{
    RunId id = parent->record.id;
    const RunRecord record = {.id = {id.job, id.task, ++parent->job->attempts},
                              .step = parent->record.last_step,
                              .step_info = g_new(StepInfo, 1)};
    wire_copy(WIRE(StepInfo), info, record.step_info);
    record.step_info->job_attempt = id.attempt;
    return add_run(parent->job, parent, record);
}

Run *job_restore_run(Job *job, Run *parent, RunRecord *record)
{
    const RangeList task = {1, &(Range){record->id.task, record->id.task, 1}};
    if (record->placement.shares.len == 0 || (record->step_info != NULL) != (parent != NULL) ||
        !task_map_any(&job->tasks, &task, (TaskFilter){TASK_PHASE, PHASE_RUNNING})) {
        return NULL;
    }
    Run *run = add_run(job, parent, *record);
    *record = (RunRecord){0};
    return run;
}

uint32_t run_restarts(const Run *run)
{
    return task_map_get(&run->job->tasks, run->record.id.task) / TASK_RESTART;
}

static Next choose_next(const JobSpec *spec, const RunRecord *record, const Outcome *outcome)
{
    bool has_run = outcome->failed_step >= SETUP_PE_STOP;
    if (record->stop == STOP_CANCEL) {
        return NEXT_NOTHING;
    }
    switch (outcome->cause) {
    case END_REQUEUED:
        return NEXT_RESTART;
    case END_PREEMPTED:
        return record->yield.runs_again ? NEXT_RESTART : NEXT_NOTHING;
    case END_HOST_FAULT:
        return NEXT_RETRY;
    case END_QUEUE_FAULT:
        return !has_run ? NEXT_RETRY : record->stop == STOP_REQUEUE ? NEXT_RESTART : NEXT_NOTHING;
    case END_LOST:
        return record->terms.rerun ? NEXT_RESTART : NEXT_NOTHING;
    case END_SETUP_FAILED:
        return spec->hold_on_error ? NEXT_ERROR : NEXT_NOTHING;
    case END_EXITED:
        if (spec->exit_steers && outcome->exit_status == EXIT_RUN_AGAIN) {
            return NEXT_RESTART;
        }
        return spec->exit_steers && outcome->exit_status == EXIT_INTO_ERROR ? NEXT_ERROR
                                                                            : NEXT_NOTHING;
    default:
        return NEXT_NOTHING;
    }
}

static void note_ended(Job *job, Range tasks)
{
    if (job->successors.length > 0) {
        *WIRE_PUSH(&job->newly_ended) = tasks;
    }
}

Ending job_end_run(Run *run, const Outcome *outcome)
{
    Job *job = run->job;
    static const EndCause causes[] = {[STOP_NONE] = END_CANCELLED,
                                      [STOP_CANCEL] = END_CANCELLED,
                                      [STOP_REQUEUE] = END_REQUEUED,
                                      [STOP_AS_LOST] = END_LOST,
                                      [STOP_PREEMPTED] = END_PREEMPTED};
    const RunRecord *record = &(run->parent && !run->record.stop ? run->parent : run)->record;
    Ending ending = {*outcome};
    if (outcome->cause == END_CANCELLED || outcome->cause == END_PREEMPTED) {
        ending.outcome.cause = causes[MIN(record->stop, STOP_PREEMPTED)];
        ending.cancelled_by = record->stopped_by;
        ending.cancelled_by_uid = record->stopped_by_uid;
    }
    /* One that was warned has not done its work, even if it saved it and said that all is well. */
    bool was_warned =
        record->stop == STOP_NONE ? record->yield.stop_ms != 0 : record->stop == STOP_PREEMPTED;
    if (was_warned && (outcome->cause == END_EXITED || ending.outcome.cause == END_PREEMPTED)) {
        ending.outcome.cause = END_PREEMPTED;
        ending.preempted_by = record->yield.to;
    }
    if (run->parent) {
        g_queue_unlink(&run->parent->steps, &run->in_job);
        return ending;
    }
    Next next = choose_next(job_spec(job), record, &ending.outcome);
    ending.waits_again = next != NEXT_NOTHING;

    TaskBits bits = task_map_get(&job->tasks, record->id.task) & ~TASK_PHASE;
    if (next == NEXT_NOTHING) {
        bool succeeded =
            (ending.outcome.cause == END_EXITED || outcome->cause == END_QUEUE_FAULT) &&
            outcome->exit_status == 0 && outcome->signal == 0;
        bits = succeeded ? PHASE_SUCCEEDED : PHASE_FAILED;
        note_ended(job, (Range){record->id.task, record->id.task, 1});
    } else if (next == NEXT_RESTART && bits < UINT32_MAX - TASK_RESTART) {
        bits += TASK_RESTART;
    } else if (next == NEXT_ERROR) {
        bits |= TASK_ERROR;
        text_set(&job->error_reason,
                 text_or(outcome->message, "it exited with status 100, which asks for this state"));
    }
    task_map_set(&job->tasks, record->id.task, bits);
    g_queue_unlink(&job->runs, &run->in_job);
    return ending;
}

void job_cancel_waiting(Job *job, const RangeList *wanted, TaskFilter filter, RangeList *cancelled)
{
    task_map_find(&job->tasks, wanted, filter, cancelled);
    task_map_change(&job->tasks, wanted, filter, UINT32_MAX, PHASE_FAILED);
    WIRE_EACH (tasks, cancelled) {
        note_ended(job, *tasks);
    }
}
