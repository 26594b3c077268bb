/* nursery.h - the idle process from which each shepherd is forked.
 *
 * The execd gives it a socket as RUN_CONTROL_FD. Each message there is a run's folder, with the
 * descriptors that run_folder.h lists.
 */
#pragma once

#include "common/error.h"

/* Returns in each new shepherd, with the run's folder (which the caller frees), the file that holds
 * its assignment, and its control FIFO as RUN_CONTROL_FD. In the idle process it returns NULL, once
 * the execd is gone. */
char *nursery_serve(int *assignment, GError **error);
