/* layout.h - sbatch's options for how tasks lie on a node's sockets, cores and threads. */
#pragma once

#include "clients/dialect/draft.h"

OptionApply slurm_set_hint, slurm_set_threads_per_core, slurm_set_sockets,
    slurm_set_cores_per_socket, slurm_set_node_info, slurm_set_tasks_per_socket,
    slurm_set_least_cpus, slurm_set_overcommit, slurm_set_fewest_nodes, slurm_set_spread,
    slurm_check_distribution;

/* Turns the draft's layout into counts and requests. */
void slurm_layout_finish(Draft *draft);

/* Exports the variables from which the job's steps take their defaults. */
void slurm_layout_export(Draft *draft);
