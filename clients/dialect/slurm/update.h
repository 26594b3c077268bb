/* update.h - the keys of `scontrol update JobId=...`, which are rows of sbatch's table. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

/* Applies one Key=Value, with the key in any case; call it from a JobEditor (clients/alter.h).
 * `view` gives the run time that TimeLimit=+N and TimeLimit-=N start from. JobId is no key here. */
bool slurm_update_apply(JobSpec *spec, const JobView *view, const char *assignment, GError **error);
