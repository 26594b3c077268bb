/* pin.h - srun --cpu-bind and --gpu-bind. */
#pragma once

#include "clients/slurm/launch/host/host.h"

/* Ties the calling process to the task's part of the processors that the run may use. */
bool pin_task(const Host *host, const Task *task, GError **error);

/* Leaves in the task's variables only its own of the step's GPUs. */
bool pin_task_to_gpus(const Host *host, Task *task, GError **error);
