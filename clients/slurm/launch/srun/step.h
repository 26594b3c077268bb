/* step.h - one step, from srun's side. */
#pragma once

#include "clients/attach/listener.h"
#include "clients/listing.h"
#include "clients/slurm/launch/invocation.h"
#include "clients/slurm/launch/link.h"
#include "clients/slurm/launch/srun/wishes.h"

typedef struct {
    uint32_t job;       /* as the user names it: an id, or the alias of an array's task */
    char **environment; /* srun's, within that job */
    char **command;
    bool has_made_job;
    Draft draft;
    Wishes wishes;

    Client *client;
    Site *site;
    Listener *listener;
    Listing rows;
    JobRow row; /* its job's */
    StepReceipt receipt;
    Link *links;    /* one for each of its parts */
    int streams[3]; /* where the tasks' streams lead here */
} Step;

void step_clear(Step *step);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Step, step_clear)

/* "StepId=12.0", by value. */
typedef struct {
    char text[32];
} StepName;
StepName step_name(const Step *step);

/* Waits for every part to dial. */
bool step_gather(Step *step, GError **error);

/* Returns once the qmaster knows that the parts have ended, so that their slots are free. */
void step_await_end(Step *step);
