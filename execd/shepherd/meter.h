/* meter.h - what a job uses, from just before its start until all of it is gone. */
#pragma once

#include "execd/shepherd/job.h"

typedef struct {
    const Job *job;
    Usage before; /* by the opening hooks, which are not in the cgroup */
    Usage now;    /* the last sample: processor time, and memory with its peak */
} Meter;

void meter_start(Meter *meter, const Job *job);

/* Only for a job that has a cgroup. A new peak goes into the run's record, for the execd. */
void meter_sample(Meter *meter);

/* Fills in the usage. If the job ran out of memory or time, it says so in the outcome. */
void meter_finish(const Meter *meter, Outcome *outcome);
