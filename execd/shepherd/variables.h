/* variables.h - the environment that a job sees. Only this file knows the dialects' names. */
#pragma once

#include "execd/shepherd/job.h"

/* Returns NAME=VALUE entries in no order, which the caller frees. */
GStrv variables_make(const Job *job, const JobPaths *paths);

/* The text of the `environment` and `pe_hostfile` files. The caller frees it. */
char *variables_format_file(GStrv variables);
char *variables_format_hosts(const Placement *placement);
