#include "execd/shepherd/variables.h"

#include "common/hostlist.h"
#include "common/job_spec.h"
#include "common/ranges.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

typedef enum { OVERRIDE, DEFAULT } Strength; /* against a variable that the user exported */

typedef struct {
    const char *name;
    const char *value; /* NULL if this job has none */
    Strength strength;
} Variable;

typedef struct {
    const Job *job;
    const JobPaths *paths;
    GHashTable *values; /* name -> value */
    GPtrArray *texts;   /* owns those that are made here */
} Builder;

typedef void (*TableFunc)(Builder *builder, const Variable *table, size_t count);

/* ---- Values ---- */

static const char *keep(Builder *builder, char *text)
{
    g_ptr_array_add(builder->texts, text);
    return text;
}

static const char *number(Builder *builder, int64_t value)
{
    return keep(builder, g_strdup_printf("%" G_GINT64_FORMAT, value));
}

static const char *positive(Builder *builder, int64_t value)
{
    return value > 0 ? number(builder, value) : NULL;
}

static const char *mebibytes(Builder *builder, int64_t bytes)
{
    return bytes > 0 ? number(builder, (bytes + (1 << 20) - 1) >> 20) : NULL;
}

static const char *in_folder(Builder *builder, const char *name)
{
    return keep(builder, g_build_filename(builder->job->folder, name, NULL));
}

typedef struct {
    const char *task, *first, *last, *step, *count;
} ArrayValues;

static ArrayValues array_values(Builder *builder, const char *otherwise)
{
    const Launch *launch = builder->job->launch;
    const RangeList *tasks = &launch->spec.tasks;
    if (!job_spec_is_array(&launch->spec)) {
        return (ArrayValues){otherwise, otherwise, otherwise, otherwise, otherwise};
    }
    return (ArrayValues){number(builder, launch->run.task), number(builder, ranges_min(tasks)),
                         number(builder, ranges_max(tasks)),
                         number(builder, tasks->len == 1 ? tasks->val->step : 1),
                         number(builder, (int64_t)ranges_count(tasks))};
}

static const char *gridengine_arch(Builder *builder)
{
    struct utsname names;
    uname(&names);
    const char *machine = g_str_equal(names.machine, "x86_64")    ? "amd64"
                          : g_str_equal(names.machine, "aarch64") ? "arm64"
                                                                  : names.machine;
    return keep(builder, g_strconcat("lx-", machine, NULL));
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

/* ---- The tables ---- */

static void common_table(Builder *b, TableFunc use)
{
    const Job *job = b->job;
    const Variable table[] = {
        {"ENVIRONMENT", "BATCH"},
        {"HOME", job->account->home, DEFAULT},
        {"HOSTNAME", job->host},
        {"LOGNAME", job->account->user, DEFAULT},
        {"PATH", JOB_DEFAULT_PATH, DEFAULT},
        {"PWD", b->paths->workdir},
        {"ROTA_CLASS", text_or(job->launch->terms.class_name, NULL)},
        {"ROTA_HOST", job->host},
        {"ROTA_JOB_ID", number(b, job->launch->run.job)},
        {"SHELL", job->account->shell, DEFAULT},
        {"TMPDIR", job->scratch},
        {"USER", job->account->user, DEFAULT},
    };
    use(b, table, G_N_ELEMENTS(table));
}

/* These are no variables of the dialect's own, so a job of the other one inherits them. */
static void gridengine_login_table(Builder *b, TableFunc use)
{
    const Job *job = b->job;
    const Variable table[] = {
        {"HOME", job->account->home},
        {"LOGNAME", job->account->user},
        {"SHELL", job_shell(job)},
        {"USER", job->account->user},
        {"SGE_O_HOME", job->account->home, DEFAULT},
        {"SGE_O_LOGNAME", job->account->user, DEFAULT},
    };
    use(b, table, G_N_ELEMENTS(table));
}

static void gridengine_table(Builder *b, TableFunc use)
{
    const Job *job = b->job;
    const Launch *launch = job->launch;
    const JobSpec *spec = &launch->spec;
    const Placement *placement = &launch->placement;
    const char *arch = gridengine_arch(b);
    ArrayValues array = array_values(b, "undefined");
    const Variable table[] = {
        {"ARC", arch},
        {"JOB_ID", number(b, launch->run.job)},
        {"JOB_NAME", spec->name},
        {"JOB_SCRIPT", job_has_script(job) ? in_folder(b, RUN_FILE_SCRIPT) : spec->command},
        {"NHOSTS", number(b, placement->shares.len)},
        {"NQUEUES", number(b, placement->shares.len)},
        {"NSLOTS", number(b, placement_slots(placement))},
        {"PE", text_or(placement->pe, NULL)},
        {"PE_HOSTFILE", text_is_set(placement->pe) ? in_folder(b, RUN_FILE_HOSTS) : NULL},
        {"QUEUE", placement->queue},
        {"REQNAME", spec->name},
        {"REQUEST", spec->name},
        {"RESTARTED", launch->restarts ? "1" : "0"},
        {"SGE_ACCOUNT", text_or(spec->account, "sge")},
        {"SGE_ARCH", arch},
        {"SGE_CWD_PATH", b->paths->workdir},
        {"SGE_JOB_SPOOL_DIR", job->folder},
        {"SGE_O_HOST", launch->submit_host},
        {"SGE_O_WORKDIR", spec->submit_dir},
        {"SGE_STDERR_PATH", b->paths->error},
        {"SGE_STDIN_PATH", b->paths->input},
        {"SGE_STDOUT_PATH", b->paths->output},
        {"SGE_TASK_FIRST", array.first},
        {"SGE_TASK_ID", array.task},
        {"SGE_TASK_LAST", array.last},
        {"SGE_TASK_STEPSIZE", array.step},
        {"TMP", job->scratch},
    };
    use(b, table, G_N_ELEMENTS(table));
}

static void slurm_table(Builder *b, TableFunc use)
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

static const struct {
    void (*table)(Builder *builder, TableFunc use);
    const char *sign; /* if it was exported, the job was submitted from a job of this dialect */
} dialects[] = {
    [DIALECT_GRIDENGINE] = {gridengine_table, "SGE_JOB_SPOOL_DIR"},
    [DIALECT_SLURM] = {slurm_table, "SLURM_JOB_ID"},
};

/* ---- Putting them together ---- */

static void set(Builder *builder, const Variable *table, size_t count)
{
    for (const Variable *row = table; row < table + count; row++) {
        if (row->value &&
            (row->strength == OVERRIDE || !g_hash_table_contains(builder->values, row->name))) {
            g_hash_table_insert(builder->values, (char *)row->name, (char *)row->value);
        }
    }
}

static void unset(Builder *builder, const Variable *table, size_t count)
{
    for (const Variable *row = table; row < table + count; row++) {
        g_hash_table_remove(builder->values, row->name);
    }
}

static void set_entry(Builder *builder, const char *entry, Strength strength)
{
    const char *equals = strchr(entry, '=');
    if (equals && equals > entry) {
        const char *name = keep(builder, g_strndup(entry, equals - entry));
        set(builder, &(Variable){name, equals + 1, strength}, 1);
    }
}

static void set_exported(Builder *builder)
{
    const Environment *exported = &builder->job->launch->payload.environment;
    for (guint at = 0; at < exported->len;) {
        set_entry(builder, exported->val + at, OVERRIDE);
        at += strlen(exported->val + at) + 1;
    }
    /* The job that submitted this one must not pass on its own task number or host list. */
    g_hash_table_remove(builder->values, "ROTA_CLASS");
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++) {
        if (g_hash_table_contains(builder->values, dialects[i].sign)) {
            dialects[i].table(builder, unset);
        }
    }
}

