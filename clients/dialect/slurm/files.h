/* files.h - sbatch's options for a job's folder, streams and environment. */
#pragma once

#include "clients/dialect/draft.h"

OptionApply slurm_set_chdir, slurm_set_input, slurm_set_output, slurm_set_error,
    slurm_set_open_mode, slurm_set_export, slurm_set_export_file;
