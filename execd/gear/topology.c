#include "execd/gear/topology.h"

#include "common/text.h"

Topology *topology_load(GError **error)
{
    g_autoptr(Topology) topology = NULL;
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0) {
        error_fill_errno(error, "can't read this host's topology");
        return NULL;
    }
    return g_steal_pointer(&topology);
}

const CpuSet *topology_all(Topology *topology)
{
    return hwloc_topology_get_topology_cpuset(topology);
}

CoreList topology_cores(Topology *topology, const CpuSet *set)
{
    CoreList cores = {0};
    g_autoptr(CpuSet) own = hwloc_bitmap_alloc();
    uint32_t socket = 0;
    uint32_t number = 0;
    EACH_CORE (core, topology) {
        hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, core);
        if (package && package->logical_index != socket) {
            socket = package->logical_index;
            number = 0;
        }
        hwloc_bitmap_and(own, core->cpuset, set);
        if (!hwloc_bitmap_iszero(own)) {
            *WIRE_PUSH(&cores) = (Core){socket, number, cpu_set_to_ids(own)};
        }
        number++;
    }
    return cores;
}

IdList topology_near(Topology *topology, const Gpu *gpu)
{
    bool by_node = text_is_set(gpu->numa_nodes);
    g_autofree char *list =
        g_strdelimit(g_strdup(by_node ? gpu->numa_nodes : text_or(gpu->cpus, "")), " ", ',');
    g_autoptr(CpuSet) listed = hwloc_bitmap_alloc();
    g_autoptr(CpuSet) near = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(by_node ? listed : near, list);
    if (by_node) {
        hwloc_cpuset_from_nodeset(topology, near, listed);
    }
    hwloc_bitmap_and(near, near, topology_all(topology));
    return cpu_set_to_ids(near);
}

CpuSet *cpu_set_from_ids(const IdList *ids)
{
    CpuSet *set = hwloc_bitmap_alloc();
    WIRE_EACH (id, ids) {
        hwloc_bitmap_set(set, *id);
    }
    return set;
}

IdList cpu_set_to_ids(const CpuSet *set)
{
    IdList ids = {0};
    EACH_CPU (cpu, set) {
        *WIRE_PUSH(&ids) = cpu;
    }
    return ids;
}
