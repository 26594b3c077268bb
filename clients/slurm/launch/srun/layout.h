/* layout.h - completing a step's plan, once the qmaster has said where it runs. */
#pragma once

#include "clients/slurm/launch/srun/step.h"

/* Numbers the tasks, sets their variables and opens the files that srun itself serves. */
bool layout_complete(Step *step, GError **error);

/* Gives each host its copy. */
bool layout_send(Step *step, GError **error);
