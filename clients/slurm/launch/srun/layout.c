#include "clients/slurm/launch/srun/layout.h"

#include "clients/attach/terminal.h"
#include "clients/slurm/launch/file_names.h"
#include "clients/slurm/launch/srun/programs.h"
#include "common/hostlist.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"

#include <unistd.h>

static void deal_tasks(const StepPartList *parts, uint32_t tasks, uint32_t plane, RankList *hosts)
{
    g_autofree uint32_t *given = g_new0(uint32_t, parts->len);
    for (guint host = 0; hosts->len < tasks; host = (host + 1) % parts->len) {
        for (uint32_t i = 0; (!plane || i < plane) && given[host] < parts->val[host].tasks; i++) {
            *WIRE_PUSH(hosts) = host;
            given[host]++;
        }
    }
}

/* Every host of the step must get a task, as it ends only with its last one. */
static bool place_tasks(const TextList *named, uint32_t tasks, Plan *plan, GError **error)
{
    g_autofree bool *used = g_new0(bool, plan->hosts.len);
    guint unused = plan->hosts.len;
    for (guint task = 0; task < MIN(tasks, named->len); task++) {
        for (guint host = 0; host < plan->hosts.len && plan->task_hosts.len == task; host++) {
            if (hostlist_same_host(named->val[task], plan->hosts.val[host])) {
                *WIRE_PUSH(&plan->task_hosts) = host;
                unused -= !used[host];
                used[host] = true;
            }
        }
    }
    return (plan->task_hosts.len == tasks && unused == 0) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "--distribution=arbitrary: name one node for each of the %u tasks", tasks);
}

G_GNUC_PRINTF(2, 3) static void set(Plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *WIRE_PUSH(&plan->variables) = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static void set_variables(const Step *step, Plan *plan)
{
    g_autofree uint32_t *counts = g_new0(uint32_t, plan->hosts.len);
    WIRE_EACH (host, &plan->task_hosts) {
        counts[*host]++;
    }
    g_autofree char *by_host = ranges_fold_counts(counts, plan->hosts.len);
    g_autofree char *hosts = hostlist_fold(&plan->hosts);
    const JobView *job = step->row.view;
    set(plan, "SLURM_JOB_ID=%u", step->job);
    set(plan, "SLURM_JOB_NAME=%s", step->row.spec->name);
    set(plan, "SLURM_JOB_USER=%s", job->owner.user);
    if (job_spec_is_array(step->row.spec)) {
        set(plan, "SLURM_ARRAY_JOB_ID=%u", job->job);
        set(plan, "SLURM_ARRAY_TASK_ID=%u", job->tasks.val->first);
    }
    const char *address = listener_address(step->listener);
    const char *port = strrchr(address, ':');
    set(plan, "SLURM_LAUNCH_NODE_IPADDR=%.*s", (int)(port - address), address);
    set(plan, "SLURM_SRUN_COMM_HOST=%.*s", (int)(port - address), address);
    set(plan, "SLURM_SRUN_COMM_PORT=%s", port + 1);
    set(plan, "SLURM_STEP_LAUNCHER_PORT=%s", port + 1);
    set(plan, "SLURM_STEPID=%u", plan->step);
    set(plan, "SLURM_STEP_ID=%u", plan->step);
    set(plan, "SLURM_STEP_NODELIST=%s", hosts);
    set(plan, "SLURM_STEP_NUM_NODES=%u", plan->hosts.len);
    set(plan, "SLURM_STEP_NUM_TASKS=%u", plan->task_hosts.len);
    set(plan, "SLURM_STEP_TASKS_PER_NODE=%s", by_host);
    set(plan, "SLURM_UMASK=%04o", *step->draft.spec.umask);
    if (plan->slots_per_task) {
        set(plan, "SLURM_CPUS_PER_TASK=%u", plan->slots_per_task);
    }
    if (!settings_find(&step->draft.settings, "preserve-env")) {
        set(plan, "SLURM_NNODES=%u", plan->hosts.len);
        set(plan, "SLURM_NPROCS=%u", plan->task_hosts.len);
        set(plan, "SLURM_NTASKS=%u", plan->task_hosts.len);
        set(plan, "SLURM_TASKS_PER_NODE=%s", by_host);
    }
}

static bool open_files(Step *step, GError **error)
{
    Plan *plan = &step->wishes.plan;
    g_auto(GStrv) variables = g_new0(char *, plan->variables.len + 1);
    for (guint i = 0; i < plan->variables.len; i++) {
        variables[i] = g_strdup(plan->variables.val[i]);
    }
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        const char *pattern = step->wishes.files[stream];
        step->streams[stream] = stream;
        if (stream == STDERR_FILENO && step->wishes.joins_errors) {
            step->streams[stream] = step->streams[STDOUT_FILENO];
        } else if (pattern) {
            /* A relative name starts at the tasks' folder, wherever the file is opened. */
            g_autofree char *name = file_name_fill(pattern, variables);
            const char *folder = settings_value(&step->draft.settings, "chdir");
            g_autofree char *path =
                g_build_filename(name[0] == '/' ? "" : text_or(folder, ""), name, NULL);
            step->streams[stream] = file_name_open(path, stream, plan->append);
            if (step->streams[stream] < 0) {
                return error_set_errno(error, "Could not open std%s file %s",
                                       (const char *[]){"in", "out", "err"}[stream], path);
            }
        }
    }
    return true;
}

bool layout_complete(Step *step, GError **error)
{
    Wishes *wishes = &step->wishes;
    Plan *plan = &wishes->plan;
    plan->job = step->job;
    plan->step = step->receipt.step - 1;
    client_make_token(plan->secret);
    plan->slots_per_task = step->draft.spec.needs.slots_per_task;
    plan->append = !step->draft.spec.truncate_output;
    if (plan->terminal) {
        *plan->terminal = terminal_size();
    }
    uint32_t tasks = 0;
    WIRE_EACH (part, &step->receipt.parts) {
        text_list_add(&plan->hosts, part->host);
        tasks += part->tasks;
    }
    if (wishes->task_hosts.len == 0) {
        deal_tasks(&step->receipt.parts, tasks, wishes->plane, &plan->task_hosts);
    } else if (!place_tasks(&wishes->task_hosts, tasks, plan, error)) {
        return false;
    }
    set_variables(step, plan);
    return (!settings_find(&step->draft.settings, "multi-prog") ||
            programs_assign(plan, tasks, error)) &&
           open_files(step, error);
}

bool layout_send(Step *step, GError **error)
{
    Frame frame = {FRAME_PLAN, {.plan = step->wishes.plan}};
    for (guint host = 0; host < step->receipt.parts.len; host++) {
        const StepPart *part = &step->receipt.parts.val[host];
        frame.Frame_u.plan.host = host;
        frame.Frame_u.plan.slots = part->slots;
        if (!link_send(&step->links[host], &frame)) {
            return error_set(error, ROTA_ERROR_LIMIT,
                             "the step is past a limit: %d tasks, %d arguments, or %d bytes in one",
                             MAX_RUNS, MAX_LIST, MAX_TEXT);
        }
        if (settings_find(&step->draft.settings, "verbose")) {
            launch_say("launching %s on host %s, %u tasks", step_name(step).text, part->host,
                       part->tasks);
        }
    }
    return true;
}
