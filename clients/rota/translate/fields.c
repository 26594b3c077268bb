#include "clients/rota/translate/fields.h"

#include "clients/dialect/gridengine/resources.h"
#include "clients/dialect/slurm/shape.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static json_t *make_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static void put_text(json_t *object, const char *key, const char *text)
{
    if (text_is_set(text)) {
        g_autofree char *valid = g_utf8_make_valid(key, -1);
        json_object_set_new(object, valid, make_text(text));
    }
}

static void put_count(json_t *object, const char *key, int64_t count)
{
    if (count > 0) {
        json_object_set_new(object, key, json_integer(count));
    }
}

static void put_texts(json_t *object, const char *key, const TextList *texts)
{
    WIRE_EACH (text, texts) {
        if (text == texts->val) {
            json_object_set_new(object, key, json_array());
        }
        json_array_append_new(json_object_get(object, key), make_text(*text));
    }
}

static void put_mail_events(json_t *fields, uint32_t events)
{
    static const struct {
        MailEvent event;
        const char *name;
    } names[] = {{MAIL_BEGIN, "begin"}, {MAIL_END, "end"}, {MAIL_FAIL, "fail"}};
    json_t *list = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (events & names[i].event) {
            json_array_append_new(list, json_string(names[i].name));
        }
    }
    json_object_set_new(fields, "mail_on", list);
}

static void put_dependencies(json_t *fields, const DependencyList *dependencies)
{
    static const char *const kinds[] = {
        [AFTER_END] = "any",     [AFTER_SUCCESS] = "ok",     [AFTER_FAILURE] = "notok",
        [AFTER_START] = "start", [AFTER_SAME_TASK] = "corr", [AFTER_SAME_TASK_SUCCESS] = "corr"};
    g_autoptr(json_t) list = json_array();
    WIRE_EACH (dependency, dependencies) {
        if (dependency->kind == AFTER_NAMESAKES) {
            continue;
        }
        g_autofree char *tasks = ranges_format(&dependency->tasks);
        g_autofree char *id = g_strdup_printf("%u%s%s", dependency->job, *tasks ? "_" : "", tasks);
        json_array_append_new(list, json_pack("{ssso}", "kind", kinds[dependency->kind], "job",
                                              make_text(text_or(dependency->name, id))));
    }
    if (json_array_size(list) > 0) {
        json_object_set(fields, "after", list);
    }
}

static void put_common(json_t *fields, const Draft *draft)
{
    const JobSpec *spec = &draft->spec;
    const Settings *settings = &draft->settings;
    bool slurm = spec->dialect == DIALECT_SLURM;
    put_text(fields, "dialect", slurm ? "slurm" : "gridengine");
    put_text(fields, "name", spec->name);
    put_texts(fields, "queue", &spec->needs.queues);
    put_text(fields, "account", spec->account);
    put_text(fields, "project", spec->project);
    WIRE_EACH (range, &spec->tasks) {
        if (range == spec->tasks.val) {
            json_object_set_new(fields, "array", json_array());
        }
        json_array_append_new(json_object_get(fields, "array"),
                              json_pack("[iii]", range->first, range->last, range->step));
    }
    put_count(fields, "array_limit", spec->task_limit);
    put_text(fields, "stdout", settings_value(settings, slurm ? "output" : "o"));
    put_text(fields, "stderr", settings_value(settings, slurm ? "error" : "e"));
    put_texts(fields, "mail_to", &spec->mail_to);
    if (settings_find(settings, slurm ? "mail-type" : "m")) {
        put_mail_events(fields, spec->mail_events);
    }
    if (spec->hold) {
        json_object_set_new(fields, "hold", json_true());
    }
    put_dependencies(fields, &spec->dependencies);
}

/* Returns false if the request feeds no field. */
static bool put_request(json_t *fields, const Draft *draft, const Request *request)
{
    int64_t number = 0;
    if (g_str_equal(request->name, "h_rt")) {
        units_parse_time(request->value, &number, NULL);
        put_count(fields, "runtime_s", number);
    } else if (request == gridengine_memory_request(draft)) {
        units_parse_memory(request->value, &number, NULL);
        put_count(fields, "memory_per_slot_bytes", number);
    } else if (request == gridengine_gpu_request(draft)) {
        json_object_set_new(fields, "gpus",
                            json_integer(g_ascii_strtoll(request->value, NULL, 10)));
    } else if (g_str_equal(request->name, "exclusive")) {
        json_object_set_new(fields, "exclusive", json_boolean(gridengine_is_true(request->value)));
    } else {
        return false;
    }
    return true;
}

static void put_gridengine(json_t *fields, json_t *resources, const Draft *draft)
{
    const Needs *needs = &draft->spec.needs;
    if (text_is_set(needs->pe)) {
        put_text(fields, "pe", needs->pe);
        put_count(fields, "slots", needs_least_tasks(needs));
    }
    if (settings_find(&draft->settings, "j")) {
        json_object_set_new(fields, "join", json_boolean(draft->spec.join_output));
    }
    WIRE_EACH (setting, &draft->settings) {
        if (g_str_equal(setting->option->name, "wd") || g_str_equal(setting->option->name, "cwd")) {
            put_text(fields, "workdir", text_or(setting->value, "."));
        }
    }
    WIRE_EACH (request, &needs->requests) {
        if (!request->soft && !put_request(fields, draft, request)) {
            put_text(resources, request->name, request->value);
        }
    }
}

static void put_slurm_shape(json_t *fields, const Draft *draft)
{
    const Needs *needs = &draft->spec.needs;
    put_count(fields, "nodes", needs->min_hosts);
    put_count(fields, "tasks", slurm_shape_tasks(needs));
    put_count(fields, "cpus_per_task", needs->slots_per_task);
    put_count(fields, "slots", (int64_t)slurm_shape_slots(needs));
    put_count(fields, "gpus", (int64_t)slurm_shape_gpus(draft));
    put_count(fields, "memory_per_slot_bytes", needs->memory_per_slot);
    if (needs->memory_per_host != 0) {
        json_object_set_new(fields, "memory_per_node_bytes",
                            json_integer(MAX(needs->memory_per_host, 0)));
    }
}

static void put_slurm(json_t *fields, json_t *resources, const Draft *draft)
{
    static const char *const as_written[] = {"qos",         "nodelist", "exclude",
                                             "reservation", "tmp",      "mem-per-gpu"};
    const Settings *settings = &draft->settings;
    put_count(fields, "runtime_s", draft->spec.needs.runtime_s);
    put_slurm_shape(fields, draft);
    if (settings_find(settings, "exclusive")) {
        json_object_set_new(fields, "exclusive", json_true());
    }
    put_text(fields, "workdir", settings_value(settings, "chdir"));
    put_text(fields, "constraint", settings_value(settings, "constraint"));
    WIRE_EACH (request, &draft->spec.needs.requests) {
        put_text(resources, request->name, request->value);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(as_written); i++) {
        put_text(resources, as_written[i], settings_value(settings, as_written[i]));
    }
}

char *fields_format(const Draft *draft)
{
    g_autoptr(json_t) fields = json_object();
    g_autoptr(json_t) resources = json_object();
    put_common(fields, draft);
    (draft->spec.dialect == DIALECT_SLURM ? put_slurm : put_gridengine)(fields, resources, draft);
    if (json_object_size(resources) > 0) {
        json_object_set(fields, "resources", resources);
    }
    g_autofree char *text = json_dumps(fields, JSON_INDENT(2));
    return g_strconcat(text, "\n", NULL);
}
