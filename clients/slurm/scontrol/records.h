/* records.h - the layouts of scontrol show, for fields_print_record(). */
#pragma once

#include "clients/slurm/status/fields.h"

extern const FieldTable job_record, step_record, reservation_record, node_record, partition_record;
