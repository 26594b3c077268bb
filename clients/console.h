/* console.h - what the commands that submit and change jobs print and ask of their process. */
#pragma once

#include "clients/dialect/option.h"

#include <stdio.h>

/* Tools choose their options by the version, so it is that of the dialect. */
#define GRIDENGINE_VERSION_LINE "SGE 8.1.9"
#define SLURM_VERSION "22.05.8"
#define SLURM_VERSION_LINE "slurm " SLURM_VERSION

/* Prints one line, with control characters escaped. The two streams stay in order. */
void console_say(FILE *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints each on standard error after the prefix, and empties the list. */
void console_warn(const char *prefix, TextList *warnings);

/* Prints the usage and the options. Returns an exit status. */
int console_help(const char *usage, const OptionTable *table, OptionUse use);

/* Returns `status`, or a failure if the output could not be written. */
int console_finish(int status);

/* The current folder, by the name that the shell has for it. The caller frees it. */
char *console_folder(GError **error);
