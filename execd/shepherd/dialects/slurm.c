/* What a job in Slurm's dialect is told. */
#include "common/config_object.h"
#include "common/hostlist.h"
#include "common/ranges.h"
#include "common/site.h"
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
    return (Shape){keep(builder, hostlist_fold(&hosts)),
                   keep(builder, ranges_fold_counts(slots, shares->len)),
                   keep(builder, ranges_fold_counts(tasks, shares->len)), total};
}

/* "s" and 64 bits in Crockford's base 32, which sort by age and change when the job is requeued. */
static const char *unique_id(Builder *builder, uint32_t id)
{
    enum { DIGITS = 13, DIGIT_BITS = 5, RESTART_BITS = 6 };
    const Launch *launch = builder->job->launch;
    uint64_t bits = (uint64_t)(launch->submit_ms / 1000) << 32 | (uint32_t)(id << RESTART_BITS) |
                    launch->restarts % (1 << RESTART_BITS);
    char *text = g_strnfill(1 + DIGITS, 's');
    for (int place = DIGITS; place > 0; place--, bits >>= DIGIT_BITS) {
        text[place] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"[bits % (1 << DIGIT_BITS)];
    }
    return keep(builder, text);
}

static const char *requested(const Needs *needs, const char *complex)
{
    WIRE_EACH (request, &needs->requests) {
        if (!request->soft && g_str_equal(request->name, complex)) {
            return request->value;
        }
    }
    return NULL;
}

static const char *list_gpus(Builder *builder, const Share *share)
{
    g_auto(TextList) ids = {0};
    WIRE_EACH (gpu, &share->gpus) {
        text_list_add(&ids, gpu->id);
    }
    if (builder->job->launch->gear.gpus.len == 0) {
        text_list_add_split(&ids, attributes_get(&share->grants, "gpu"), " ");
    }
    return ids.len ? keep(builder, text_list_join(&ids, ",")) : NULL;
}

static const char *count_gpus(Builder *builder, const Share *share, GpuUse use)
{
    int64_t count = 0;
    WIRE_EACH (gpu, &share->gpus) {
        count += gpu->use == use ? gpu->amount : 0;
    }
    return positive(builder, count);
}

static void gpu_table(Builder *b, TableFunc use)
{
    const Launch *launch = b->job->launch;
    const Share *own = run_own_share(launch, b->job->host);
    const Variable table[] = {
        {"SLURM_GPUS_ON_NODE", launch->gear.gpus.len ? count_gpus(b, own, GPU_WHOLE)
                                                     : requested(&launch->spec.needs, "gpu")},
        {"SLURM_JOB_GPUS", list_gpus(b, job_share(b->job))},
        {"SLURM_SHARDS_ON_NODE", count_gpus(b, own, GPU_SHARDS)},
        {"SLURM_STEP_GPUS", launch->step ? list_gpus(b, own) : NULL},
    };
    use(b, table, G_N_ELEMENTS(table));
}

/* A step keeps the times that srun has from its job, and gets its own variables from rota-tasks. A
 * job that is submitted from a step must not pass for one. */
static void outside_step_table(Builder *b, TableFunc use)
{
    int64_t now_s = g_get_real_time() / G_USEC_PER_SEC;
    int64_t runtime_s = b->job->launch->terms.runtime_s;
    const Variable table[] = {
        {"SLURM_JOB_END_TIME",
         runtime_s > 0 ? number(b, now_s + MIN(runtime_s, UINT32_MAX)) : NULL},
        {"SLURM_JOB_START_TIME", number(b, now_s)},
        {"SLURM_LAUNCH_NODE_IPADDR"},
        {"SLURM_SRUN_COMM_HOST"},
        {"SLURM_SRUN_COMM_PORT"},
        {"SLURM_STEPID"},
        {"SLURM_STEP_ID"},
        {"SLURM_STEP_LAUNCHER_PORT"},
        {"SLURM_STEP_NODELIST"},
        {"SLURM_STEP_NUM_NODES"},
        {"SLURM_STEP_NUM_TASKS"},
        {"SLURM_STEP_TASKS_PER_NODE"},
    };
    use(b, table, b->job->launch->step ? 0 : G_N_ELEMENTS(table));
}

