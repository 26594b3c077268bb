/* request.h - asking the qmaster for a step. */
#pragma once

#include "clients/slurm/launch/srun/step.h"

/* Finds the job, waits for room in it and fills the receipt. Prints why if it fails. */
bool request_step(Step *step);
