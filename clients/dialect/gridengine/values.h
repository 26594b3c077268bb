/* values.h - paths, dates, ranges and lists as Grid Engine's commands take them. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

/* Returns NULL on failure. The caller frees the result. */
typedef char *PathParser(const char *text, GError **error);

/* Turns ~, ~USER, and $JOB_ID and its like into a path template. */
PathParser gridengine_parse_path;

/* The way back from a template. The caller frees the result. */
char *gridengine_format_path(const char *template);

/* Replaces a path and those of single hosts by [[HOST]:]PATH,... Where no host is named, a comma is
 * part of the one path. */
bool gridengine_parse_by_host(const char *text, PathParser *parse, char **general,
                              AttributeList *by_host, GError **error);

/* [env|pe|set] STRATEGY, into a zeroed binding. */
bool gridengine_parse_binding(const char *text, Binding *binding, GError **error);

/* [[CC]YY]MMDDhhmm[.SS], in local time. */
bool gridengine_parse_moment(const char *text, int64_t *time_ms, GError **error);

/* Appends each N, N-M, N- or -M of a list. */
bool gridengine_parse_slots(const char *text, RangeList *counts, GError **error);

/* Appends the one range of an array's tasks. */
bool gridengine_parse_tasks(const char *text, RangeList *tasks, GError **error);
