/* meter.h - what a job uses, from just before its start until all of it is gone. */
#pragma once

#include "execd/shepherd/job.h"

typedef struct {
    const Job *job;
    Usage reaped; /* by the processes that have ended */
    Usage before; /* by the opening hooks, which are not in the cgroup */
    Usage now;    /* the last sample: processor time, and memory with its peak */
    bool over_soft_limit;
    bool over_cpu_limit;
} Meter;

/* Reaps a child that has ended, and counts what it used. The meter need only be zeroed. */
void meter_reap(Meter *meter, pid_t child, int *status);

void meter_start(Meter *meter, const Job *job);

typedef enum { METER_FINE, METER_WARN, METER_OVER_CPU, METER_STARVED } MeterVerdict;

/* Only for a job that has a cgroup. A new peak goes into the run's record, for the execd. It warns
 * once, when the job's processes together pass a soft limit. */
MeterVerdict meter_sample(Meter *meter);

static inline int64_t meter_used_us(const Meter *meter)
{
    return meter->now.user_us + meter->now.system_us;
}

/* Fills in the usage. If the job ran out of memory or time, it says so in the outcome. */
void meter_finish(const Meter *meter, int64_t runtime_s, Outcome *outcome);
