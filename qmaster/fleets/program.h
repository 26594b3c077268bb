/* program.h - runs one of the site's programs, as the qmaster's user, beside the event loop. */
#pragma once

#include "common/error.h"

#include <uv.h>

typedef struct Program Program;

/* `failure` is NULL after an exit status of 0. Else it says what went wrong, in words that follow
 * the program's name, with the last line that it printed. */
typedef void (*ProgramEnded)(const char *failure, void *data);

/* Its process group is killed at the timeout. It frees itself after `ended`. */
Program *program_start(uv_loop_t *loop, char **words, char **environment, int64_t timeout_s,
                       ProgramEnded ended, void *data, GError **error);

/* Kills it, and `ended` is not called. The loop must run again. */
void program_abandon(Program *program);
