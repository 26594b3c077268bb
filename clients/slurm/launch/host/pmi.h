/* pmi.h - the wire protocol of PMI-1, with which MPICH and its relatives find each other. */
#pragma once

#include "clients/slurm/launch/host/host.h"

/* Of its barriers among the step's fences. */
#define PMI_FENCE_KEY "pmi"

/* Gives each task a socket, and the variables that name it. */
void pmi_open(Host *host);

/* Answers what the task has asked. */
void pmi_serve(Host *host, Task *task);

/* Lets the tasks out of their barrier, with what all hosts have put. */
void pmi_end_barrier(Host *host, const Blob *news);
