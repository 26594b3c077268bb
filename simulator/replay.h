/* replay.h - runs a workload through the qmaster's scheduler, on a clock of its own. */
#pragma once

#include "qmaster/sched/scheduler.h"
#include "simulator/workload.h"

typedef struct {
    const char *class_name; /* the workload's; "" for none */
    int64_t start_ms;       /* of its last run; 0 if it never started */
    int64_t end_ms;
    int64_t ran_ms;  /* of that run, without the time that it was suspended */
    int64_t limit_s; /* or UNLIMITED */
    guint preemptions;
} Result;

/* From a time on. */
typedef struct {
    int64_t time_ms;
    int64_t busy_slots;
    int64_t waiting_jobs;
} Sample;

typedef struct {
    Result *results; /* as the workload's jobs */
    double *slot_s;  /* likewise, over all of a job's runs */
    LIST_OF(Sample) samples;
    int64_t slots;
    char *first_refusal; /* why the first job that never started did not */
} Replayed;

void schedule_clear(Replayed *schedule);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replayed, schedule_clear)

typedef enum {
    HAPPENED_START,
    HAPPENED_PAUSE,
    HAPPENED_RESUME,
    HAPPENED_END,
    HAPPENED_REST
} Happened;

/* With HAPPENED_REST, all that could start at that time has, and `job` counts those submitted. */
typedef struct {
    Happened what;
    int64_t time_ms;
    guint job;
    const Placement *placement;
    Scheduler *scheduler;
    const Ticket *const *tickets; /* by job; NULL unless it waits or runs */
} Happening;

typedef void (*Watcher)(const Happening *happening, void *data);

/* Takes over the cluster, whose hosts are all up. The workload is sorted, and its times are above
 * 0. */
Replayed replay(Cluster *cluster, Workload *workload, Watcher watch, void *data);
