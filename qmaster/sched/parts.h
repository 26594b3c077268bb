/* parts.h - what a Scheduler is made of, for the files that implement it. */
#pragma once

#include "qmaster/sched/order/budgets.h"
#include "qmaster/sched/scheduler.h"

/* One walk through the lineup. */
typedef struct {
    uint64_t number;
    bool is_due;      /* something has changed since it was opened */
    bool has_moved;   /* or only its own starts have changed the order */
    bool has_resumed; /* every paused run that could */
    Group *next;
    int64_t due_ms;
} Round;

struct Scheduler {
    Ledger *ledger;
    GHashTable *windows; /* by id */
    Groups groups;
    Past *past;
    Budgets budgets;
    Lineup lineup;
    Pledges pledges;
    Preemption preemption;
    Forecasts forecasts;

    GQueue asleep;
    bool promises_changed;
    Round round;
};

/* tenants.c */
void tenants_move_in(Scheduler *scheduler, Booking *booking, const Ticket *ticket,
                     const Placement *placement, Tenancy tenancy, int64_t now_ms);
void tenants_pause(Scheduler *scheduler, Booking *booking, int64_t now_ms);
void tenants_resume(Scheduler *scheduler, Booking *booking, int64_t now_ms);

/* rounds.c: the group is tried again, if it is still in the lineup. */
void rounds_wake(Scheduler *scheduler, Group *group);
