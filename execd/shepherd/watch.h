/* watch.h - waiting for a job or hook, while orders are taken and time is kept. */
#pragma once

#include "execd/shepherd/steer.h"

/* Returns the wait status of the process. The caller has every signal blocked, and no other child.
 *
 * In PHASE_RUNNING it must be a subreaper, and nothing of the job is left afterwards, unless the
 * outcome says so. SIGTERM kills the job, which then counts as lost. An attached job is hung up on
 * when its command has gone. */
int watch_process(Steering *steering, Phase phase, pid_t pid);
