/* start.h - from a plan to running tasks. */
#pragma once

#include "clients/slurm/launch/host/host.h"

/* Lists this host's tasks, each with its variables. */
void start_list_tasks(Host *host);

/* Forks them, each into a process group of its own. None runs before all are there. */
void start_tasks(Host *host);
