/* gpus.h - the GPUs that a step asks of its job, and how its tasks divide them. */
#pragma once

#include "clients/slurm/launch/srun/step.h"

/* Puts the binding into the plan. Gives NULL if the step takes what its job has. */
StepGpus *gpus_for_step(Step *step);
