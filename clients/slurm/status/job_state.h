/* job_state.h - Slurm's states of a job, and its reasons for them. */
#pragma once

#include "clients/listing.h"

typedef struct {
    const char *name;
    const char *code;
} JobState;

const JobState *job_state(const JobView *view);

/* The state of the run's batch step. */
const JobState *step_state(const JobView *view);

/* Takes a name or a code, in any case. Knows Slurm's other states too, which no job here is in. */
const JobState *job_state_find(const char *text);

/* "None" if there is none. */
const char *job_reason(const JobView *view);
