/* gres.h - sbatch's options for GPUs, other generic resources and licenses. */
#pragma once

#include "clients/dialect/draft.h"

/* --gpus, and the three --gpus-per-... */
OptionApply slurm_set_gpus;
OptionApply slurm_set_gres, slurm_set_licenses;
