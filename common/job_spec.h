/* job_spec.h - what must hold of a job, whatever the cluster. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

enum {
    JOB_MIN_PRIORITY = -1023,
    JOB_MAX_PRIORITY = 1024,
    JOB_MAX_TASKS = 10000000,
    JOB_MAX_DEPENDENCIES = 65000, /* more would not fit in a spec */
    JOB_MAX_SPEC_BYTES = 1048576,
};

/* Names the field and the limit on failure. A client calls it first; the qmaster trusts nothing
 * that has not passed it. */
bool job_spec_check(const JobSpec *spec, GError **error);
bool job_payload_check(const Payload *payload, GError **error);

/* The part of that which a stored spec must pass too, so these limits may never be lowered. */
bool job_spec_check_numbers(const JobSpec *spec, GError **error);

static inline bool job_spec_is_array(const JobSpec *spec)
{
    return spec->tasks.len > 0;
}

/* The fewest tasks and slots that the job could start with. */
uint32_t needs_least_tasks(const Needs *needs);
uint64_t needs_least_slots(const Needs *needs);

uint32_t placement_slots(const Placement *placement);

/* The queue in which the job has one of its shares. */
static inline char *placement_queue(const Placement *placement, const Share *share)
{
    return share->queue && share->queue[0] ? share->queue : placement->queue;
}

/* The two parts of a job's score, each from 0 to 1. */
static inline double job_priority_rank(int32_t priority)
{
    return (priority + JOB_MAX_PRIORITY) / (2.0 * JOB_MAX_PRIORITY);
}

static inline double job_urgency_rank(double urgency)
{
    enum { HALF_URGENT = 1000 };
    return (1 + urgency / (ABS(urgency) + HALF_URGENT)) / 2;
}
