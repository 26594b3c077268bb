/* sinfo_fields.h - the columns that sinfo can print. */
#pragma once

#include "clients/slurm/status/fields.h"

extern const FieldTable sinfo_node_fields;
extern const FieldTable sinfo_reservation_fields;
