/* qmaster.h - the daemon's parts, which its request handlers share. */
#pragma once

#include "qmaster/jobs/job_table.h"
#include "qmaster/journal.h"
#include "qmaster/nodes.h"
#include "qmaster/sched/scheduler.h"
#include "qmaster/tokens.h"
#include "qmaster/waits.h"

typedef struct {
    Journal *journal;
    Config config; /* as it is stored */
    Scheduler *scheduler;
    Nodes *nodes;
    bool hardware_changed; /* since the scheduler's cluster was built */

    JobTable *jobs;
    Parts *parts;
    GTree *deferred; /* the Jobs that wait for their begin time, by that time */
    Tokens *tokens;
    Waits *waits;
    int64_t started_ms;
} Qmaster;

static inline Cluster *qmaster_cluster(const Qmaster *qmaster)
{
    return scheduler_ledger(qmaster->scheduler)->cluster;
}
