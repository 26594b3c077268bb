/* The rules that turn #SBATCH lines into #$ lines. */
#include "clients/dialect/slurm/shape.h"
#include "clients/rota/translate/rewrite.h"
#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <string.h>

/* Slurm's defaults, which Grid Engine has to be told. */
static void write_defaults(Rewrite *rewrite, const Draft *draft,
                           G_GNUC_UNUSED const Setting *setting)
{
    if (!settings_find(&draft->settings, "chdir")) {
        rewrite_emit(rewrite, "-cwd", NULL);
    }
    if (draft->export_all) {
        rewrite_emit(rewrite, "-V", NULL);
    }
    if (draft->spec.join_output) {
        rewrite_emit(rewrite, "-j", "y");
    }
}

static bool is_on_one_host(const Needs *needs)
{
    return needs->max_hosts == 1 || MAX(slurm_shape_tasks(needs), needs->min_hosts) <= 1;
}

static void write_shape(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    const Needs *needs = &draft->spec.needs;
    bool one_host = is_on_one_host(needs);
    g_autofree char *fixed = g_strdup_printf("%" PRIu64, (uint64_t)needs->tasks_per_host *
                                                             MAX(needs->slots_per_task, 1));
    const char *exact = rewrite_pe_name(draft, one_host ? "pe_slots" : fixed);
    const char *pe = exact ? exact : rewrite_pe_name(draft, "fill_up|round_robin");
    g_autofree char *option = g_strconcat("-pe ", text_or(pe, one_host ? "smp" : "mpi"), NULL);
    rewrite_emit(rewrite, option, "%" PRIu64, slurm_shape_slots(needs));

    static const char *const layout[] = {"--nodes", "--ntasks-per-node", "--cpus-per-task"};
    for (size_t i = 0; !exact && i < G_N_ELEMENTS(layout); i++) {
        const char *value = settings_value(&draft->settings, layout[i] + 2);
        if (value) {
            rewrite_keep_as(rewrite, layout[i], value,
                            "the parallel environment decides how the slots are spread");
        }
    }
}

static void write_memory(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    const int64_t mebibyte = 1 << 20;
    const Needs *needs = &draft->spec.needs;
    int64_t bytes = needs->memory_per_slot;
    if (needs->memory_per_host > 0 && (needs->min_hosts || is_on_one_host(needs))) {
        int64_t slots = MAX((int64_t)slurm_shape_slots(needs) / MAX(needs->min_hosts, 1), 1);
        bytes = (needs->memory_per_host / slots + mebibyte - 1) / mebibyte * mebibyte;
    }
    if (bytes > 0) {
        rewrite_emit(rewrite, "-l", "h_data=%s", units_memory(bytes).text);
    } else {
        rewrite_keep(rewrite, NULL, "h_data is an amount for each slot, which this does not tell");
    }
}

static void write_time(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    rewrite_emit(rewrite, "-l", "h_rt=%s", units_time(draft->spec.needs.runtime_s).text);
}

static void write_requests(Rewrite *rewrite, const Draft *draft,
                           G_GNUC_UNUSED const Setting *setting)
{
    if (draft->gpus.count &&
        (draft->gpus.scope == GPUS_PER_HOST || is_on_one_host(&draft->spec.needs))) {
        rewrite_emit(rewrite, "-l", "gpu=%" PRIu64,
                     draft->gpus.scope == GPUS_PER_HOST ? draft->gpus.count
                                                        : slurm_shape_gpus(draft));
    } else if (draft->gpus.count) {
        const char *option = draft->gpus.scope == GPUS_PER_JOB ? "--gpus" : "--gpus-per-task";
        rewrite_keep_as(rewrite, option, settings_value(&draft->settings, option + 2),
                        "Grid Engine counts GPUs for each host");
    }
    WIRE_EACH (request, &draft->spec.needs.requests) {
        rewrite_emit(rewrite, "-l", "%s=%s", request->name, request->value);
    }
}

static void write_class(Rewrite *rewrite, G_GNUC_UNUSED const Draft *draft, const Setting *setting)
{
    rewrite_emit(rewrite, "-l", "%s", setting->value);
}

static void write_exclusive(Rewrite *rewrite, G_GNUC_UNUSED const Draft *draft,
                            G_GNUC_UNUSED const Setting *setting)
{
    rewrite_emit(rewrite, "-l", "exclusive");
}

static void write_hosts(Rewrite *rewrite, const Draft *draft, const Setting *setting)
{
    const Needs *needs = &draft->spec.needs;
    bool excludes = g_str_equal(setting->option->name, "exclude");
    g_autofree char *excluded = text_list_join(&needs->excluded_hosts, "|");
    if (excludes && *excluded && needs->required_hosts.len != 1) {
        rewrite_emit(rewrite, "-l", "hostname=!(%s)", excluded);
    } else if (!excludes && needs->required_hosts.len == 1 && is_on_one_host(needs)) {
        rewrite_emit(rewrite, "-l", "hostname=%s", needs->required_hosts.val[0]);
    } else {
        rewrite_keep(rewrite, NULL, "hostname is one pattern, which all of a job's hosts match");
    }
}

static void write_array(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    const Range *tasks = draft->spec.tasks.val;
    if (draft->spec.tasks.len > 1 || tasks->first == 0) {
        rewrite_keep(rewrite, NULL, "-t takes one range, from 1 up");
    } else if (tasks->step > 1) {
        rewrite_emit(rewrite, "-t", "%u-%u:%u", tasks->first, tasks->last, tasks->step);
    } else {
        rewrite_emit(rewrite, "-t", "%u-%u", tasks->first, tasks->last);
    }
    if (draft->spec.task_limit) {
        rewrite_emit(rewrite, "-tc", "%u", draft->spec.task_limit);
    }
}

