#include "execd/hardware.h"

#include "common/units.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(hwloc_topology_t, hwloc_topology_destroy, NULL)

static uint32_t count(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    return MAX(hwloc_get_nbobjs_by_type(topology, type), 1);
}

bool hardware_probe(Hardware *hardware, GError **error)
{
    g_auto(hwloc_topology_t) topology = NULL;
    struct utsname names;
    struct sysinfo system;
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0 ||
        uname(&names) != 0 || sysinfo(&system) != 0) {
        return error_set_errno(error, "can't read this host's topology");
    }
    *hardware = (Hardware){
        .arch = g_strdup(names.machine),
        .system = g_strjoin(" ", names.sysname, names.release, NULL),
        .sockets = count(topology, HWLOC_OBJ_PACKAGE),
        .cores = count(topology, HWLOC_OBJ_CORE),
        .threads = count(topology, HWLOC_OBJ_PU),
        .slots = count(topology, HWLOC_OBJ_PU),
        .memory = (int64_t)hwloc_get_root_obj(topology)->total_memory,
        .swap = (int64_t)system.totalswap * system.mem_unit,
        .boot_ms = units_now_ms() - system.uptime * 1000,
    };
    return true;
}

static int64_t meminfo_bytes(const char *meminfo, const char *label)
{
    const char *line = meminfo ? strstr(meminfo, label) : NULL;
    return line ? g_ascii_strtoll(line + strlen(label), NULL, 10) * 1024 : 0;
}

Load hardware_load(const Hardware *hardware)
{
    g_autofree char *meminfo = NULL;
    g_file_get_contents("/proc/meminfo", &meminfo, NULL, NULL);
    int64_t available = meminfo_bytes(meminfo, "MemAvailable:");
    Load load = {.memory_free = MIN(available, hardware->memory),
                 .swap_free = meminfo_bytes(meminfo, "SwapFree:")};
    getloadavg(load.averages, G_N_ELEMENTS(load.averages));
    return load;
}
