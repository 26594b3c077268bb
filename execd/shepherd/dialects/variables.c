#include "execd/shepherd/dialects/variables.h"

#include "common/job_spec.h"
#include "common/ranges.h"
#include "execd/shepherd/dialects/table.h"

#include <string.h>

ArrayValues array_values(Builder *builder, const char *otherwise)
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

static void common_table(Builder *b, TableFunc use)
{
    const Job *job = b->job;
    const Variable table[] = {
        {"ENVIRONMENT", "BATCH"},
        {"HOME", job->account->home, DEFAULT},
        {"HOSTNAME", job->host},
        {"LOGNAME", job->account->user, DEFAULT},
        {"PATH", JOB_DEFAULT_PATH, DEFAULT},
        {"PWD", b->scene->workdir},
        {"ROTA_CLASS", text_or(job->launch->terms.class_name, NULL)},
        {"ROTA_HOST", job->host},
        {"ROTA_JOB_ID", number(b, job->launch->run.job)},
        {"SHELL", job->account->shell, DEFAULT},
        {"TMPDIR", job->scratch},
        {"USER", job->account->user, DEFAULT},
    };
    use(b, table, G_N_ELEMENTS(table));
}

static const char *mps_percent(Builder *builder)
{
    const Launch *launch = builder->job->launch;
    WIRE_EACH (gpu, &launch->gear.gpus) {
        const GpuGrant *grant = run_gpu_grant(run_own_share(launch, builder->job->host), gpu);
        if (grant && grant->use == GPU_MPS && gpu->parts[GPU_MPS] > 0) {
            return number(builder, CLAMP(100 * grant->amount / gpu->parts[GPU_MPS], 1, 100));
        }
    }
    return NULL;
}

/* An empty list hides all GPUs. Where Rota knows of none, these are left to the site's hooks. */
static void gpu_table(Builder *b, TableFunc use)
{
    const Variable table[] = {
        {"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", mps_percent(b)},
        {"CUDA_VISIBLE_DEVICES", keep(b, text_list_join(&b->job->visible_gpus, ","))},
    };
    use(b, table, b->job->launch->gear.gpus.len > 0 ? G_N_ELEMENTS(table) : 0);
}

/* A hook of another user must read none of the owner's files by habit. */
static void stranger_table(Builder *b, TableFunc use)
{
    const Account *stranger = b->scene->stranger;
    const Variable table[] = {{"HOME", stranger->home}, {"PWD", "/"}, {"SHELL", stranger->shell}};
    use(b, table, G_N_ELEMENTS(table));
    g_hash_table_remove(b->values, "TMPDIR");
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

static gboolean is_grant(void *name, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
    return g_str_has_prefix(name, GRIDENGINE_GRANT_PREFIX);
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
            gpu_table(builder, unset);
            g_hash_table_foreach_remove(builder->values, is_grant, NULL);
        }
    }
}

/* The file has lost the difference between a newline and its escape, so such values stay. */
static void set_published(Builder *builder)
{
    char *text = (char *)keep(builder, g_strdup(text_or(builder->scene->published, "")));
    for (char *line; (line = strsep(&text, "\n"));) {
        g_autofree char *name = g_strndup(line, strcspn(line, "="));
        const char *value = g_hash_table_lookup(builder->values, name);
        if (!value || !strchr(value, '\n')) {
            set_entry(builder, line, OVERRIDE);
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

static Builder builder_make(const Job *job, const Scene *scene)
{
    return (Builder){job, scene, g_hash_table_new(g_str_hash, g_str_equal),
                     g_ptr_array_new_with_free_func(g_free)};
}

static void builder_clear(Builder *builder)
{
    g_hash_table_unref(builder->values);
    g_ptr_array_unref(builder->texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Builder, builder_clear)

GStrv variables_make(const Job *job, const Scene *scene)
{
    g_auto(Builder) builder = builder_make(job, scene);
    if (!scene->stranger) {
        set_exported(&builder);
        set_published(&builder);
    }
    WIRE_EACH (entry, job->host_variables) {
        if (g_str_has_prefix(*entry, "PATH=")) {
            put_first_on_path(&builder, *entry + strlen("PATH="));
        } else {
            set_entry(&builder, *entry, DEFAULT);
        }
    }
    common_table(&builder, set);
    gpu_table(&builder, set);
    if (job->launch->spec.dialect == DIALECT_GRIDENGINE) {
        gridengine_login_table(&builder, set);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++) {
        if (job_speaks(job, i) || (scene->is_hook && i == DIALECT_GRIDENGINE)) {
            dialects[i].table(&builder, set);
        }
    }
    if (scene->stranger) {
        stranger_table(&builder, set);
    } else if (text_is_set(job->launch->setup.pe_start)) {
        put_first_on_path(&builder, job->scratch); /* where that leaves its wrappers */
    }

    GStrv entries = g_new0(char *, g_hash_table_size(builder.values) + 1);
    GHashTableIter each;
    g_hash_table_iter_init(&each, builder.values);
    char **entry = entries;
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);) {
        *entry++ = g_strconcat(name, "=", value, NULL);
    }
    return entries;
}

char *variables_fill_blanks(const Job *job, const Scene *scene, const char *word)
{
    g_auto(Builder) builder = builder_make(job, scene);
    gridengine_blank_table(&builder, set);
    GString *text = g_string_new(NULL);
    for (const char *at = word; *at;) {
        size_t length = *at == '$' ? strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_") : 0;
        g_autofree char *name = g_strndup(at + 1, length);
        const char *value = g_hash_table_lookup(builder.values, name);
        g_string_append_len(text, value ? value : at, value ? -1 : (gssize)length + 1);
        at += length + 1;
    }
    return g_string_free(text, FALSE);
}

char *variables_format_file(GStrv variables)
{
    GString *text = g_string_new(NULL);
    for (char **variable = variables; *variable; variable++) {
        const char *rest = *variable;
        for (const char *end; (end = strchr(rest, '\n')); rest = end + 1) {
            g_string_append(g_string_append_len(text, rest, end - rest), "\\n");
        }
        g_string_append_c(g_string_append(text, rest), '\n');
    }
    return g_string_free(text, FALSE);
}
