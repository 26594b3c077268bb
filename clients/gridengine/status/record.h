/* record.h - the accounting record of a run that has ended. */
#pragma once

#include "clients/gridengine/status/job_words.h"

#define RECORD_DEPARTMENT "defaultdepartment"

void record_print(const JobRow *row);

/* The run's traffic to and from block devices. */
int64_t record_io_bytes(const Usage *usage);