static void write_dependencies(Rewrite *rewrite, const Draft *draft,
                               G_GNUC_UNUSED const Setting *setting)
{
    bool exact = !draft->spec.any_dependency;
    WIRE_EACH (dependency, &draft->spec.dependencies) {
        exact &= dependency->kind == AFTER_END && dependency->tasks.len == 0;
        if (dependency->kind == AFTER_END || dependency->kind == AFTER_SUCCESS) {
            rewrite_emit(rewrite, "-hold_jid", "%u", dependency->job);
        } else if (dependency->kind == AFTER_SAME_TASK_SUCCESS) {
            rewrite_emit(rewrite, "-hold_jid_ad", "%u", dependency->job);
        }
    }
    if (!exact) {
        rewrite_keep(rewrite, NULL, "Grid Engine only waits for jobs to end, however they do");
    }
}

static void write_stream(Rewrite *rewrite, const Draft *draft, const Setting *setting)
{
    const JobSpec *spec = &draft->spec;
    const char *const spellings[] = {
        "job",  "$JOB_ID",   "task",  "$TASK_ID",
        "name", "$JOB_NAME", "host",  "$HOSTNAME",
        "user", "$USER",     "alias", job_spec_is_array(spec) ? "$JOB_ID.$TASK_ID" : "$JOB_ID",
        NULL};
    char option[] = {'-', setting->option->name[0], '\0'};
    const Stream *stream = option[1] == 'o'   ? &spec->output
                           : option[1] == 'e' ? &spec->error
                                              : &spec->input;
    g_autofree char *path = rewrite_path(stream->path, spellings);
    if (path) {
        rewrite_emit(rewrite, option, "%s%s", strchr(path, ':') ? ":" : "", path);
    } else {
        rewrite_keep(rewrite, NULL, "Grid Engine pads no numbers in a path");
    }
}

static void write_export(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    WIRE_EACH (variable, &draft->variables) {
        const char *value = strchr(*variable, '=');
        if (value && strchr(value, ',')) {
            rewrite_emit(rewrite, "-v", "%.*s='%s'", (int)(value - *variable), *variable,
                         value + 1);
        } else {
            rewrite_emit(rewrite, "-v", "%s", *variable);
        }
    }
}

static void write_mail_events(Rewrite *rewrite, const Draft *draft,
                              G_GNUC_UNUSED const Setting *setting)
{
    uint32_t events = draft->spec.mail_events;
    if (events & (MAIL_TIME_50 | MAIL_TIME_80 | MAIL_TIME_90 | MAIL_TIMEOUT)) {
        rewrite_keep(rewrite, NULL, "a part of it has no counterpart");
    }
    rewrite_emit(rewrite, "-m", "%s%s%s%s", events & MAIL_BEGIN ? "b" : "",
                 events & MAIL_END ? "e" : "",
                 events & (MAIL_FAIL | MAIL_REQUEUE | MAIL_TIMEOUT) ? "a" : "",
                 events & ~(MAIL_TIME_50 | MAIL_TIME_80 | MAIL_TIME_90) ? "" : "n");
}

static void write_begin(Rewrite *rewrite, const Draft *draft, const Setting *setting)
{
    /* Anything but a date with a year depends on when the script is submitted. */
    if (strspn(setting->value, "0123456789") != strlen("YYYY")) {
        rewrite_keep(rewrite, NULL, "-a takes only a fixed date");
        return;
    }
    g_autofree char *moment = rewrite_moment(draft->spec.begin_ms, "%Y%m%d%H%M.%S");
    rewrite_emit(rewrite, "-a", "%s", moment);
}

static void write_priority(Rewrite *rewrite, const Draft *draft,
                           G_GNUC_UNUSED const Setting *setting)
{
    rewrite_emit(rewrite, "-p", "%d", draft->spec.priority);
}

static void write_rerun(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    rewrite_emit(rewrite, "-r", draft->spec.rerun ? "y" : "n");
}

static void write_wait(Rewrite *rewrite, G_GNUC_UNUSED const Draft *draft,
                       G_GNUC_UNUSED const Setting *setting)
{
    rewrite_emit(rewrite, "-sync", "y");
}

const Rule rules_to_gridengine[] = {
    {"", write_defaults},
    {"account", NULL, "-A"},
    {"chdir", NULL, "-wd"},
    {"hold", NULL, "-h"},
    {"job-name", NULL, "-N"},
    {"mail-user", NULL, "-M"},
    {"parsable", NULL, "-terse"},
    {"partition", NULL, "-q"},
    {"array", write_array},
    {"begin", write_begin},
    {"dependency", write_dependencies},
    {"error", write_stream},
    {"exclude", write_hosts},
    {"exclusive", write_exclusive},
    {"export", write_export},
    {"gpus gpus-per-node gpus-per-task gres licenses tmp", write_requests},
    {"input", write_stream},
    {"mail-type", write_mail_events},
    {"mem mem-per-cpu", write_memory},
    {"nice priority", write_priority},
    {"nodelist", write_hosts},
    {"nodes ntasks ntasks-per-node cpus-per-task", write_shape},
    {"output", write_stream},
    {"qos", write_class},
    {"requeue no-requeue", write_rerun},
    {"time", write_time},
    {"wait", write_wait},
    {0},
};
