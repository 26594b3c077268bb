/* job_state.h - Slurm's states of a job, and its reasons for them. */
#pragma once

#include "clients/slurm/status/job_facts.h"

typedef struct {
    const char *name;
    const char *code;
} JobState;

/* Of a job or a step. */
const JobState *job_state(const JobRow *row);

/* Takes a name or a code, in any case. Knows Slurm's other states too, which no job here is in. */
const JobState *job_state_find(const char *text);

/* True if no job that has ended is in it. */
bool job_state_is_live(const JobState *state);

/* Why it has failed, or NULL. */
const char *job_end_reason(const JobView *view);

/* Why it waits or has failed, or None. */
int64_t write_reason(GString *text, const JobContext *context, const JobRow *row);
