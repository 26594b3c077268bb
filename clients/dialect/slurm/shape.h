/* shape.h - sbatch's options for tasks, nodes and memory. */
#pragma once

#include "clients/dialect/draft.h"

/* A count from 1 to 65535. */
bool slurm_parse_small(const char *text, uint32_t *count, GError **error);

bool slurm_set_nodes(Draft *draft, const char *value, GError **error);
bool slurm_set_tasks(Draft *draft, const char *value, GError **error);
bool slurm_set_cpus(Draft *draft, const char *value, GError **error);
bool slurm_set_tasks_per_node(Draft *draft, const char *value, GError **error);
bool slurm_set_cpus_per_task(Draft *draft, const char *value, GError **error);
bool slurm_set_cpus_per_gpu(Draft *draft, const char *value, GError **error);
bool slurm_set_tasks_per_gpu(Draft *draft, const char *value, GError **error);

/* --mem, --mem-per-cpu and --mem-per-gpu. */
bool slurm_set_memory(Draft *draft, const char *value, GError **error);

/* What the options come to at the job's least size; 0 if they don't say. */
uint32_t slurm_shape_tasks(const Needs *needs);
uint64_t slurm_shape_slots(const Needs *needs);
uint64_t slurm_shape_gpus(const Draft *draft);

/* Reconciles the counts, and turns the wish for GPUs into a request. */
bool slurm_shape_finish(Draft *draft, GError **error);
