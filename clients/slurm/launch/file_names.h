/* file_names.h - the % patterns in the names of a step's files. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* True if it names a file for each host or task. */
bool file_name_varies(const char *pattern);

/* Fills it from a task's SLURM_* variables. The caller frees the result. */
char *file_name_fill(const char *pattern, char **variables);

/* Opens the file of a standard stream. Many may write to one at once. Returns as open() does. */
int file_name_open(const char *path, int stream, bool append);
