/* topology.h - this host's processors as hwloc sees them, and sets of them. */
#pragma once

#include "execd/run_folder.h"

#include <hwloc.h>

/* Of processors, by the kernel's numbers. */
typedef struct hwloc_bitmap_s CpuSet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpuSet, hwloc_bitmap_free)

typedef struct hwloc_topology Topology;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Topology, hwloc_topology_destroy)

/* Without the processors that this process's cgroup withholds. */
Topology *topology_load(GError **error);

/* All of its processors. */
const CpuSet *topology_all(Topology *topology);

/* Declares `core`, each core in turn. Where hwloc knows of none, each processor is one. */
#define EACH_CORE(core, topology)                                                                  \
    for (hwloc_obj_t core = NULL;                                                                  \
         ((core) = hwloc_get_next_obj_by_depth(                                                    \
              topology, hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE), core));)

#define EACH_CPU(cpu, set) for (int cpu = -1; ((cpu) = hwloc_bitmap_next(set, cpu)) >= 0;)

/* The cores that have processors in the set, with only those. The caller frees them. */
CoreList topology_cores(Topology *topology, const CpuSet *set);

/* The processors near a GPU; none if that is not known. The caller frees them. */
IdList topology_near(Topology *topology, const Gpu *gpu);

/* The caller frees each result. */
CpuSet *cpu_set_from_ids(const IdList *ids);
IdList cpu_set_to_ids(const CpuSet *set);
