/* job_facts.h - all that squeue, sacct and scontrol can say about a job. */
#pragma once

#include "clients/report/job_row.h"
#include "clients/slurm/status/fields.h"
#include "clients/slurm/status/notation.h"
#include "common/site.h"

typedef enum {
    /* Who and what */
    JOB_ID = NO_FACT + 1, /* 12, 12_3 or 12_[4-9] */
    JOB_OWN_ID,           /* a running task's alias */
    JOB_NUMBER,
    JOB_ARRAY_NUMBER,
    JOB_ARRAY_TASKS,
    JOB_ARRAY_THROTTLE,
    JOB_NAME,
    JOB_USER,
    JOB_UID,
    JOB_GROUP,
    JOB_GID,
    JOB_ACCOUNT,
    JOB_COMMENT,
    JOB_SUBMIT_HOST,
    JOB_COMMAND,
    JOB_WORKDIR,
    JOB_STDIN,
    JOB_STDOUT,
    JOB_STDERR,
    JOB_MAIL_USER,
    JOB_MAIL_TYPE,

    /* Where it stands */
    JOB_STATE,
    JOB_STATE_CODE,
    JOB_STATE_RECORDED, /* as in the accounts: with who cancelled it */
    JOB_REASON,
    JOB_NODES_OR_REASON,
    JOB_DEPENDENCY,
    JOB_PRIORITY,
    JOB_PRIORITY_FRACTION,
    JOB_NICE,
    JOB_REQUEUE,
    JOB_RESTARTS,
    JOB_EXIT_CODE,   /* status:signal */
    JOB_WAIT_STATUS, /* as wait() gives it */

    /* What it asks for and has */
    JOB_PARTITION,
    JOB_QOS,
    JOB_NODES,
    JOB_BATCH_HOST,
    JOB_NODE_COUNT,
    JOB_CPUS,
    JOB_TASKS,
    JOB_CPUS_PER_TASK,
    JOB_TASKS_PER_NODE,
    JOB_MIN_CPUS,
    JOB_MIN_MEMORY,
    JOB_MEMORY_PER_CPU,
    JOB_MEMORY_PER_NODE,
    JOB_MEMORY,
    JOB_TRES,
    JOB_TRES_ASKED, /* this and the next in the order of the accounts */
    JOB_TRES_GIVEN,
    JOB_GRES,
    JOB_LICENSES,
    JOB_FEATURES,
    JOB_OVERSUBSCRIBE,
    JOB_REQUIRED_NODES,
    JOB_EXCLUDED_NODES,

    /* When, and at what cost */
    JOB_SUBMIT_TIME,
    JOB_ELIGIBLE_TIME,
    JOB_START_TIME,
    JOB_EXPECTED_START,
    JOB_END_TIME,
    JOB_EXPECTED_END,
    JOB_TIME_LIMIT,
    JOB_TIME_LIMIT_MINUTES,
    JOB_TIME_LEFT,
    JOB_ELAPSED,
    JOB_ELAPSED_SECONDS,
    JOB_WAITED,
    JOB_WAITED_SECONDS,
    JOB_CPU_TIME,
    JOB_CPU_SECONDS,
    JOB_TOTAL_CPU,
    JOB_USER_CPU,
    JOB_SYSTEM_CPU,
    JOB_MAX_RSS,
    JOB_MAJOR_FAULTS,
    JOB_DISK_READ,
    JOB_DISK_WRITE,
} JobFact;

typedef struct {
    Notation notation;
    int64_t now_ms;
    ClusterView cluster; /* names the partitions of jobs that have not started */
    bool as_step;        /* speak of the run's batch step */
} JobContext;

/* The context is a JobContext, and the item a JobRow. */
FactWriter job_write_fact;

/* The last two groups of facts, for job_write_fact(). */
int64_t job_write_resource(const JobContext *context, const JobRow *row, JobFact fact,
                           GString *text);
int64_t job_write_time(const JobContext *context, const JobRow *row, JobFact fact, GString *text);
