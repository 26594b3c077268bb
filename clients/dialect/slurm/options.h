/* options.h - the options of sbatch, with their SBATCH_ variables and scontrol's keys. */
#pragma once

#include "clients/dialect/option.h"

extern const OptionTable slurm_options;
