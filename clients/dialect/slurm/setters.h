/* setters.h - what sbatch's options do to a draft, but for those of the other headers here. */
#pragma once

#include "clients/dialect/draft.h"

OptionApply slurm_set_array, slurm_set_throttle, slurm_set_begin, slurm_set_dependency,
    slurm_set_kill_on_invalid, slurm_set_nice, slurm_set_priority, slurm_set_time, slurm_set_signal,
    slurm_set_least_time, slurm_set_deadline, slurm_set_requeue, slurm_set_no_requeue;

OptionApply slurm_set_partition, slurm_set_qos, slurm_set_constraint, slurm_set_exclusive,
    slurm_set_nodelist, slurm_set_nodefile, slurm_set_exclude, slurm_set_tmp, slurm_set_reservation,
    slurm_set_preference, slurm_check_cluster;

OptionApply slurm_set_comment, slurm_set_wckey, slurm_set_mail_type, slurm_set_mail_user,
    slurm_set_wait, slurm_set_test_only, slurm_check_wait_all_nodes, slurm_check_sampling;

/* Refuses any value but those that the option's row names, which ask for what Rota always does. */
OptionApply slurm_check_only;
