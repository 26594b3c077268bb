/* pmix_host.h - the server of PMIx, with which Open MPI's processes find each other.
 *
 * libpmix has one server in a process, and calls it from a thread of its own.
 */
#pragma once

#include "clients/slurm/launch/host/host.h"

/* Describes the step to the library, and gives each task the variables that lead to it. */
void pmix_host_open(Host *host);

/* Takes a fence, question or answer from srun. */
void pmix_host_receive(Frame *frame);

/* Stops the server, if there is one, and removes its files and those that the tasks left to it. */
void pmix_host_close(void);
