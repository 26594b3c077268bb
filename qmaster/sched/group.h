/* group.h - waiting jobs as the scheduler keeps them.
 *
 * Jobs with the same needs and usersets form a group, which is tried once for all of them. Those of
 * its jobs that differ only in their age stand in one lane.
 */
#pragma once

#include "qmaster/sched/order/shares.h"
#include "qmaster/sched/plan/promise.h"
#include "qmaster/sched/why/explain.h"

typedef struct Group Group;
typedef struct Lane Lane;

/* A job's place with the scheduler, which the caller keeps at a fixed address. */
typedef struct {
    uint32_t job;
    int32_t priority; /* none of these five changes while it is queued */
    uint32_t override_tickets;
    uint32_t job_share;
    int64_t deadline_ms;
    int64_t since_ms; /* its age counts from then */

    Group *group;
    Branch *user;
    Lane *lane;
    GSequenceIter *place; /* NULL unless it is queued */
    uint32_t waiting;     /* its tasks, as its group has counted them, */
    bool is_ready;        /* and among which */
} Ticket;

struct Lane {
    GSequence *tickets;
    Ticket *first;
    int64_t since_ms; /* these two are the first's */
    Rank rank;
    int64_t served_ms; /* when one of them last started, or 0 */
    uint64_t tasks;    /* that are ready among the first; 0 until they are counted */
    GSequenceIter *by_rank;
    GSequenceIter *by_age;
};

struct Group {
    guint references;
    const Cluster *cluster;
    Profile *profile;
    guint shape; /* a hash of its needs */
    bool draws_globally;
    Ranking common; /* the factors that are the same for all of its jobs */

    uint64_t waiting[2]; /* its jobs' tasks, by Ticket.is_ready */
    GSequence *lanes;
    GSequence *lanes_by_age;
    Lane *best; /* NULL if no job is queued */
    Lane *oldest;
    Rank rank;            /* the best lane's */
    GSequenceIter *place; /* NULL unless a job is queued and it has no problem */
    GList unranked;       /* its data is NULL unless a ranking has yet to reach it */

    /* It did not fit, and sleeps until there is more room on one of its hosts. Its data is NULL
     * unless it is linked. */
    GList asleep;
    bool held_back; /* it may be that it did not fit only for other jobs' sake */
    Promise promise;

    uint64_t visited_round;
    uint64_t explained_version;
    int64_t explained_ms;
    uint64_t explained_effort;
    Explanation why;
    Explanation excess;
};

typedef struct {
    const char *user;
    const TextList *unix_groups;
    const char *project;
} Requester;

typedef struct {
    const Ledger *ledger;
    GHashTable *windows; /* by id; it is the caller's */
    GHashTable *by_key;  /* needs and applicant -> Group */
    guint sweep_at;
} Groups;

void groups_init(Groups *groups, const Ledger *ledger, GHashTable *windows);
void groups_clear(Groups *groups);

/* Returns a reference. */
Group *groups_get(Groups *groups, const Needs *needs, const Requester *requester);
Group *group_ref(Group *group);
void group_unref(Group *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Group, group_unref)

/* Fails if its class or project has too many jobs in the queue. Each reference counts as a job. */
bool groups_check_headcount(const Groups *groups, const Group *group, GError **error);

static inline const Profile *group_profile(const Group *group)
{
    return group->profile;
}

/* Why its jobs can never start as the cluster is configured, or NULL. See Profile.problem. */
static inline const GError *group_problem(const Group *group)
{
    return group->profile->problem;
}

/* The quota that each of its jobs passes all by itself. The cause is WAIT_NONE if there is none. */
static inline const Explanation *group_excess(const Group *group)
{
    return &group->excess;
}

static inline bool group_is_owners(const Group *group)
{
    return class_is_for_own_hosts(group->profile->class);
}

static inline bool group_preempts(const Group *group)
{
    return group->profile->class && group->profile->class->victims.len > 0;
}

/* Brings the group's count of an enrolled ticket's waiting tasks up to date. */
static inline void ticket_count_waiting(Ticket *ticket, uint32_t waiting)
{
    ticket->group->waiting[ticket->is_ready] -= ticket->waiting;
    ticket->waiting = waiting;
    ticket->is_ready = ticket->place != NULL;
    ticket->group->waiting[ticket->is_ready] += waiting;
}

/* To start a ticket with that rank now. */
static inline Attempt ticket_attempt(const Ticket *ticket, const Rank *rank, const Ledger *ledger,
                                     int64_t now_ms)
{
    return (Attempt){ledger, ticket->group->profile, OUTLOOK_NOW, now_ms, .rank = rank};
}
