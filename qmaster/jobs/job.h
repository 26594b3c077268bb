/* job.h - a job and its life cycle: a state machine over its tasks, with no I/O and no clock.
 *
 *     waiting --start--> running --end--> succeeded or failed
 *        |  ^---------------'  (requeued, lost, or into the error state)
 *        '--cancel--> failed
 */
#pragma once

#include "qmaster/jobs/parts.h"
#include "qmaster/jobs/task_map.h"
#include "qmaster/sched/scheduler.h"

/* Tools keep job ids in an int. */
enum { JOB_MAX_ID = INT32_MAX };

typedef struct Job Job;
typedef struct Links Links;

typedef struct Run Run;

/* Of a task, or of a step within one. */
struct Run {
    RunRecord record;
    Job *job;
    Run *parent;              /* of a step */
    GSList *suspending_nodes; /* on which its queue wants it suspended */
    GQueue steps;
    Part *spec; /* as it was at the start */
    Booking *booking;
    GList in_job; /* or among its parent's steps */
    GList on_node;
};

/* One that has left the queue lives on, with no parts, while others depend on it. */
struct Job {
    Ticket ticket; /* first, so that a ticket leads to its job */
    uint32_t revision;
    uint32_t attempts;
    int64_t submit_ms;
    Part *spec;
    Part *submitter;
    Part *script;
    Part *environment;
    TaskMap tasks;
    char *error_reason;
    GQueue runs; /* by attempt */

    Links *links;          /* what it depends on, or NULL */
    GQueue successors;     /* the links to it */
    RangeList newly_ended; /* the tasks that they have not heard of */

    GList among_namesakes;
    GList among_users;
    bool unsettled;
    bool unsaved;
};

static inline uint32_t job_id(const Job *job)
{
    return job->ticket.job;
}

static inline const JobSpec *job_spec(const Job *job)
{
    return job->spec->value;
}

static inline const Submitter *job_submitter(const Job *job)
{
    return job->submitter->value;
}

static inline bool job_is_finished(const Job *job)
{
    return task_map_count(&job->tasks, PHASE_WAITING) +
               task_map_count(&job->tasks, PHASE_RUNNING) ==
           0;
}

/* Jobs lie far apart in memory, so a walk fetches the next meanwhile. */
static inline void job_prefetch(const Job *job)
{
    enum { CACHE_LINE = 64 };
    for (size_t at = 0; job && at < sizeof *job; at += CACHE_LINE) {
        __builtin_prefetch((const char *)job + at);
    }
}

/* Frees its runs too, but touches neither parts nor bookings. */
void job_free(Job *job);
void run_free(Run *run);

bool job_has_ready_task(Job *job);

/* True if all that is left of it waits in the error state. */
bool job_is_stuck_in_error(const Job *job);

/* Starts the first ready task. The caller fills in the rest of the run. */
Run *job_start_task(Job *job);

Run *job_start_step(Run *parent, const StepInfo *info);

/* Takes over a stored run. Returns NULL if it is not of a running task, or is a step with no
 * parent. */
Run *job_restore_run(Job *job, Run *parent, RunRecord *record);

uint32_t run_restarts(const Run *run);

/* Takes a run out of its job, and decides what becomes of the task. The ending borrows from the
 * run, which the caller then frees, and from the outcome. */
Ending job_end_run(Run *run, const Outcome *outcome);

/* Fails those of the wanted tasks that pass the filter, which must pass only waiting ones. */
void job_cancel_waiting(Job *job, const RangeList *wanted, TaskFilter filter, RangeList *cancelled);
