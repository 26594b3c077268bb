/* gres.h - sbatch's options for GPUs, other generic resources and licenses. */
#pragma once

#include "clients/dialect/draft.h"

/* --gpus, and the three --gpus-per-... */
OptionApply slurm_set_gpus;
OptionApply slurm_set_gres, slurm_set_licenses;

/* Which of a step's GPUs each of a host's tasks sees. With neither a count nor a map, all. */
typedef struct {
    uint32_t count;
    uint32_t sharers; /* so many tasks in a row see the same ones */
    IdList map;       /* one for each task in turn */
} GpuBinding;

/* Fills a zeroed binding. The caller frees its map. */
bool slurm_parse_gpu_bind(const char *text, GpuBinding *binding, GError **error);
OptionApply slurm_check_gpu_bind;
