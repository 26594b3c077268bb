#include "clients/dialect/slurm/shape.h"

#include "clients/dialect/slurm/layout.h"
#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"

#include <inttypes.h>

bool slurm_parse_small(const char *text, uint32_t *count, GError **error)
{
    int64_t number = 0;
    bool valid = value_parse_integer(text, 1, MAX_LIST - 1, &number, error);
    *count = (uint32_t)number;
    return valid;
}

bool slurm_set_nodes(Draft *draft, const char *value, GError **error)
{
    Needs *needs = &draft->spec.needs;
    g_autofree char *least = g_strndup(value, strcspn(value, "-"));
    const char *most = value[strlen(least)] ? value + strlen(least) + 1 : least;
    return (slurm_parse_small(least, &needs->min_hosts, NULL) &&
            slurm_parse_small(most, &needs->max_hosts, NULL) &&
            needs->min_hosts <= needs->max_hosts) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "\"%s\" is not a valid node count; write N or LEAST-MOST, from 1 to %d", value,
                     MAX_LIST - 1);
}

bool slurm_set_tasks(Draft *draft, const char *value, GError **error)
{
    uint32_t count = 0;
    if (!value_parse_count(value, 1, &count, error)) {
        return false;
    }
    wire_clear(WIRE(RangeList), &draft->spec.needs.task_counts);
    ranges_add(&draft->spec.needs.task_counts, count, count, 1);
    return true;
}

bool slurm_set_cpus(Draft *draft, const char *value, GError **error)
{
    Needs *needs = &draft->spec.needs;
    uint32_t tasks = MAX(needs_least_tasks(needs), 1);
    uint32_t count = 0;
    if (!slurm_parse_small(value, &count, error)) {
        return false;
    }
    needs->slots_per_task = count / tasks;
    return count % tasks == 0 ||
           error_set(error, ROTA_ERROR_INVALID,
                     "%u CPUs don't divide evenly among %u tasks; set NumTasks first", count,
                     tasks);
}

bool slurm_set_tasks_per_node(Draft *draft, const char *value, GError **error)
{
    return slurm_parse_small(value, &draft->spec.needs.tasks_per_host, error);
}

bool slurm_set_cpus_per_task(Draft *draft, const char *value, GError **error)
{
    draft->gpus.slots_each = 0;
    return slurm_parse_small(value, &draft->spec.needs.slots_per_task, error);
}

bool slurm_set_cpus_per_gpu(Draft *draft, const char *value, GError **error)
{
    return slurm_parse_small(value, &draft->gpus.slots_each, error);
}

bool slurm_set_tasks_per_gpu(Draft *draft, const char *value, GError **error)
{
    return slurm_parse_small(value, &draft->gpus.tasks_each, error);
}

/* One source may not give two kinds of memory, but a later source overrides an earlier one. */
static bool check_one_kind_of_memory(const Draft *draft, GError **error)
{
    static const char *const kinds[] = {"mem", "mem-per-cpu", "mem-per-gpu"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const Setting *other = draft_earlier(draft, kinds[i]);
        if (other && other->option != draft->current->option &&
            other->source == draft->current->source) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "--%s and --%s are mutually exclusive; keep one of them", kinds[i],
                             draft->current->option->name);
        }
    }
    return true;
}

bool slurm_set_memory(Draft *draft, const char *value, GError **error)
{
    int64_t bytes = 0;
    if (!slurm_parse_memory(value, &bytes, error) || !check_one_kind_of_memory(draft, error)) {
        return false;
    }
    const char *kind = draft->current->option->name;
    Needs *needs = &draft->spec.needs;
    needs->memory_per_slot = g_str_equal(kind, "mem-per-cpu") ? bytes : 0;
    draft->gpus.memory_each = g_str_equal(kind, "mem-per-gpu") ? bytes : 0;
    needs->memory_per_host = bytes == 0 ? UNLIMITED : g_str_equal(kind, "mem") ? bytes : 0;
    return true;
}

/* ---- The whole shape ---- */

static uint32_t least_hosts(const Needs *needs)
{
    return MAX(MAX(needs->min_hosts, needs->required_hosts.len), 1);
}

uint32_t slurm_shape_tasks(const Needs *needs)
{
    return needs->task_counts.len ? ranges_min(&needs->task_counts)
                                  : needs->tasks_per_host * MAX(needs->min_hosts, 1);
}

uint64_t slurm_shape_slots(const Needs *needs)
{
    uint64_t tasks = slurm_shape_tasks(needs) ? slurm_shape_tasks(needs) : needs->min_hosts;
    return tasks ? tasks * MAX(needs->slots_per_task, 1) : needs->slots_per_task;
}

uint64_t slurm_shape_gpus(const Draft *draft)
{
    const Needs *needs = &draft->spec.needs;
    uint64_t count = draft->gpus.count;
    return draft->gpus.scope == GPUS_PER_HOST   ? count * MAX(needs->min_hosts, 1)
           : draft->gpus.scope == GPUS_PER_TASK ? count * needs_least_tasks(needs)
                                                : count;
}

