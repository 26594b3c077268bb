/* The rules that turn #$ lines into #SBATCH lines. */
#include "clients/dialect/gridengine/resources.h"
#include "clients/dialect/values.h"
#include "clients/rota/translate/rewrite.h"
#include "common/config_object.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>

#define WILDCARDS "*?[]|&!()"

static void write_queues(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    g_autofree char *queues = text_list_join(&draft->spec.needs.queues, ",");
    if (strpbrk(queues, "@" WILDCARDS)) {
        rewrite_keep(rewrite, queues, "--partition takes only whole queues, by name");
    } else {
        rewrite_emit(rewrite, "--partition", "%s", queues);
    }
}

static void write_pe(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    const Needs *needs = &draft->spec.needs;
    const char *allocation = rewrite_pe_allocation(draft, needs->pe);
    bool one_host = g_strcmp0(allocation, "pe_slots") == 0;
    rewrite_emit(rewrite, one_host ? "--cpus-per-task" : "--ntasks", "%u",
                 needs_least_tasks(needs));
    if (!allocation) {
        rewrite_keep(rewrite, NULL, "only --config can tell whether its slots share a host");
    } else if (value_is_number(allocation)) {
        rewrite_emit(rewrite, "--ntasks-per-node", "%s", allocation);
    }
    if (ranges_count(&needs->task_counts) > 1) {
        rewrite_keep(rewrite, NULL, "Slurm takes one number of tasks, so this is the least");
    }
}

static bool write_memory(Rewrite *rewrite, const char *value)
{
    const int64_t mebibyte = 1 << 20;
    int64_t bytes = 0;
    if (!units_parse_memory(value, &bytes, NULL) || bytes <= 0) {
        return false;
    }
    int64_t mebibytes = (bytes + mebibyte - 1) / mebibyte;
    bool whole = mebibytes % 1024 == 0;
    rewrite_emit(rewrite, "--mem-per-cpu", "%" PRId64 "%c", whole ? mebibytes / 1024 : mebibytes,
                 whole ? 'G' : 'M');
    return true;
}

static bool write_runtime(Rewrite *rewrite, const char *value)
{
    int64_t seconds = 0;
    if (!units_parse_time(value, &seconds, NULL) || seconds == 0) {
        return false;
    }
    rewrite_emit(rewrite, "--time", "%s",
                 seconds == UNLIMITED ? "UNLIMITED" : units_time(seconds).text);
    return true;
}

static bool is_consumed_by(const Draft *draft, const Request *request, const char *scope)
{
    const ConfigObject *complex = config_objects_find(draft->config, "complex", request->name);
    return complex && value_is_number(request->value) &&
           g_strcmp0(attributes_get(&complex->attributes, "consumable"), scope) == 0;
}

/* Returns false if the request is not one that has an option of its own. */
static bool write_request(Rewrite *rewrite, const Draft *draft, const Request *request)
{
    if (g_str_equal(request->name, "h_rt")) {
        return write_runtime(rewrite, request->value);
    }
    if (request == gridengine_memory_request(draft)) {
        return write_memory(rewrite, request->value);
    }
    if (request == gridengine_gpu_request(draft)) {
        rewrite_emit(rewrite, "--gpus-per-node", "%s", request->value);
    } else if (g_str_equal(request->name, "exclusive")) {
        if (gridengine_is_true(request->value)) {
            rewrite_emit(rewrite, "--exclusive", NULL);
        }
    } else if (gridengine_is_class(draft, request->name) && gridengine_is_true(request->value)) {
        rewrite_emit(rewrite, "--qos", "%s", request->name);
    } else if (g_str_equal(request->name, "hostname") && !strpbrk(request->value, "@" WILDCARDS)) {
        rewrite_emit(rewrite, "--nodelist", "%s", request->value);
    } else {
        return false;
    }
    return true;
}

static void write_list(Rewrite *rewrite, const char *option, const TextList *items)
{
    g_autofree char *list = text_list_join(items, ",");
    if (items->len > 0) {
        rewrite_emit(rewrite, option, "%s", list);
    }
}

static void write_requests(Rewrite *rewrite, const Draft *draft,
                           G_GNUC_UNUSED const Setting *setting)
{
    g_auto(TextList) licenses = {0};
    g_auto(TextList) gres = {0};
    WIRE_EACH (request, &draft->spec.needs.requests) {
        if (request->soft || write_request(rewrite, draft, request)) {
            continue;
        }
        TextList *list = is_consumed_by(draft, request, "job")    ? &licenses
                         : is_consumed_by(draft, request, "host") ? &gres
                                                                  : NULL;
        g_autofree char *item = g_strconcat(request->name, list ? ":" : "=", request->value, NULL);
        if (list) {
            text_list_add(list, item);
        } else {
            rewrite_keep(rewrite, item, "Slurm has no such request");
        }
    }
    write_list(rewrite, "--licenses", &licenses);
    write_list(rewrite, "--gres", &gres);
}

static void write_array(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    g_autofree char *tasks = ranges_format(&draft->spec.tasks);
    if (!*tasks) {
        rewrite_keep(rewrite, NULL, "the job is no array");
    } else if (draft->spec.task_limit) {
        rewrite_emit(rewrite, "--array", "%s%%%u", tasks, draft->spec.task_limit);
    } else {
        rewrite_emit(rewrite, "--array", "%s", tasks);
    }
}

