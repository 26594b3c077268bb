#include "clients/slurm/launch/host/pin.h"

#include "common/text.h"

#include <hwloc.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name;
    hwloc_obj_type_t unit;
    bool by_slot; /* a task gets a unit for each of its slots */
} kinds[] = {
    [PIN_NOTHING] = {"NONE"},
    [PIN_THREADS] = {"THREADS", HWLOC_OBJ_PU, true},
    [PIN_CORES] = {"CORES", HWLOC_OBJ_CORE, true},
    [PIN_SOCKETS] = {"SOCKETS", HWLOC_OBJ_PACKAGE},
    [PIN_BANKS] = {"LDOMS", HWLOC_OBJ_NUMANODE},
    [PIN_MASKS] = {"MASK"},
};

/* With more tasks than units, it starts again at the first. */
static void choose_units(hwloc_topology_t topology, const Plan *plan, const Task *task,
                         hwloc_bitmap_t set)
{
    hwloc_obj_type_t unit = kinds[plan->pinning.kind].unit;
    uint32_t each = kinds[plan->pinning.kind].by_slot ? MAX(plan->slots_per_task, 1) : 1;
    int count = hwloc_get_nbobjs_by_type(topology, unit);
    for (uint32_t i = 0; count > 0 && i < each; i++) {
        hwloc_obj_t object =
            hwloc_get_obj_by_type(topology, unit, (task->local * each + i) % count);
        hwloc_bitmap_or(set, set, object->cpuset);
    }
}

bool pin_task(const Host *host, const Task *task, GError **error)
{
    const Pinning *pinning = &host->plan.pinning;
    if (pinning->kind == PIN_NOTHING && !pinning->verbose) {
        return true;
    }
    hwloc_topology_t topology = NULL;
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0 ||
        hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) != 0 ||
        hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS) != 0) {
        return error_set_errno(error, "--cpu-bind: can't tell this node's processors");
    }
    hwloc_bitmap_t set = pinning->kind == PIN_NOTHING ? allowed : hwloc_bitmap_alloc();
    if (pinning->kind == PIN_MASKS) {
        hwloc_bitmap_list_sscanf(set, pinning->masks.val[task->local % pinning->masks.len]);
    } else if (pinning->kind != PIN_NOTHING) {
        choose_units(topology, &host->plan, task, set);
    }
    char *mask = NULL;
    char *room = NULL;
    hwloc_bitmap_taskset_asprintf(&mask, set);
    hwloc_bitmap_taskset_asprintf(&room, allowed);
    if (!hwloc_bitmap_isincluded(set, allowed) ||
        hwloc_set_cpubind(topology, set, HWLOC_CPUBIND_THREAD) != 0) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "--cpu-bind: task %u can't have the CPUs %s; the job may use %s",
                         task->rank, mask, room);
    }
    if (pinning->verbose) {
        fprintf(stderr, "cpu-bind=%s - %s, task %2u %2u [%d]: mask %s%s\n",
                kinds[pinning->kind].name, host_name(host), task->rank, task->local, getpid(), mask,
                pinning->kind == PIN_NOTHING ? "" : " set");
    }
    return true;
}

/* With more tasks than GPUs, it starts again at the first. */
bool pin_task_to_gpus(const Host *host, Task *task, GError **error)
{
    const Pinning *pinning = &host->plan.pinning;
    const IdList *map = &pinning->gpu_map;
    g_auto(TextList) all = {0};
    text_list_add_split(&all, g_environ_getenv(task->variables, "CUDA_VISIBLE_DEVICES"), ",");
    if (all.len == 0 || (pinning->gpus == 0 && map->len == 0)) {
        return true;
    }
    uint64_t first = map->len
                         ? map->val[task->local % map->len]
                         : (uint64_t)(task->local / MAX(pinning->gpu_sharers, 1)) * pinning->gpus;
    if (map->len && first >= all.len) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "--gpu-bind: task %u can't have GPU %u; the step has %u here, from 0",
                         task->rank, (guint)first, all.len);
    }
    g_auto(TextList) own = {0};
    while (own.len < CLAMP(pinning->gpus, 1, all.len)) {
        text_list_add(&own, all.val[(first + own.len) % all.len]);
    }
    g_autofree char *list = text_list_join(&own, ",");
    task_set_variable(task, "CUDA_VISIBLE_DEVICES", "%s", list);
    return true;
}
