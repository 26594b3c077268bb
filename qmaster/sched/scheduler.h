/* scheduler.h - decides which job starts next, and where. No I/O, no clock, no globals. */
#pragma once

#include "qmaster/sched/plan/forecast.h"
#include "qmaster/sched/plan/preempt.h"

typedef struct Scheduler Scheduler;

/* Takes over the cluster, and borrows the past. All groups and bookings must be given back before
 * it is freed. */
Scheduler *scheduler_new(Cluster *cluster, Past *past, CountReady count_ready, void *data,
                         int64_t now_ms);
void scheduler_free(Scheduler *scheduler);

/* Hosts come and go in the ledger. */
Ledger *scheduler_ledger(const Scheduler *scheduler);

/* With factors that are up to date. */
ShareTree *scheduler_shares(Scheduler *scheduler, int64_t now_ms);

/* ---- Advance reservations ---- */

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

/* ---- Waiting jobs ---- */

/* Returns a reference, for group_unref(). */
Group *scheduler_group(Scheduler *scheduler, const Needs *needs, const Requester *requester);

/* Fails if its class or project has too many jobs in the queue. Each reference counts as a job. */
bool scheduler_check_headcount(const Scheduler *scheduler, const Group *group, GError **error);

/* Gives a ticket its group and its user, or unqueues it and takes them away. */
void scheduler_enrol(Scheduler *scheduler, Ticket *ticket, const Needs *needs,
                     const Requester *requester);
void scheduler_withdraw(Scheduler *scheduler, Ticket *ticket);

/* The quick way, where another ticket is enrolled with the same needs and requester. */
void scheduler_enrol_like(Ticket *ticket, const Ticket *model);

/* Says whether the ticket's job has tasks that are ready to start, whenever those may have changed.
 */
void scheduler_set_queued(Scheduler *scheduler, Ticket *ticket, bool queued);

/* Why its jobs do not start now. It lasts until the scheduler or its ledger is used again. */
const Explanation *scheduler_explain(Scheduler *scheduler, Group *group, int64_t now_ms);

/* The same for a listing. On a large cluster it may be some seconds old. */
const Explanation *scheduler_explain_roughly(Scheduler *scheduler, Group *group, int64_t now_ms);

/* True while jobs are being stopped for the group. */
bool scheduler_makes_room_for(const Scheduler *scheduler, const Group *group);

/* True if a queued ticket that comes before this one lacks room on some of the same hosts. */
bool scheduler_is_behind(Scheduler *scheduler, const Ticket *ticket, int64_t now_ms);

/* `diagnosis` starts zeroed. */
void scheduler_diagnose(Scheduler *scheduler, const Ticket *ticket, int64_t now_ms,
                        Diagnosis *diagnosis);

Forecasts *scheduler_forecasts(Scheduler *scheduler);

/* Every Group, some of them with no job. The caller frees the list. */
GList *scheduler_groups(const Scheduler *scheduler);

/* Grows whenever a waiting job or a host's room changes. */
uint64_t scheduler_version(const Scheduler *scheduler);

/* As wanted_find(). */
Bitmap *scheduler_want_hosts(Scheduler *scheduler, const Bitmap *coming, const Bitmap *off,
                             int64_t now_ms);

/* ---- Runs ---- */

/* A run that the scheduler is told of, as after a restart. */
typedef struct {
    uint32_t job;
    void *run;
    int64_t start_ms;
    int64_t billed_from_ms; /* the past has what it used before */
    int64_t end_ms;
    bool paused;
} Tenancy;

Booking *scheduler_book(Scheduler *scheduler, const Ticket *ticket, const Placement *placement,
                        Tenancy tenancy, int64_t now_ms);

guint scheduler_count_runs(const Scheduler *scheduler);

/* Takes a run out that has not ended, and leaves the past as it is. */
void scheduler_unbook(Scheduler *scheduler, Booking *booking, int64_t now_ms);

/* Takes a run out, and adds it to the past. Only one that ran its course tells how long the user's
 * next jobs may take. */
void scheduler_end(Scheduler *scheduler, Booking *booking, bool ran_its_course, int64_t now_ms);

/* Notes that a run is being stopped, at the latest from a time on. */
void scheduler_note_leaving(Scheduler *scheduler, Booking *booking, int64_t stop_ms);

/* ---- Deciding ---- */

typedef enum {
    STEP_IDLE,
    STEP_TRIED,
    STEP_DECIDED, /* a task starts: the caller owns the booking and the placement */
    STEP_PREEMPT, /* the caller owns the victims. Those of FATE_SUSPEND are paused, the rest leave
                   */
    STEP_RESUME,  /* the booking is paused no more: the caller gives it its end */
} Step;

typedef struct {
    Ticket *ticket; /* it stays queued */
    Terms terms;    /* its class's name is the cluster's */
    Placement placement;
    Booking *booking; /* the caller sets its tenant's `run` */
    Victims victims;
} Decision;

/* Does a small part of the work. `decision` starts zeroed. */
Step scheduler_step(Scheduler *scheduler, int64_t now_ms, Decision *decision);

/* When it must step again even if nothing happens, or 0. */
int64_t scheduler_due_ms(const Scheduler *scheduler);

/* How long a victim may go on after it is warned. */
static inline int64_t victim_grace_s(const Victim *victim)
{
    return MAX(victim->for_whom->group->profile->class->grace_s,
               victim->booking->tenant->class->own_grace_s);
}
