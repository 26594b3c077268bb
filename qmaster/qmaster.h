/* qmaster.h - the daemon's parts, which its request handlers share. */
#pragma once

#include "qmaster/hosts/nodes.h"
#include "qmaster/jobs/job_table.h"
#include "qmaster/journal.h"
#include "qmaster/sched/scheduler.h"
#include "qmaster/server/accounts.h"
#include "qmaster/server/passes.h"
#include "qmaster/server/tokens.h"
#include "qmaster/server/verifier.h"
#include "qmaster/server/waits.h"

typedef struct Backup Backup;
typedef struct Fleets Fleets;
typedef struct Notices Notices;
typedef struct Tallies Tallies;
typedef struct Timetables Timetables;
typedef struct Usages Usages;

typedef struct {
    Journal *journal;
    const char *spool_folder;
    Config config; /* as it is stored */
    Scheduler *scheduler;
    Past *past;
    Nodes *nodes;
    Fleets *fleets;
    bool hardware_changed; /* since the scheduler's cluster was built */

    AttributeList global_load;   /* from the load sensors */
    GTree *reservations;         /* id -> ReservationRecord */
    int64_t reservations_due_ms; /* when the next begins or ends, or 0 */
    int64_t calendars_due_ms;
    int64_t leases_due_us; /* by the monotonic clock */

    JobTable *jobs;
    Parts *parts;
    GTree *deferred;   /* the Jobs that wait for their begin time, by that time */
    GTree *expiring;   /* the Jobs that must start by some time, by that time */
    GTree *warned;     /* the Runs that were preempted, by the end of their grace */
    GQueue step_rooms; /* the Events that steps_retry() has yet to see to */
    GQueue immediate;  /* the ids of those that start at the next pass or never */
    Timetables *timetables;
    Accounts *accounts; /* the server's, while that runs */
    Verifier *verifier;
    Passes *passes;
    Tokens *tokens;
    Waits *waits;
    Backup *backup; /* the one that is under way */
    Notices *notices;
    Tallies *tallies;
    Usages *usages;
    int64_t started_ms;
    uint64_t imports; /* how many runs have been imported since then */
} Qmaster;

static inline Cluster *qmaster_cluster(const Qmaster *qmaster)
{
    return scheduler_ledger(qmaster->scheduler)->cluster;
}

static inline Requester qmaster_requester(const JobSpec *spec, const Submitter *submitter)
{
    return (Requester){submitter->owner.user, &submitter->groups, spec->project};
}

/* Returns a reference. */
static inline Group *qmaster_group(Qmaster *qmaster, const JobSpec *spec,
                                   const Submitter *submitter)
{
    const Requester requester = qmaster_requester(spec, submitter);
    return scheduler_group(qmaster->scheduler, &spec->needs, &requester);
}

static inline Ticket qmaster_ticket(uint32_t job, const JobSpec *spec, int64_t submit_ms)
{
    return (Ticket){job,
                    spec->priority,
                    spec->override_tickets,
                    spec->job_share,
                    spec->deadline_ms,
                    MAX(submit_ms, spec->begin_ms)};
}

/* Makes a job's ticket, which the caller withdraws. */
static inline void qmaster_enrol(Qmaster *qmaster, Ticket *ticket, const JobSpec *spec,
                                 const Submitter *submitter, int64_t submit_ms)
{
    const Requester requester = qmaster_requester(spec, submitter);
    *ticket = qmaster_ticket(ticket->job, spec, submit_ms);
    scheduler_enrol(qmaster->scheduler, ticket, &spec->needs, &requester);
}

/* How many of a job's tasks may run at once. */
static inline uint64_t qmaster_task_limit(const Qmaster *qmaster, const Job *job)
{
    int64_t own = job_spec(job)->task_limit ? job_spec(job)->task_limit : VALUE_INFINITY;
    return MIN(own, value_from_limit(qmaster_cluster(qmaster)->settings.max_running_tasks));
}

/* The begin time aside. */
static inline bool qmaster_can_start(const Qmaster *qmaster, Job *job)
{
    return job->runs.length < qmaster_task_limit(qmaster, job) && job_has_ready_task(job);
}
