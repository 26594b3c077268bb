/* shape.h - sbatch's options for tasks, nodes, memory and generic resources. */
#pragma once

#include "clients/dialect/draft.h"

bool slurm_set_nodes(Draft *draft, const char *value, GError **error);
bool slurm_set_tasks(Draft *draft, const char *value, GError **error);
bool slurm_set_tasks_per_node(Draft *draft, const char *value, GError **error);
bool slurm_set_cpus_per_task(Draft *draft, const char *value, GError **error);
bool slurm_set_cpus_per_gpu(Draft *draft, const char *value, GError **error);

/* --mem, --mem-per-cpu and --mem-per-gpu. */
bool slurm_set_memory(Draft *draft, const char *value, GError **error);

/* --gpus, --gpus-per-node and --gpus-per-task. */
bool slurm_set_gpus(Draft *draft, const char *value, GError **error);
bool slurm_set_gres(Draft *draft, const char *value, GError **error);
bool slurm_set_licenses(Draft *draft, const char *value, GError **error);

/* What the options come to at the job's least size; 0 if they don't say. */
uint32_t slurm_shape_tasks(const Needs *needs);
uint64_t slurm_shape_slots(const Needs *needs);
uint64_t slurm_shape_gpus(const Draft *draft);

/* Reconciles the counts, and turns the wish for GPUs into a request. */
bool slurm_shape_finish(Draft *draft, GError **error);
