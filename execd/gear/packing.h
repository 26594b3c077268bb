/* packing.h - which processors a job or a step gets. It changes nothing, and asks no kernel. */
#pragma once

#include "execd/gear/topology.h"

/* What weighs on a processor, in the order in which it is avoided. */
enum {
    LOAD_BESIDE = 1, /* its core's other thread has a job that wants the core for itself */
    LOAD_SUSPENDED = 16,
    LOAD_RUNNING = 1 << 16
};

/* Chooses among `within`, the least loaded first, then near the GPUs, then as close together as
 * caches and NUMA nodes allow. It takes fewer only if `within` has no more. `loads` has an entry
 * for each of the kernel's numbers. The caller frees the result. */
CpuSet *packing_choose(Topology *topology, const CpuSet *within, const uint64_t *loads,
                       const CoreWish *wish);

/* Leaves in the set at most so many threads of each core. */
void packing_thin(Topology *topology, CpuSet *set, uint32_t threads_per_core);
