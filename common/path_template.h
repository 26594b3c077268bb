/* path_template.h - paths with blanks that are filled when a task starts.
 *
 * The blanks are {job}, {task}, {alias} (the task's own job id, else the job's), {name}, {host},
 * {user} and {home}. {job:6} pads a number with zeros, and {task|none} gives the text after the bar
 * in a job that is no array. {{ is one brace.
 */
#pragma once

#include "common/wire.h"

/* A blank with no value (0 or NULL) stays as it is. */
typedef struct {
    uint32_t job;
    uint32_t alias;
    bool is_array;
    const uint32_t *task;
    const char *name;
    const char *host;
    const char *user;
    const char *home;
} PathValues;

/* The caller frees the result. */
char *path_template_fill(const char *template, const PathValues *values);

/* Appends text so that it stays as it is. */
void path_template_append_literal(GString *template, const char *text, gssize length);
