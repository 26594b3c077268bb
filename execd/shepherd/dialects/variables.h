/* variables.h - what a job is told. Only this folder knows the dialects' names and forms.
 *
 * The caller frees each result.
 */
#pragma once

#include "execd/shepherd/job.h"

/* Returns NAME=VALUE entries in no order. */
GStrv variables_make(const Job *job, const Scene *scene);

/* Fills the $NAMEs in one word of a hook's command line. An unknown one stays as it is. */
char *variables_fill_blanks(const Job *job, const Scene *scene, const char *word);

/* The text of the `environment` and `pe_hostfile` files. */
char *variables_format_file(GStrv variables);
char *variables_format_hosts(const Job *job);

/* The Stream.file_name for a PE's hooks, given the job's own. */
char *variables_pe_file_name(const char *file_name);

/* The line that ends the error file of a job that was stopped, or NULL. */
char *variables_closing_line(const Job *job, const Outcome *outcome);
