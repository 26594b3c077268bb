/* sync.h - qsub -sync y. */
#pragma once

#include "common/rpc/client.h"

/* Waits for the job, says how each task ended, and returns qsub's exit status. From now on SIGINT
 * and SIGTERM delete the job and end the process. */
int gridengine_sync(Client *client, uint32_t job);
