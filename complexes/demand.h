/* demand.h - what a job asks of each complex, once names, defaults and synonyms are resolved. */
#pragma once

#include "complexes/complex.h"

/* RELOP_EXCL is counted like any consumable: a pool offers this much, a job that wants the pool to
 * itself takes all of it, and every other job takes 1. */
#define DEMAND_ALONE (INT64_C(1) << 40)

typedef struct {
    const Complex *complex; /* as pools keep it */
    const char *name;       /* as the job knows it */
    Value value;
    Scope scope;   /* SCOPE_NONE if it is only compared */
    bool whole;    /* it takes all that a pool has */
    bool implicit; /* the job did not ask, so it also runs where nothing is offered */
    bool soft;
    const GpuType *gpu_type; /* that the GPUs which it counts must have, or NULL */
} Demand;

/* Borrows from the needs and the complexes. Free `val`. */
typedef struct {
    Demand *val;
    guint len;
} Demands;

/* Resolves `needs.requests` and the neutral fields, and adds the defaults and one slot. The run
 * times, memory and exclusiveness go into `terms`; a run time that nothing sets stays 0. */
bool demands_resolve(Demands *demands, const ComplexSet *complexes, const Needs *needs,
                     Terms *terms, GError **error);

/* Returns the hard demand on a complex, or NULL. */
const Demand *demands_find(const Demands *demands, const Complex *complex);

/* Removes that demand and returns it; zeroed if there was none. */
Demand demands_take(Demands *demands, const Complex *complex);

/* The part of a job that draws on one pool. */
typedef struct {
    uint64_t slots;
    uint32_t hosts;
    bool leads; /* it includes the job's first host */
} Portion;

/* How much the portion takes from a pool that offers `capacity`. */
int64_t demand_amount(const Demand *demand, Portion portion, int64_t capacity);
