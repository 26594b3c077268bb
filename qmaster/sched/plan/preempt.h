/* preempt.h - chooses the runs that give way to waiting jobs of classes that preempt theirs. */
#pragma once

#include "qmaster/sched/order/lineup.h"
#include "qmaster/sched/tenant.h"

typedef struct {
    Booking *booking;
    const Ticket *for_whom;
} Victim;

typedef LIST_OF(Victim) Victims;

typedef struct {
    Claimant claimant;
    const Group *group;
} Keep;

typedef struct {
    Ledger *ledger;
    GQueue leaving;   /* the Bookings of runs that are being stopped */
    GQueue paused;    /* and of those that are suspended, the first first */
    GPtrArray *keeps; /* the room that is being made, so that no other job takes it */
    bool is_due;
} Preemption;

void preemption_init(Preemption *preemption, Ledger *ledger);
void preemption_clear(Preemption *preemption);

/* Finds room for each waiting task that may preempt, first in what is being left anyway. Gives the
 * fewest and youngest victims for the rest, whom the caller must make leave or pause. */
Victims preemption_plan(Preemption *preemption, const Lineup *lineup, int64_t now_ms);

bool preemption_makes_room_for(const Preemption *preemption, const Group *group);

/* Gives a paused run whose slots are free again, or NULL. */
Booking *preemption_find_resumable(const Preemption *preemption);
