/* options.h - srun's own options, and which of sbatch's a step has. */
#pragma once

#include "clients/slurm/launch/invocation.h"

extern const Launcher srun_launcher;

typedef enum {
    STEP_OF_OWN_JOB,  /* the options have made its job */
    STEP_OF_THIS_JOB, /* the variables are its job's */
    STEP_OF_OTHER_JOB
} StepPlace;

/* Drops the settings that are a job's and not a step's, with a warning where a user would miss
 * them, and the job's counts where the command line has others. */
void options_keep_for_step(Settings *settings, StepPlace place);