static void put_first_on_path(Builder *builder, const char *folders)
{
    const char *path = text_or(g_hash_table_lookup(builder->values, "PATH"), JOB_DEFAULT_PATH);
    g_autofree char *prefix = g_strconcat(folders, ":", NULL);
    if (!g_str_has_prefix(path, prefix)) {
        set(builder, &(Variable){"PATH", keep(builder, g_strconcat(prefix, path, NULL))}, 1);
    }
}

GStrv variables_make(const Job *job, const JobPaths *paths)
{
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    Builder builder = {job, paths, values, texts};

    set_exported(&builder);
    WIRE_EACH (entry, job->host_variables) {
        if (g_str_has_prefix(*entry, "PATH=")) {
            put_first_on_path(&builder, *entry + strlen("PATH="));
        } else {
            set_entry(&builder, *entry, DEFAULT);
        }
    }
    common_table(&builder, set);
    if (job->launch->spec.dialect == DIALECT_GRIDENGINE) {
        gridengine_login_table(&builder, set);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++) {
        if (job_speaks(job, i)) {
            dialects[i].table(&builder, set);
        }
    }

    GStrv entries = g_new0(char *, g_hash_table_size(values) + 1);
    GHashTableIter each;
    g_hash_table_iter_init(&each, values);
    char **entry = entries;
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);) {
        *entry++ = g_strconcat(name, "=", value, NULL);
    }
    return entries;
}

char *variables_format_file(GStrv variables)
{
    GString *text = g_string_new(NULL);
    for (char **variable = variables; *variable; variable++) {
        g_auto(GStrv) lines = g_strsplit(*variable, "\n", -1);
        g_autofree char *line = g_strjoinv("\\n", lines);
        g_string_append_c(g_string_append(text, line), '\n');
    }
    return g_string_free(text, FALSE);
}

char *variables_format_hosts(const Placement *placement)
{
    GString *text = g_string_new(NULL);
    WIRE_EACH (share, &placement->shares) {
        g_string_append_printf(text, "%s %u %s@%s UNDEFINED\n", share->host, share->slots,
                               placement->queue, share->host);
    }
    return g_string_free(text, FALSE);
}
