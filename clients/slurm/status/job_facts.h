/* job_facts.h - all that squeue, sacct and scontrol can say about a job. */
#pragma once

#include "clients/report/job_row.h"
#include "clients/slurm/status/fields.h"
#include "clients/slurm/status/notation.h"
#include "clients/slurm/status/steps.h"
#include "common/site.h"

typedef enum {
    /* Who and what */
    JOB_ID = NO_FACT + 1, /* 12, 12_3 or 12_[4-9] */
    JOB_OWN_ID,           /* a running task's alias */
    JOB_ALIAS,            /* the same with no step */
    JOB_NUMBER,
    JOB_ARRAY_NUMBER,
    JOB_ARRAY_TASKS,
    JOB_ARRAY_ONE_TASK, /* each of these two is blank where the other is not */
    JOB_ARRAY_MANY_TASKS,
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
    JOB_IS_BATCH,
    JOB_CANCELLER,

    /* Where it stands */
    JOB_STATE,
    JOB_STATE_CODE,
    JOB_STATE_BARE,     /* as in the accounts */
    JOB_STATE_RECORDED, /* and with who cancelled it */
    JOB_REASON,
    JOB_NODES_OR_REASON,
    JOB_DEPENDENCY,
    JOB_PRIORITY,
    JOB_PRIORITY_FRACTION,
    JOB_NICE,
    JOB_REQUEUE,
    JOB_RESTARTS,
    JOB_EXIT_CODE,         /* status:signal */
    JOB_WAIT_STATUS,       /* as wait() gives it */
    JOB_DERIVED_EXIT_CODE, /* the same two for the worst of its numbered steps */
    JOB_DERIVED_WAIT_STATUS,

    /* What it asks for and has */
    JOB_PARTITION,
    JOB_QOS,
    JOB_RESERVATION,
    JOB_RESERVATION_ID,
    JOB_NODES,
    JOB_EXPECTED_NODES,
    JOB_BATCH_HOST,
    JOB_NODE_COUNT,
    JOB_MAX_NODES,
    JOB_NODES_GIVEN,
    JOB_SHARES, /* a line for each node */
    JOB_CPUS,
    JOB_CPUS_ASKED,
    JOB_TASKS,
    JOB_CPUS_PER_TASK,
    JOB_TASKS_PER_NODE,
    JOB_MIN_CPUS,
    JOB_MIN_MEMORY,
    JOB_MEMORY_PER_CPU,
    JOB_MEMORY_PER_NODE,
    JOB_MEMORY,
    JOB_TMP_DISK,
    JOB_TRES,
    JOB_TRES_ASKED, /* this and the next in the order of the accounts, by name */
    JOB_TRES_GIVEN,
    JOB_GRES,
    JOB_LICENSES,
    JOB_FEATURES,
    JOB_PREFERENCE,
    JOB_OVERSUBSCRIBE,
    JOB_REQUIRED_NODES,
    JOB_EXCLUDED_NODES,

    /* When */
    JOB_SUBMIT_TIME,
    JOB_ELIGIBLE_TIME,
    JOB_START_TIME,
    JOB_EXPECTED_START,
    JOB_END_TIME,
    JOB_EXPECTED_END,
    JOB_PREEMPT_TIME,
    JOB_DEADLINE,
    JOB_TIME_MIN,
    JOB_TIME_LIMIT,
    JOB_TIME_LIMIT_MINUTES,
    JOB_TIME_LEFT,
    JOB_ELAPSED,
    JOB_ELAPSED_SECONDS,
    JOB_WAITED,
    JOB_WAITED_SECONDS,
    JOB_WAITED_CPU_TIME,
    JOB_WAITED_CPU_SECONDS,
    JOB_CPU_TIME,
    JOB_CPU_SECONDS,

    /* At what cost */
    JOB_TOTAL_CPU,
    JOB_USER_CPU,
    JOB_SYSTEM_CPU,
    JOB_STATISTICS, /* the first of STATISTIC() */
} JobFact;

/* What a step's tasks use. The last two are lists of the others. */
typedef enum {
    USED_CPU,
    USED_READ,
    USED_MEMORY,
    USED_PAGES,
    USED_WRITTEN,
    USED_GPU_MEMORY,
    USED_GPU_PERCENT,
    USED_TRES_IN,
    USED_TRES_OUT
} Used;

typedef enum {
    STAT_MAX,
    STAT_MAX_NODE,
    STAT_MIN,
    STAT_MIN_NODE,
    STAT_MEAN,
    STAT_TOTAL,
    STAT_COUNT
} Statistic;

#define STATISTIC(what, which) (JOB_STATISTICS + USED_##what * STAT_COUNT + STAT_##which)

typedef struct {
    Notation notation;
    int64_t now_ms;
    int64_t from_ms; /* if set, times are moved into this period */
    int64_t until_ms;
    ReservationList reservations; /* these three only if some row needs them */
    GHashTable *reserved_hosts;   /* the Reservation that has each to itself now */
    ClusterView cluster;          /* an outline, with the hosts that a row's reason depends on */
    GHashTable *steps;            /* from steps_gather(), or NULL */
} JobContext;

/* The context is a JobContext, and the item the JobRow of a job or of a Step. */
FactWriter job_write_fact;

/* A FieldTable's `share`, for the same items. */
bool job_share_fact(const void *one, const void *other, int fact);

/* Only the number of a fact. */
int64_t job_number(const JobContext *context, const JobRow *row, JobFact fact);

/* The last three groups of facts, for job_write_fact(). */
int64_t job_write_resource(const JobContext *context, const JobRow *row, JobFact fact,
                           GString *text);
int64_t job_write_time(const JobContext *context, const JobRow *row, JobFact fact, GString *text);
int64_t job_write_usage(const JobContext *context, const JobRow *row, JobFact fact, GString *text);

/* Whether a job that has not started may run in the queue. */
bool job_may_use(const ClusterView *cluster, const Needs *needs, const QueueView *queue);

/* NULL if it has none, or that has ended. */
const Reservation *job_reservation(const JobContext *context, const JobRow *row);

/* An amount of each resource that is tracked, in the order cpu, mem, node, billing, others. */
typedef struct {
    const char *type;
    const char *name; /* of a gres or a license */
    int64_t count;    /* memory in bytes */
} Tres;
typedef LIST_OF(Tres) TresList;

/* What the row was given, or else what it asks for. The caller frees `val`. */
TresList job_tres(const JobContext *context, const JobRow *row, bool asked);

/* A figure over a step's tasks, in microseconds, bytes or pages, and for the most or the least its
 * host. Returns false if nothing is measured yet. */
bool step_statistic(const Step *step, Used what, Statistic which, int64_t *value,
                    const char **host);
