/* pin.h - srun --cpu-bind. */
#pragma once

#include "clients/slurm/launch/host/host.h"

/* Ties the calling process to the task's part of the processors that the run may use. */
bool pin_task(const Host *host, const Task *task, GError **error);
