/* sacct_fields.h - the fields of sacct, in the order in which a short name is looked up. */
#pragma once

#include "clients/slurm/status/fields.h"

extern const FieldTable sacct_fields;
