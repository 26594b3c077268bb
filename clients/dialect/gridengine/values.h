/* values.h - paths, dates, ranges and lists as Grid Engine's commands take them. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

/* Turns ~ and $JOB_ID and its like into a path template, which the caller frees. Returns NULL for a
 * list of HOST:PATH. */
char *gridengine_parse_path(const char *text, GError **error);

/* [[CC]YY]MMDDhhmm[.SS], in local time. */
bool gridengine_parse_moment(const char *text, int64_t *time_ms, GError **error);

/* Appends each N, N-M, N- or -M of a list. */
bool gridengine_parse_slots(const char *text, RangeList *counts, GError **error);

/* Appends the one range of an array's tasks. */
bool gridengine_parse_tasks(const char *text, RangeList *tasks, GError **error);
