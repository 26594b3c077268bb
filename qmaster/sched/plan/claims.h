/* claims.h - amounts of resources that are spoken for from some time on. A job may start if it
 * leaves each claim that binds it whole, or ends before that begins. */
#pragma once

#include "complexes/pool.h"
#include "qmaster/sched/order/rank.h"

/* The first two add up with every other kind. Each other kind adds up only with its own. */
typedef enum {
    CLAIM_WINDOW, /* an advance reservation */
    CLAIM_KEPT,   /* for a job that preempts, or one that is suspended for such a job */
    CLAIM_TURN,   /* binds the jobs that rank behind it */
    CLAIM_GUARD,  /* binds all but those that overrule it */
    CLAIM_FORECAST,
} ClaimKind;

typedef struct {
    ClaimKind kind;
    int64_t start_ms; /* either may be VALUE_INFINITY */
    int64_t end_ms;
    Rank rank;
    bool yields_to_its_class; /* of CLAIM_KEPT */
    bool insists;         /* of CLAIM_TURN: it binds every later job that does not overrule it */
    GPtrArray *resources; /* NULL while it claims nothing */
} Claimant;

/* A job that may have to leave claims whole. */
typedef struct {
    guint kinds; /* a bit for each ClaimKind that counts */
    const Rank *rank;
    int64_t start_ms;
    int64_t end_ms;
} Comer;

void claims_add(Claimant *claimant, Resource *resource, int64_t amount);
void claims_drop(Claimant *claimant);

/* Notes that a run which ends then has taken an amount, or with a negative one given it back. With
 * `only`, for that one's claim alone. */
void claims_note_use(Resource *resource, int64_t amount, int64_t end_ms, const Claimant *only);

/* What is neither in use nor claimed for any time. It may be below 0. */
int64_t claims_unspoken(const Resource *resource);

/* How much of what is free the job may take. `tightest` gets who leaves it no more, if any does. */
int64_t claims_leave(const Resource *resource, int64_t free, const Comer *comer,
                     const Claimant **tightest);
