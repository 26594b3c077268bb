/* allocation.h - spreads a job's tasks over the hosts that have room. */
#pragma once

#include "pe/pe.h"

/* A job's counts and its PE's rule, as one set of bounds. */
typedef struct {
    const RangeList *counts; /* the numbers of tasks that will do; NULL for `implied` */
    Range implied;
    uint32_t slots_per_task;
    uint32_t min_hosts;
    uint32_t max_hosts;
    uint32_t required_hosts;
    uint32_t max_per_host;
    uint32_t unit; /* a host gets a multiple of this many tasks */
    bool round_robin;
} Shape;

/* Borrows from `needs`. `pe` may be NULL. */
Shape shape_of(const Needs *needs, const Pe *pe);

/* The greatest number of tasks that will do and is at most `limit`, or 0. */
uint32_t shape_fit(const Shape *shape, uint64_t limit);

uint32_t shape_least_tasks(const Shape *shape);

/* The fewest tasks that the fullest of the job's hosts could get. */
uint32_t shape_least_on_one_host(const Shape *shape);

typedef struct {
    uint32_t host;
    uint32_t room; /* in tasks */
    bool may_lead; /* it can be the job's first host */
    bool required;
    uint32_t tasks; /* the result */
} Opening;

/* True if this opening alone is as good as any choice, so that no other need be looked for. */
bool allocation_is_settled(const Shape *shape, const Opening *opening, uint64_t task_limit);

/* Chooses as many tasks as will do, up to the limit, on few hosts unless the rule is round robin.
 * Returns how many hosts: they come first, the leading one and then the rest by number. Returns 0
 * if the job does not fit. */
guint allocation_choose(const Shape *shape, Opening *openings, guint count, uint64_t task_limit);
