/* sync.h - qsub -sync y. */
#pragma once

#include "common/rpc/client.h"

/* From now on SIGINT and SIGTERM delete the job and end the process. */
void gridengine_delete_on_interrupt(uint32_t job);

/* Waits for the job, says how each task ended, and returns qsub's exit status. */
int gridengine_sync(Client *client, uint32_t job);
