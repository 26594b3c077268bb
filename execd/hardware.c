#include "execd/hardware.h"

#include "common/units.h"
#include "execd/gear/gpu_search.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

static uint32_t count(Topology *topology, hwloc_obj_type_t type)
{
    return MAX(hwloc_get_nbobjs_by_type(topology, type), 1);
}

bool hardware_probe(Topology *topology, Hardware *hardware, GError **error)
{
    struct utsname names;
    struct sysinfo system;
    if (uname(&names) != 0 || sysinfo(&system) != 0) {
        return error_set_errno(error, "can't describe this host");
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
    gpu_search(&hardware->gpus);
    return true;
}

static int64_t meminfo_bytes(const char *meminfo, const char *label)
{
    const char *line = meminfo ? strstr(meminfo, label) : NULL;
    return line ? g_ascii_strtoll(line + strlen(label), NULL, 10) * 1024 : 0;
}

static double measure_use(Ticks *before)
{
    enum { FIELD_IDLE = 3, FIELD_WAITING = 4, FIELD_COUNT = 8 };
    g_autofree char *stat = NULL;
    char *at = g_file_get_contents("/proc/stat", &stat, NULL, NULL) ? strchr(stat, ' ') : NULL;
    Ticks now = {0};
    for (int field = 0; at && field < FIELD_COUNT; field++) {
        uint64_t ticks = g_ascii_strtoull(at, &at, 10);
        now.all += ticks;
        now.idle += field == FIELD_IDLE || field == FIELD_WAITING ? ticks : 0;
    }
    double all = (double)now.all - (double)before->all;
    double busy = all - ((double)now.idle - (double)before->idle);
    *before = now;
    return all > 0 ? CLAMP(100 * busy / all, 0, 100) : 0;
}

Load hardware_load(const Hardware *hardware, Ticks *ticks)
{
    g_autofree char *meminfo = NULL;
    g_file_get_contents("/proc/meminfo", &meminfo, NULL, NULL);
    int64_t available = meminfo_bytes(meminfo, "MemAvailable:");
    Load load = {.memory_free = MIN(available, hardware->memory),
                 .swap_free = meminfo_bytes(meminfo, "SwapFree:"),
                 .cpu_percent = measure_use(ticks)};
    getloadavg(load.averages, G_N_ELEMENTS(load.averages));
    return load;
}