static void fit_hosts_to_tasks(Draft *draft)
{
    Needs *needs = &draft->spec.needs;
    uint32_t tasks = needs->task_counts.len ? ranges_max(&needs->task_counts) : UINT32_MAX;
    /* scontrol changes one count at a time, and the next may set this right. */
    if (tasks < needs->min_hosts && draft->purpose == DRAFT_SUBMIT) {
        *WIRE_PUSH(&draft->warnings) =
            g_strdup_printf("can't run %u processes on %u nodes, setting nnodes to %u", tasks,
                            needs->min_hosts, tasks);
        needs->min_hosts = needs->max_hosts = tasks;
    }
}

/* Gives each host the same number of tasks, which takes a fixed number of hosts. */
static bool spread_tasks_evenly(Needs *needs, GError **error)
{
    if (needs->tasks_per_host > 0 || needs->task_counts.len == 0) {
        return true;
    }
    uint32_t tasks = needs_least_tasks(needs);
    needs->min_hosts = needs->max_hosts = least_hosts(needs);
    needs->tasks_per_host = tasks / needs->min_hosts;
    return tasks % needs->min_hosts == 0 ||
           error_set(error, ROTA_ERROR_INVALID,
                     "%u tasks with GPUs don't divide evenly among %u nodes; use --ntasks-per-node",
                     tasks, needs->min_hosts);
}

/* The core counts a resource by slot, job or host, and GPUs belong to hosts. */
static bool count_gpus_per_host(Draft *draft, uint64_t *count, GError **error)
{
    Needs *needs = &draft->spec.needs;
    *count = draft->gpus.count;
    if (draft->gpus.scope == GPUS_PER_TASK) {
        if (!spread_tasks_evenly(needs, error)) {
            return false;
        }
        *count *= MAX(needs->tasks_per_host, 1);
    } else if (draft->gpus.scope == GPUS_PER_JOB) {
        uint32_t per_host = needs->tasks_per_host;
        uint32_t hosts = per_host ? (needs_least_tasks(needs) + per_host - 1) / per_host : 1;
        needs->min_hosts = needs->max_hosts = hosts = MAX(hosts, least_hosts(needs));
        *count /= hosts;
        return draft->gpus.count % hosts == 0 ||
               error_set(error, ROTA_ERROR_INVALID,
                         "--gpus: %u don't divide evenly among %u nodes; use --gpus-per-node",
                         draft->gpus.count, hosts);
    }
    return true;
}

/* Of the tasks and the GPUs, the count that is given tells the other. */
static bool relate_gpus(Draft *draft, GError **error)
{
    GpuWish *gpus = &draft->gpus;
    Needs *needs = &draft->spec.needs;
    if (gpus->scope == GPUS_PER_SOCKET) {
        gpus->count *= draft->layout.sockets;
        gpus->scope = GPUS_PER_HOST;
        if (draft->layout.sockets == 0) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "--gpus-per-socket needs --sockets-per-node");
        }
    }
    uint32_t tasks = slurm_shape_tasks(needs);
    if (gpus->tasks_each && tasks && !gpus->count) {
        gpus->count = (tasks + gpus->tasks_each - 1) / gpus->tasks_each;
        gpus->scope = GPUS_PER_JOB;
    } else if (gpus->tasks_each && !tasks && gpus->count && gpus->scope != GPUS_PER_TASK) {
        tasks = MIN(slurm_shape_gpus(draft) * gpus->tasks_each, MAX_TASK);
        ranges_add(&needs->task_counts, tasks, tasks, 1);
        return spread_tasks_evenly(needs, error);
    } else if (gpus->tasks_each && (!tasks || slurm_shape_gpus(draft) * gpus->tasks_each < tasks)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "--ntasks-per-gpu needs a number of tasks or of GPUs, and if it has both "
                         "they must agree");
    }
    return true;
}

static bool request_gpus(Draft *draft, GError **error)
{
    const GpuWish *gpus = &draft->gpus;
    if (gpus->count == 0) {
        return (gpus->memory_each == 0 && gpus->slots_each == 0) ||
               error_set(error, ROTA_ERROR_INVALID,
                         "--%s-per-gpu needs a number of GPUs, such as --gpus=1",
                         gpus->memory_each ? "mem" : "cpus");
    }

    Needs *needs = &draft->spec.needs;
    uint64_t count = 0;
    if (!count_gpus_per_host(draft, &count, error) ||
        (gpus->slots_each && !spread_tasks_evenly(needs, error))) {
        return false;
    }
    g_autofree char *amount = g_strdup_printf("%" PRIu64, count);
    draft_request(draft, "gpu", amount, SCOPE_HOST, false);
    if (gpus->slots_each) {
        uint64_t tasks = MAX(needs->tasks_per_host, 1);
        needs->slots_per_task = MIN((count * gpus->slots_each + tasks - 1) / tasks, MAX_TASK);
    }
    return !gpus->memory_each ||
           !__builtin_mul_overflow(gpus->memory_each, count, &needs->memory_per_host) ||
           error_set(error, ROTA_ERROR_LIMIT, "--mem-per-gpu passes the limit of 1048576T in all");
}

bool slurm_shape_finish(Draft *draft, GError **error)
{
    fit_hosts_to_tasks(draft);
    if (!relate_gpus(draft, error) || !request_gpus(draft, error)) {
        return false;
    }
    slurm_layout_finish(draft);
    const Needs *needs = &draft->spec.needs;
    return needs->runtime_s <= 0 || needs->least_runtime_s <= needs->runtime_s ||
           error_set(error, ROTA_ERROR_INVALID,
                     "Invalid time-min specification: it is longer than the time limit");
}
