/* scheduler.h - decides which job starts next, and where. No I/O, no clock, no globals.
 *
 * Jobs with the same needs and usersets form a group, which is tried once for all of them. A group
 * that does not fit sleeps until there is more room on one of its hosts.
 */
#pragma once

#include "qmaster/sched/explain.h"
#include "qmaster/sched/profile.h"

typedef struct Scheduler Scheduler;
typedef struct Group Group;

/* A job's place with the scheduler, which the caller keeps at a fixed address. */
typedef struct {
    uint32_t job;
    int32_t priority; /* neither this nor the deadline changes while it is queued */
    int64_t deadline_ms;
    Group *group;
    GSequenceIter *place; /* NULL unless it is queued */
} Ticket;

/* Takes over the cluster. All groups and bookings must be given back before it is freed. */
Scheduler *scheduler_new(Cluster *cluster);
void scheduler_free(Scheduler *scheduler);

/* Hosts come and go, and runs are booked and released, in the ledger. */
Ledger *scheduler_ledger(const Scheduler *scheduler);

typedef struct {
    const char *user;
    const TextList *unix_groups;
    const char *project;
} Requester;

/* Sets a reservation's resources aside. It comes before any group, and must outlast the scheduler.
 */
void scheduler_add_reservation(Scheduler *scheduler, const Reservation *reservation,
                               const Requester *requester, int64_t now_ms);

/* Frees its resources, to place it anew. The scheduler must then be replaced. */
void scheduler_lift_reservation(Scheduler *scheduler, uint32_t id);

/* Finds room for a reservation among the running jobs and the other reservations. */
bool scheduler_place_reservation(Scheduler *scheduler, const ReservationSpec *spec,
                                 const Requester *requester, Placement *placement, GError **error);

/* What the reservations that have begun hold of a resource, and how much of that their jobs use. */
typedef struct {
    int64_t amount;
    int64_t used;
} SetAside;

SetAside scheduler_set_aside(const Scheduler *scheduler, const Resource *resource);

/* Returns a reference, for group_unref(). */
Group *scheduler_group(Scheduler *scheduler, const Needs *needs, const Requester *requester);
void group_unref(Group *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Group, group_unref)

const Profile *group_profile(const Group *group);

/* Why its jobs can never start as the cluster is configured, or NULL. See Profile.problem. */
const GError *group_problem(const Group *group);

/* The quota that each of its jobs passes all by itself. The cause is WAIT_NONE if there is none. */
const Explanation *group_excess(const Group *group);

/* Fails if its class or project has too many jobs in the queue. Each reference counts as a job. */
bool scheduler_check_headcount(const Scheduler *scheduler, const Group *group, GError **error);

/* Why its jobs do not start now. It lasts until the scheduler or its ledger is used again. */
const Explanation *scheduler_explain(Scheduler *scheduler, Group *group, int64_t now_ms);

/* When, from `from_ms` on, the running jobs' limits leave room for one of its jobs, or 0 if they
 * don't tell. `placement`, which must hold nothing, gets where. Waiting jobs are not counted. */
int64_t scheduler_foresee(Scheduler *scheduler, const Group *group, int64_t from_ms,
                          Placement *placement);

/* Within a class the higher starts first, after the jobs that have a deadline. */
double ticket_score(const Ticket *ticket);

/* True if a queued ticket that comes before this one lacks room on some of the same hosts. */
bool scheduler_is_behind(Scheduler *scheduler, const Ticket *ticket, int64_t now_ms);

/* Says whether the ticket's job has a task that is ready to start. */
void scheduler_set_queued(Scheduler *scheduler, Ticket *ticket, bool queued);

typedef struct {
    Ticket *ticket; /* it stays queued */
    Terms terms;    /* its class's name is the cluster's */
    Placement placement;
    Booking *booking;
} Decision;

typedef enum { STEP_IDLE, STEP_TRIED, STEP_DECIDED } Step;

/* Tries one group. After STEP_DECIDED the caller owns the booking and the placement. */
Step scheduler_step(Scheduler *scheduler, int64_t now_ms, Decision *decision);
