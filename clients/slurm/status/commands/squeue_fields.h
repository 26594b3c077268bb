/* squeue_fields.h - the columns that squeue can print. */
#pragma once

#include "clients/slurm/status/fields.h"

extern const FieldTable squeue_job_fields;
extern const FieldTable squeue_step_fields;
