/* child.h - a program that is spoken to in lines, and may hang, die or flood at any time. */
#pragma once

#include "common/error.h"

typedef struct Child Child;

/* It gets this process's environment and standard error, and ends at the latest when this does. */
Child *child_start(const char *path, GError **error);

/* Sends what is queued, closes its input, and kills it if it has not ended within the time. */
void child_end(Child *child, int patience_ms);

/* Queues a line. Line ends within it become \n and \r, so that no value can pose as a command. */
void child_say(Child *child, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sends what is queued, and returns the next line without its end. The deadline is a time of
 * g_get_monotonic_time(). The caller frees the result. */
char *child_listen(Child *child, int64_t deadline_us, GError **error);
