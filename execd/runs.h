/* runs.h - the runs that this host holds, each from its start until its report is answered.
 *
 * Every request may be repeated, and may name a run that is unknown or over.
 */
#pragma once

#include "common/rpc/connection.h"
#include "execd/gear/topology.h"

#include <uv.h>

typedef struct Runs Runs;

/* What it points to must outlast the runs. */
typedef struct {
    const char *folder;
    const char *shepherd; /* the program */
    const char *host;
    TextList variables;   /* for every job */
    const char *programs; /* the folder of Rota's own */
    Topology *topology;
    bool shares_cpus; /* with other execds */
    Cgroup home;      /* of the runs' cgroups */
} RunSettings;

typedef void (*ReportFunc)(const Report *report, void *data);

/* Takes over the runs that an earlier execd left in the folder. */
Runs *runs_new(uv_loop_t *loop, const RunSettings *settings, GError **error);

/* Leaves the shepherds at work. The loop must run once more. */
void runs_free(Runs *runs);

/* Gives `report` each run that has ended, now and from now on. NULL stops that. */
void runs_report_to(Runs *runs, ReportFunc report, void *data);

/* When a job fails, `check` is asked to check the host. If it says that it will, the job's report
 * waits for runs_judge(), and so its slots stay taken. */
void runs_check_with(Runs *runs, bool (*check)(void *data), void *data);

/* With an ailment, those failures count as the host's. */
void runs_judge(Runs *runs, const char *ailment);

void runs_list(const Runs *runs, Registration *registration);

/* Whatever goes wrong becomes the run's report. */
void runs_start(Runs *runs, const Launch *launch);

/* These fail only if the shepherd has stopped reading its orders. */
bool runs_set_goal(Runs *runs, const RunGoal *goal, GError **error);
bool runs_signal(Runs *runs, const RunSignal *signal, GError **error);

/* Answers a call of PROC_MEASURE, in time. */
void runs_measure(const Runs *runs, Call *call);

/* Drops a run that has ended, and its folder. */
void runs_forget(Runs *runs, const RunId *id);
