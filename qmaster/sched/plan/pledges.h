/* pledges.h - backfilling: starts that are reserved for waiting jobs, which others may not delay.
 *
 * The first job in rank that does not fit gets a turn, at the earliest time that the running jobs'
 * limits allow. That binds the jobs behind it by their likely run times, and short ones may keep
 * getting ahead of it. So the oldest job that does not fit gets a guard, which binds all: it is
 * later, and never moves back.
 *
 * Jobs that wait for different hosts, or for different cluster-wide resources, each get theirs.
 */
#pragma once

#include "qmaster/sched/order/lineup.h"

typedef struct {
    Claimant claimant;
    Ticket *ticket;
    const Resource *scarce; /* the cluster-wide resource that it lacks, or NULL for hosts */
    int64_t due_ms;         /* of a guard: it need not start sooner */
    uint64_t replan_epoch;
    bool settled; /* in this round: a turn is confirmed, or a guard's job was tried */
} Pledge;

typedef struct {
    Ledger *ledger;
    GPtrArray *turns;
    GPtrArray *guards;
    Allowance turn_effort;
    Allowance guard_effort;
    double usual_wait_ms; /* of the jobs that started last */
} Pledges;

void pledges_init(Pledges *pledges, Ledger *ledger);
void pledges_clear(Pledges *pledges);

/* These open a round. The second renews the guards, and gives out those that are free. */
void pledges_review_turns(Pledges *pledges);
void pledges_review_guards(Pledges *pledges, const Lineup *lineup, int64_t now_ms);

/* For each group that does not fit, in the lineup's order. */
void pledges_offer_turn(Pledges *pledges, Group *group, int64_t now_ms);

/* Gives, once in a round, each guard whose start has come and that a job of this rank does not
 * overrule. */
const Pledge *pledges_next_due(Pledges *pledges, const Rank *rank, int64_t now_ms);

/* Takes back a ticket's pledges, as it starts or leaves. Returns true if it had any. */
bool pledges_drop(Pledges *pledges, const Ticket *ticket);
void pledges_note_start(Pledges *pledges, const Ticket *ticket, int64_t now_ms);

/* Returns NULL if the ticket has none. */
const Pledge *pledges_find_guard(const Pledges *pledges, const Ticket *ticket);

/* When the next guard's start comes, or 0. */
int64_t pledges_due_ms(const Pledges *pledges, int64_t now_ms);