/* These would lead an MPI program to the step that it was submitted from. */
static const Variable mpi_table[] = {
    {"PMIX_BFROP_BUFFER_TYPE"},
    {"PMIX_GDS_MODULE"},
    {"PMIX_HOSTNAME"},
    {"PMIX_NAMESPACE"},
    {"PMIX_PTL_MODULE"},
    {"PMIX_RANK"},
    {"PMIX_SECURITY_MODE"},
    {"PMIX_SERVER_TMPDIR"},
    {"PMIX_SERVER_URI2"},
    {"PMIX_SERVER_URI21"},
    {"PMIX_SERVER_URI3"},
    {"PMIX_SERVER_URI4"},
    {"PMIX_SERVER_URI41"},
    {"PMIX_SYSTEM_TMPDIR"},
    {"PMIX_VERSION"},
    {"PMI_FD"},
    {"PMI_RANK"},
    {"PMI_SIZE"},
};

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
        {"SLURM_CLUSTER_NAME", CLUSTER_NAME},
        {"SLURM_CPUS_ON_NODE", number(b, shares->val->slots)},
        {"SLURM_CPUS_PER_TASK", positive(b, needs->slots_per_task)},
        {"SLURM_GTIDS", "0"},
        {"SLURM_JOBID", id},
        {"SLURM_JOB_ACCOUNT", text_or(spec->account, text_or(spec->project, NULL))},
        {"SLURM_JOB_CONSTRAINTS", text_or(needs->constraint, NULL)},
        {"SLURM_JOB_CPUS_PER_NODE", shape.slots_by_host},
        {"SLURM_JOB_GID", number(b, job->account->gid)},
        {"SLURM_JOB_ID", id},
        {"SLURM_JOB_NAME", spec->name},
        {"SLURM_JOB_NODELIST", shape.hosts},
        {"SLURM_JOB_NUM_NODES", number(b, shares->len)},
        {"SLURM_JOB_PARTITION", launch->placement.queue},
        {"SLURM_JOB_QOS", text_or(terms->class_name, "normal")},
        {"SLURM_JOB_RESERVATION", text_or(needs->reservation_name, NULL)},
        {"SLURM_JOB_SLUID", unique_id(b, launch->alias ? launch->alias : launch->run.job)},
        {"SLURM_JOB_UID", number(b, job->account->uid)},
        {"SLURM_JOB_USER", job->account->user},
        {"SLURM_LOCALID", "0"},
        {"SLURM_MEM_PER_CPU", terms->memory_per_host ? NULL : mebibytes(b, terms->memory_per_slot)},
        {"SLURM_MEM_PER_NODE", terms->memory_per_host ? mebibytes(b, shares->val->memory) : NULL},
        {"SLURM_NNODES", number(b, shares->len)},
        {"SLURM_NODEID", "0"},
        {"SLURM_NODELIST", shape.hosts},
        {"SLURM_NODE_ALIASES", "(null)"},
        {"SLURM_NPROCS", tasks},
        {"SLURM_NTASKS", tasks},
        {"SLURM_NTASKS_PER_NODE", positive(b, needs->tasks_per_host)},
        {"SLURM_PRIO_PROCESS", number(b, launch->setup.nice)},
        {"SLURM_PROCID", "0"},
        {"SLURM_RESTART_COUNT", positive(b, launch->restarts)},
        {"SLURM_SUBMIT_DIR", spec->submit_dir},
        {"SLURM_SUBMIT_HOST", launch->submit_host},
        {"SLURM_TASKS_PER_NODE", shape.tasks_by_host},
        {"SLURM_TASK_PID", number(b, getpid())},
        {"SLURM_TOPOLOGY_ADDR", job->host},
        {"SLURM_TOPOLOGY_ADDR_PATTERN", "node"},
    };
    use(b, table, G_N_ELEMENTS(table));
    use(b, mpi_table, G_N_ELEMENTS(mpi_table));
    gpu_table(b, use);
    outside_step_table(b, use);
}

char *variables_closing_line(const Job *job, const Outcome *outcome)
{
    const Launch *launch = job->launch;
    if (launch->spec.dialect == DIALECT_SLURM && outcome->cause == END_OUT_OF_MEMORY) {
        return g_strdup_printf(
            "slurmstepd: error: Detected 1 oom-kill event(s) in StepId=%u.batch.\n",
            launch->alias ? launch->alias : launch->run.job);
    }
    if (launch->spec.dialect != DIALECT_SLURM || launch->spec.attachment ||
        (outcome->cause != END_CANCELLED && outcome->cause != END_TIMEOUT &&
         outcome->cause != END_PREEMPTED)) {
        return NULL;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *moment = g_date_time_format(now, "%FT%T");
    return g_strdup_printf("slurmstepd: error: *** JOB %u ON %s CANCELLED AT %s%s ***\n",
                           launch->alias ? launch->alias : launch->run.job, job->host, moment,
                           outcome->cause == END_TIMEOUT     ? " DUE TO TIME LIMIT"
                           : outcome->cause == END_PREEMPTED ? " DUE TO PREEMPTION"
                                                             : "");
}
