/* steps.h - a job's steps as Slurm shows them: its script, and the runs of each step as one row. */
#pragma once

#include "clients/report/job_row.h"

/* A step's run on one host. */
typedef struct {
    RunId run;
    const char *host;
    bool is_live;
    bool is_measured; /* it has ended, or step_measure() has asked its host */
    Usage usage;
} StepRun;

typedef struct {
    JobView view; /* first, so that the step's row leads back here */
    Running running;
    Ending ending;
    Range task;
    JobRow row;
    LIST_OF(StepRun) runs;
} Step;

/* In the place of Running.step, where 0 would name the whole job. */
#define STEP_BATCH UINT32_MAX

/* Returns NULL for a job's own row. */
static inline const Step *row_step(const JobRow *row)
{
    return row->view->running && row->view->running->step_info ? (const Step *)row->view : NULL;
}

/* As in Target.step, or STEP_BATCH. */
static inline uint32_t step_number(const Step *step)
{
    return step->running.step ? step->running.step : STEP_BATCH;
}

/* For listing_filter(). */
static inline bool row_is_live(const JobRow *row, G_GNUC_UNUSED const void *data)
{
    return !row->view->ending;
}

/* Takes the runs of steps out of a listing, which must outlast the result, and files them under the
 * jobs that stay. A run may be listed twice. */
GHashTable *steps_gather(Listing *listing);

/* A job's Step, the script first and then by number. NULL if it has not started, or for no table.
 */
const GPtrArray *steps_of(GHashTable *steps, const JobRow *job);

/* Asks what the live runs have used so far. One that has ended meanwhile stays unmeasured. */
bool step_measure(Step *step, Client *client, GError **error);

/* The outcome that says most: a lack of memory, or else the higher wait status. */
const Outcome *outcome_worse(const Outcome *one, const Outcome *other);

static inline int outcome_wait_status(const Outcome *outcome)
{
    return outcome->exit_status * 256 + outcome->signal;
}
