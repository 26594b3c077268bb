#include "clients/dialect/slurm/layout.h"

#include "clients/dialect/slurm/shape.h"
#include "clients/dialect/values.h"
#include "common/job_spec.h"
#include "common/text.h"

#include <inttypes.h>

/* The binding is for a host that keeps no other job to its own processors. */
static void want_threads(Draft *draft, uint32_t per_core)
{
    draft->spec.binding.strategy = per_core == 1 ? BIND_LINEAR : BIND_NOTHING;
    draft->spec.binding.threads_per_core = per_core;
}

bool slurm_set_hint(Draft *draft, const char *value, GError **error)
{
    want_threads(draft, !value_is_one_of(value, "multithread"));
    return value_is_one_of(value, "compute_bound|memory_bound|multithread|nomultithread") ||
           error_set(error, ROTA_ERROR_INVALID,
                     "\"%s\" is not compute_bound, memory_bound, multithread or nomultithread",
                     value);
}

bool slurm_set_threads_per_core(Draft *draft, const char *value, GError **error)
{
    uint32_t count = 0;
    bool valid = slurm_parse_small(value, &count, error);
    want_threads(draft, count);
    return valid;
}

bool slurm_set_sockets(Draft *draft, const char *value, GError **error)
{
    return slurm_parse_small(value, &draft->layout.sockets, error);
}

bool slurm_set_cores_per_socket(Draft *draft, const char *value, GError **error)
{
    return slurm_parse_small(value, &draft->layout.cores_per_socket, error);
}

bool slurm_set_node_info(Draft *draft, const char *value, GError **error)
{
    static OptionApply *const setters[] = {slurm_set_sockets, slurm_set_cores_per_socket,
                                           slurm_set_threads_per_core};
    g_auto(GStrv) parts = g_strsplit(value, ":", G_N_ELEMENTS(setters));
    for (size_t i = 0; i < G_N_ELEMENTS(setters) && parts[i]; i++) {
        if (!g_str_equal(parts[i], "*") && !setters[i](draft, parts[i], error)) {
            return false;
        }
    }
    return true;
}

bool slurm_set_tasks_per_socket(Draft *draft, const char *value, GError **error)
{
    return slurm_parse_small(value, &draft->layout.tasks_per_socket, error);
}

bool slurm_set_least_cpus(Draft *draft, const char *value, GError **error)
{
    return slurm_parse_small(value, &draft->layout.least_slots, error);
}

bool slurm_set_overcommit(Draft *draft, G_GNUC_UNUSED const char *value,
                          G_GNUC_UNUSED GError **error)
{
    draft->layout.overcommits = true;
    return true;
}

bool slurm_set_fewest_nodes(Draft *draft, G_GNUC_UNUSED const char *value,
                            G_GNUC_UNUSED GError **error)
{
    draft->layout.fewest_hosts = true;
    return true;
}

bool slurm_set_spread(Draft *draft, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
    draft->spec.needs.round_robin = true;
    return true;
}

bool slurm_check_distribution(G_GNUC_UNUSED Draft *draft, const char *value, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(value, ":,", -1);
    bool valid = parts[0] != NULL;
    for (char **part = parts; *part; part++) {
        bool first = part == parts;
        valid &= value_is_one_of(*part, "*|block|cyclic|pack|nopack") ||
                 value_is_one_of(*part, first ? "arbitrary" : "fcyclic") ||
                 (first && g_str_has_prefix(*part, "plane=") &&
                  value_parse_count(*part + strlen("plane="), 1, &(uint32_t){0}, NULL));
    }
    return valid ||
           error_set(error, ROTA_ERROR_INVALID,
                     "\"%s\" is not like block, cyclic, block:cyclic, plane=4 or arbitrary", value);
}

/* ---- The whole layout ---- */

static uint32_t divide_up(uint32_t amount, uint32_t parts)
{
    return amount / parts + (amount % parts != 0);
}

static void request_count(Draft *draft, const char *complex, uint64_t count)
{
    g_autofree char *amount = g_strdup_printf("%" PRIu64, count);
    if (count > 1) {
        draft_request(draft, complex, amount, SCOPE_NONE, false);
    }
}

