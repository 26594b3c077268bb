/* spawn.h - starting a shepherd in a run's folder, and finding one that is at work there.
 *
 * Both give the writing end of the control FIFO, or -1. It does not block, and polls as an error
 * once the shepherd is done or dead.
 */
#pragma once

#include "execd/run_folder.h"

/* With no assignment, the shepherd clears up after one that was killed. */
int spawn_shepherd(const char *program, const char *folder, const Assignment *assignment,
                   GError **error);

int spawn_find_shepherd(const char *folder);
