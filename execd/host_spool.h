/* host_spool.h - the folder in which an execd keeps its runs, for one execd at a time. */
#pragma once

#include "common/error.h"

#define HOST_SPOOL_RUNS "active_jobs"
#define HOST_SPOOL_ID ".id" /* among the runs */

typedef struct {
    char *runs_folder; /* absolute */
    char *incarnation; /* changes at a reboot, and when the runs' folder is made anew */
    int lock;
} HostSpool;

/* Makes the folder if it is missing. Fails if another execd has it, or if others can write to it.
 */
HostSpool *host_spool_open(const char *path, GError **error);
void host_spool_free(HostSpool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostSpool, host_spool_free)
