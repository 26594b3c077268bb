/* scheduler.h - decides which job starts next, and where. No I/O, no clock, no globals.
 *
 * Jobs with the same needs and usersets form a group, which is tried once for all of them. A group
 * that does not fit sleeps until there is more room on one of its hosts.
 */
#pragma once

#include "qmaster/sched/ledger.h"
#include "qmaster/sched/profile.h"

typedef struct Scheduler Scheduler;
typedef struct Group Group;

/* A job's place with the scheduler, which the caller keeps at a fixed address. */
typedef struct {
    uint32_t job;     /* the lower goes first, */
    int32_t priority; /* unless this is higher. Neither changes while it is queued */
    Group *group;
    GSequenceIter *place; /* NULL unless it is queued */
} Ticket;

/* Takes over the cluster. All groups and bookings must be given back before it is freed. */
Scheduler *scheduler_new(Cluster *cluster);
void scheduler_free(Scheduler *scheduler);

/* Hosts come and go, and runs are booked and released, in the ledger. */
Ledger *scheduler_ledger(const Scheduler *scheduler);

/* Returns a reference, for group_unref(). */
Group *scheduler_group(Scheduler *scheduler, const Needs *needs, const char *user,
                       const TextList *unix_groups);
void group_unref(Group *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Group, group_unref)

const Profile *group_profile(const Group *group);

/* Why its jobs can never start as the cluster is configured, or NULL. See Profile.problem. */
const GError *group_problem(const Group *group);

/* Why its jobs do not start now. The reason lasts until the scheduler or its ledger is used again.
 */
WaitCause scheduler_explain(Scheduler *scheduler, Group *group, int64_t now_ms,
                            const char **reason);

/* Says whether the ticket's job has a task that is ready to start. */
void scheduler_set_queued(Scheduler *scheduler, Ticket *ticket, bool queued);

typedef struct {
    Ticket *ticket; /* it stays queued */
    Terms terms;    /* the strings of these two are the cluster's */
    Placement placement;
    Booking *booking;
} Decision;

typedef enum { STEP_IDLE, STEP_TRIED, STEP_DECIDED } Step;

/* Tries one group. After STEP_DECIDED the caller owns the booking and `placement.shares.val`. */
Step scheduler_step(Scheduler *scheduler, int64_t now_ms, Decision *decision);
