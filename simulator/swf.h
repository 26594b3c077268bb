/* swf.h - the Standard Workload Format: a job on each line, in 18 numbers, with -1 for unknown. */
#pragma once

#include "simulator/replay.h"

/* Reads a file that is plain or gzipped. User and group N are named userN and groupN. */
bool swf_read(const char *path, Workload *workload, GError **error);

/* A trace's own lines with the schedule's waits in them, or such lines for other jobs. A job that
 * never started has the wait -1. */
bool swf_write(const char *path, const Workload *workload, const Replayed *schedule,
               GError **error);