static void write_dependencies(Rewrite *rewrite, const Draft *draft,
                               G_GNUC_UNUSED const Setting *setting)
{
    g_auto(TextList) items = {0};
    WIRE_EACH (dependency, &draft->spec.dependencies) {
        if (dependency->job) {
            *WIRE_PUSH(&items) = g_strdup_printf(
                "%s:%u", dependency->kind == AFTER_END ? "afterany" : "aftercorr", dependency->job);
        } else {
            rewrite_keep_as(rewrite, dependency->kind == AFTER_END ? "-hold_jid" : "-hold_jid_ad",
                            dependency->name, "Slurm waits for jobs by id, not by name");
        }
    }
    write_list(rewrite, "--dependency", &items);
}

static void write_stream(Rewrite *rewrite, const Draft *draft, const Setting *setting)
{
    const JobSpec *spec = &draft->spec;
    bool array = job_spec_is_array(spec);
    const char *const spellings[] = {
        "job", array ? "%A" : "%j", "task", "%a", "name", "%x", "host", "%N", "user", "%u", NULL};
    char letter = setting->option->name[0];
    const Stream *stream = letter == 'o'   ? &spec->output
                           : letter == 'e' ? &spec->error
                                           : &spec->input;
    g_autoptr(GString) template = g_string_new(stream->path);
    g_string_replace(template, "%", "%%", 0);
    if (letter != 'i' && g_str_has_suffix(template->str, "/")) {
        g_string_append_printf(template, "{name}.%c{job}%s", letter, array ? ".{task}" : "");
    }

    g_autofree char *path = rewrite_path(template->str, spellings);
    if (letter == 'e' && spec->join_output) {
        rewrite_keep(rewrite, NULL, "with -j y it has no effect");
    } else if (!path || strchr(path, '\\')) {
        rewrite_keep(rewrite, NULL, "Slurm's paths hold no home folder or backslash");
    } else {
        rewrite_emit(rewrite,
                     letter == 'o'   ? "--output"
                     : letter == 'e' ? "--error"
                                     : "--input",
                     "%s", path);
    }
}

static void write_join(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    if (!draft->spec.join_output && !settings_find(&draft->settings, "e")) {
        rewrite_emit(rewrite, "--error", "%%x.e%s",
                     job_spec_is_array(&draft->spec) ? "%A.%a" : "%j");
    }
}

static void write_workdir(Rewrite *rewrite, const Draft *draft, const Setting *setting)
{
    g_autofree char *path = rewrite_path(draft->spec.workdir, (const char *const[]){NULL});
    if (!path) {
        rewrite_keep(rewrite, NULL, "--chdir takes no variables");
    } else if (*setting->value) {
        rewrite_emit(rewrite, "--chdir", "%s", setting->value);
    }
}

static void write_export(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, draft->export_all ? "ALL" : "", ",");
    WIRE_EACH (variable, &draft->variables) {
        if (strchr(*variable, ',')) {
            rewrite_keep_as(rewrite, "-v", *variable, "a comma ends a value of --export");
        } else {
            text_list_add(&items, *variable);
        }
    }
    write_list(rewrite, "--export", &items);
}

static void write_mail_to(Rewrite *rewrite, const Draft *draft,
                          G_GNUC_UNUSED const Setting *setting)
{
    write_list(rewrite, "--mail-user", &draft->spec.mail_to);
}

static void write_mail_events(Rewrite *rewrite, const Draft *draft,
                              G_GNUC_UNUSED const Setting *setting)
{
    uint32_t events = draft->spec.mail_events;
    g_autofree char *types =
        g_strconcat(events & MAIL_BEGIN ? ",BEGIN" : "", events & MAIL_END ? ",END" : "",
                    events & MAIL_FAIL ? ",FAIL,REQUEUE" : "", NULL);
    rewrite_emit(rewrite, "--mail-type", "%s", *types ? types + 1 : "NONE");
    if (events & MAIL_SUSPEND) {
        rewrite_keep(rewrite, "s", "Slurm sends no mail when a job is suspended");
    }
}

static void write_begin(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    g_autofree char *moment = rewrite_moment(draft->spec.begin_ms, "%Y-%m-%dT%H:%M:%S");
    rewrite_emit(rewrite, "--begin", "%s", moment);
}

static void write_priority(Rewrite *rewrite, const Draft *draft,
                           G_GNUC_UNUSED const Setting *setting)
{
    rewrite_emit(rewrite, "--nice", "%d", -draft->spec.priority);
}

static void write_rerun(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    rewrite_emit(rewrite, draft->spec.rerun ? "--requeue" : "--no-requeue", NULL);
}

static void write_sync(Rewrite *rewrite, const Draft *draft, G_GNUC_UNUSED const Setting *setting)
{
    if (draft->wait) {
        rewrite_emit(rewrite, "--wait", NULL);
    }
}

const Rule rules_to_slurm[] = {
    {"A", NULL, "--account"},
    {"h", NULL, "--hold"},
    {"N", NULL, "--job-name"},
    {"terse", NULL, "--parsable"},
    {"a", write_begin},
    {"cwd wd", write_workdir},
    {"e", write_stream},
    {"hold_jid hold_jid_ad", write_dependencies},
    {"i", write_stream},
    {"j", write_join},
    {"l", write_requests},
    {"m", write_mail_events},
    {"M", write_mail_to},
    {"o", write_stream},
    {"p", write_priority},
    {"pe", write_pe},
    {"q", write_queues},
    {"r", write_rerun},
    {"sync", write_sync},
    {"t tc", write_array},
    {"v V", write_export},
    {"clear hard soft S"}, /* -S becomes the #! line, if there is none */
    {0},
};
