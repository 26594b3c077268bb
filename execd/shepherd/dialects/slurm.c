/* What a job in Slurm's dialect is told. */
#include "common/hostlist.h"
#include "common/ranges.h"
#include "execd/shepherd/dialects/table.h"
#include "execd/shepherd/dialects/variables.h"

#include <unistd.h>

static const char *positive(Builder *builder, int64_t value)
{
    return value > 0 ? number(builder, value) : NULL;
}

static const char *mebibytes(Builder *builder, int64_t bytes)
{
    return bytes > 0 ? number(builder, (bytes + (1 << 20) - 1) >> 20) : NULL;
}

/* "4(x2),1" */
static const char *fold_counts(Builder *builder, const uint32_t *counts, guint length)
{
    GString *text = g_string_new(NULL);
    for (guint start = 0, end = 0; start < length; start = end) {
        while (end < length && counts[end] == counts[start]) {
            end++;
        }
        g_string_append_printf(text, "%s%u", start ? "," : "", counts[start]);
        if (end - start > 1) {
            g_string_append_printf(text, "(x%u)", end - start);
        }
    }
    return keep(builder, g_string_free(text, FALSE));
}

typedef struct {
    const char *hosts, *slots_by_host, *tasks_by_host;
    uint32_t tasks;
} Shape;

/* A job with whole hosts has room for more tasks than it asked for. Each host gets one, and the
 * first hosts get the rest. */
static Shape shape_values(Builder *builder)
{
    const Needs *needs = &builder->job->launch->spec.needs;
    const ShareList *shares = &builder->job->launch->placement.shares;
    g_auto(TextList) hosts = {0};
    g_autofree uint32_t *slots = g_new(uint32_t, shares->len);
    g_autofree uint32_t *tasks = g_new(uint32_t, shares->len);
    int64_t most = needs->task_counts.len ? ranges_max(&needs->task_counts) : MAX_TASK;
    uint32_t total = 0;
    for (guint i = 0; i < shares->len; i++) {
        text_list_add(&hosts, shares->val[i].host);
        slots[i] = shares->val[i].slots;
        int64_t room = MIN(slots[i] / MAX(needs->slots_per_task, 1),
                           needs->tasks_per_host ? needs->tasks_per_host : MAX_TASK);
        int64_t left = most - total - (shares->len - 1 - i);
        tasks[i] = MAX(MIN(room, left), 1);
        total += tasks[i];
    }
    return (Shape){keep(builder, hostlist_fold(&hosts)), fold_counts(builder, slots, shares->len),
                   fold_counts(builder, tasks, shares->len), total};
}

void slurm_table(Builder *b, TableFunc use)
{
    const Job *job = b->job;
    const Launch *launch = job->launch;
    const JobSpec *spec = &launch->spec;
    const Needs *needs = &spec->needs;
    const Terms *terms = &launch->terms;
    const ShareList *shares = &launch->placement.shares;
    ArrayValues array = array_values(b, NULL);
    Shape shape = shape_values(b);
    const char *id = number(b, launch->alias ? launch->alias : launch->run.job);
    const char *tasks =
        needs->task_counts.len || needs->tasks_per_host ? number(b, shape.tasks) : NULL;
    const Variable table[] = {
        {"SLURMD_NODENAME", job->host},
        {"SLURM_ARRAY_JOB_ID", array.task ? number(b, launch->run.job) : NULL},
        {"SLURM_ARRAY_TASK_COUNT", array.count},
        {"SLURM_ARRAY_TASK_ID", array.task},
        {"SLURM_ARRAY_TASK_MAX", array.last},
        {"SLURM_ARRAY_TASK_MIN", array.first},
        {"SLURM_ARRAY_TASK_STEP", array.step},
        {"SLURM_CPUS_ON_NODE", number(b, shares->val->slots)},
        {"SLURM_CPUS_PER_TASK", positive(b, needs->slots_per_task)},
        {"SLURM_GTIDS", "0"},
        {"SLURM_JOBID", id},
        {"SLURM_JOB_ACCOUNT", text_or(spec->account, NULL)},
        {"SLURM_JOB_CPUS_PER_NODE", shape.slots_by_host},
        {"SLURM_JOB_GID", number(b, job->account->gid)},
        {"SLURM_JOB_ID", id},
        {"SLURM_JOB_NAME", spec->name},
        {"SLURM_JOB_NODELIST", shape.hosts},
        {"SLURM_JOB_NUM_NODES", number(b, shares->len)},
        {"SLURM_JOB_PARTITION", launch->placement.queue},
        {"SLURM_JOB_QOS", text_or(terms->class_name, "normal")},
        {"SLURM_JOB_UID", number(b, job->account->uid)},
        {"SLURM_JOB_USER", job->account->user},
        {"SLURM_LOCALID", "0"},
        {"SLURM_MEM_PER_CPU", terms->memory_per_host ? NULL : mebibytes(b, terms->memory_per_slot)},
        {"SLURM_MEM_PER_NODE", terms->memory_per_host ? mebibytes(b, shares->val->memory) : NULL},
        {"SLURM_NNODES", number(b, shares->len)},
        {"SLURM_NODEID", "0"},
        {"SLURM_NODELIST", shape.hosts},
        {"SLURM_NPROCS", tasks},
        {"SLURM_NTASKS", tasks},
        {"SLURM_NTASKS_PER_NODE", positive(b, needs->tasks_per_host)},
        {"SLURM_PROCID", "0"},
        {"SLURM_RESTART_COUNT", positive(b, launch->restarts)},
        {"SLURM_SUBMIT_DIR", spec->submit_dir},
        {"SLURM_SUBMIT_HOST", launch->submit_host},
        {"SLURM_TASKS_PER_NODE", shape.tasks_by_host},
        {"SLURM_TASK_PID", number(b, getpid())},
    };
    use(b, table, G_N_ELEMENTS(table));
}

char *variables_closing_line(const Job *job, const Outcome *outcome)
{
    const Launch *launch = job->launch;
    if (launch->spec.dialect != DIALECT_SLURM || launch->spec.attachment ||
        (outcome->cause != END_CANCELLED && outcome->cause != END_TIMEOUT)) {
        return NULL;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *moment = g_date_time_format(now, "%FT%T");
    return g_strdup_printf("slurmstepd: error: *** JOB %u ON %s CANCELLED AT %s%s ***\n",
                           launch->alias ? launch->alias : launch->run.job, job->host, moment,
                           outcome->cause == END_TIMEOUT ? " DUE TO TIME LIMIT" : "");
}