/* The core counts tasks by host, so a host must have the sockets that its tasks take. */
static void fit_sockets(Draft *draft)
{
    const LayoutWish *layout = &draft->layout;
    Needs *needs = &draft->spec.needs;
    uint32_t sockets = MAX(layout->sockets, 1);
    if (layout->tasks_per_socket && !needs->tasks_per_host && needs->task_counts.len) {
        needs->tasks_per_host = needs->max_hosts
                                    ? divide_up(needs_least_tasks(needs), needs->max_hosts)
                                    : layout->tasks_per_socket * sockets;
    }
    if (layout->tasks_per_socket) {
        sockets = MAX(sockets, divide_up(needs->tasks_per_host, layout->tasks_per_socket));
    }
    request_count(draft, "m_socket", sockets);
    request_count(draft, "m_core", (uint64_t)sockets * layout->cores_per_socket);
}

/* Widens the tasks until the host that has the fewest of them has enough slots. */
static void fit_least_slots(Needs *needs, uint32_t least)
{
    uint32_t each = MAX(needs->slots_per_task, 1);
    uint32_t fewest = MAX(needs->tasks_per_host, 1);
    if (least <= each) {
        return;
    }
    if (needs->task_counts.len) {
        uint32_t tasks = needs_least_tasks(needs);
        if (!needs->tasks_per_host) {
            uint32_t hosts = MAX(tasks / divide_up(least, each), 1);
            needs->tasks_per_host = divide_up(tasks, needs->min_hosts ? needs->min_hosts : hosts);
        }
        uint32_t hosts = MAX(divide_up(tasks, needs->tasks_per_host), needs->min_hosts);
        needs->min_hosts = needs->max_hosts = hosts;
        fewest = MAX(tasks - (int64_t)(hosts - 1) * needs->tasks_per_host, 1);
    }
    if (divide_up(least, fewest) > each) {
        needs->slots_per_task = divide_up(least, fewest);
    }
}

/* The job gets one task's slots on each host, and its steps learn the tasks from variables. */
static void overcommit(Draft *draft)
{
    Needs *needs = &draft->spec.needs;
    uint32_t tasks = slurm_shape_tasks(needs);
    if (tasks > 0) {
        *WIRE_PUSH(&draft->variables) = g_strdup_printf("SLURM_NTASKS=%u", tasks);
        *WIRE_PUSH(&draft->variables) = g_strdup_printf("SLURM_NPROCS=%u", tasks);
    }
    if (needs->tasks_per_host) {
        needs->min_hosts = MAX(needs->min_hosts, divide_up(tasks, needs->tasks_per_host));
        needs->max_hosts = MAX(needs->max_hosts, needs->min_hosts);
    }
    needs->tasks_per_host = 0;
    wire_clear(WIRE(RangeList), &needs->task_counts);
}

void slurm_layout_finish(Draft *draft)
{
    const LayoutWish *layout = &draft->layout;
    Needs *needs = &draft->spec.needs;
    if (layout->fewest_hosts && needs->task_counts.len == 0) {
        needs->max_hosts = needs->min_hosts;
    }
    if (layout->overcommits && draft->purpose == DRAFT_SUBMIT) {
        overcommit(draft);
    }
    fit_sockets(draft);
    fit_least_slots(needs, layout->least_slots);
}

void slurm_layout_export(Draft *draft)
{
    static const char *const variables[][2] = {
        {"cpus-per-gpu", "SLURM_CPUS_PER_GPU"},
        {"dependency", "SLURM_JOB_DEPENDENCY"},
        {"distribution", "SLURM_DISTRIBUTION"},
        {"export", "SLURM_EXPORT_ENV"},
        {"gpu-bind", "SLURM_GPU_BIND"},
        {"gpus", "SLURM_GPUS"},
        {"gpus-per-node", "SLURM_GPUS_PER_NODE"},
        {"gpus-per-socket", "SLURM_GPUS_PER_SOCKET"},
        {"gpus-per-task", "SLURM_GPUS_PER_TASK"},
        {"mem-per-gpu", "SLURM_MEM_PER_GPU"},
        {"ntasks-per-core", "SLURM_NTASKS_PER_CORE"},
        {"ntasks-per-gpu", "SLURM_NTASKS_PER_GPU"},
        {"ntasks-per-socket", "SLURM_NTASKS_PER_SOCKET"},
        {"overcommit", "SLURM_OVERCOMMIT"},
        {"threads-per-core", "SLURM_THREADS_PER_CORE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = settings_value(&draft->settings, variables[i][0]);
        if (value && g_str_has_prefix(value, "plane=")) {
            *WIRE_PUSH(&draft->variables) =
                g_strconcat("SLURM_DIST_PLANESIZE", strchr(value, '='), NULL);
            value = "plane";
        }
        if (value) {
            *WIRE_PUSH(&draft->variables) =
                g_strconcat(variables[i][1], "=", text_or(value, "1"), NULL);
        }
    }
}
