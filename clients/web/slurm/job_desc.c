/* Submitting and changing jobs, from slurmrestd's description of one. */
#include "clients/dialect/values.h"
#include "clients/web/orders.h"
#include "clients/web/slurm/rest.h"
#include "common/text.h"

#include <string.h>

/* Those before `account` are only for a new job. */
static const JobField fields[] = {
    {"script", .form = FORM_OWN},
    {"argv", .form = FORM_OWN},
    {"environment", .form = FORM_OWN},
    {"hold", "hold", FORM_FLAG},

    {"account", "account"},
    {"array", "array"},
    {"begin_time", "begin", FORM_MOMENT},
    {"clusters", "clusters"},
    {"comment", "comment"},
    {"constraints", "constraint"},
    {"cpus_per_task", "cpus-per-task"},
    {"current_working_directory", "chdir"},
    {"deadline", "deadline", FORM_MOMENT},
    {"dependency", "dependency"},
    {"distribution", "distribution"},
    {"excluded_nodes", "exclude"},
    {"licenses", "licenses"},
    {"mail_type", "mail-type"},
    {"mail_user", "mail-user"},
    {"memory_per_cpu", "mem-per-cpu"},
    {"memory_per_node", "mem"},
    {"minimum_cpus_per_node", "mincpus"},
    {"name", "job-name"},
    {"nice", "nice"},
    {"nodes", "nodes"},
    {"open_mode", "open-mode"},
    {"overcommit", "overcommit", FORM_FLAG},
    {"partition", "partition"},
    {"prefer", "prefer"},
    {"priority", "priority"},
    {"qos", "qos"},
    {"requeue", "requeue", FORM_FLAG, "no-requeue"},
    {"required_nodes", "nodelist"},
    {"reservation", "reservation"},
    {"shared", "exclusive", FORM_FLAG},
    {"sockets_per_node", "sockets-per-node"},
    {"standard_error", "error"},
    {"standard_input", "input"},
    {"standard_output", "output"},
    {"tasks", "ntasks"},
    {"tasks_per_core", "ntasks-per-core"},
    {"tasks_per_node", "ntasks-per-node"},
    {"tasks_per_socket", "ntasks-per-socket"},
    {"temporary_disk_per_node", "tmp"},
    {"threads_per_core", "threads-per-core"},
    {"time_limit", "time"},
    {"time_minimum", "time-min"},
    {"tres_per_job", "gpus"},
    {"tres_per_node", "gres"},
    {"tres_per_task", "gpus-per-task"},
    {"wckey", "wckey"},
    {0},
};

static bool asks_nothing(const char *key, const json_t *value)
{
    return json_is_null(value) || (json_is_string(value) && json_string_length(value) == 0) ||
           (json_is_array(value) && json_array_size(value) == 0) ||
           (json_is_false(value) && !g_str_equal(key, "hold") && !g_str_equal(key, "requeue"));
}

void slurm_simplify(json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe (object, next, key, value) {
        json_t *number = json_object_get(value, "number");
        if (json_is_true(json_object_get(value, "infinite"))) {
            json_object_set_new(object, key, json_string("INFINITE"));
        } else if (asks_nothing(key, value) || json_is_false(json_object_get(value, "set"))) {
            json_object_del(object, key);
        } else if (number) {
            json_object_set(object, key, number);
        }
    }
}

static void join_node_counts(json_t *job)
{
    const json_t *least = json_object_get(job, "minimum_nodes");
    const json_t *most = json_object_get(job, "maximum_nodes");
    if (json_is_integer(least) && (!most || json_is_integer(most)) &&
        !json_object_get(job, "nodes")) {
        json_object_set_new(job, "nodes",
                            json_sprintf("%" JSON_INTEGER_FORMAT "-%" JSON_INTEGER_FORMAT,
                                         json_integer_value(least),
                                         json_integer_value(most ? most : least)));
        json_object_del(job, "minimum_nodes");
        json_object_del(job, "maximum_nodes");
    }
}

/* gres/gpu:2 and gres/gpu=2 are the same. The options for GPUs take only what follows. */
static bool respell_tres(json_t *job, const char *key, const char *prefix, GError **error)
{
    g_autofree char *text = g_strdup(json_string_value(json_object_get(job, key)));
    if (!text) {
        return true;
    }
    g_strdelimit(text, "=", ':');
    if (!g_str_has_prefix(text, prefix)) {
        return error_set_about(error, ROTA_ERROR_INVALID, key, "%s takes only %sCOUNT", key,
                               prefix);
    }
    json_object_set_new(job, key, json_string(text + strlen(prefix)));
    return true;
}

/* What sbatch calls TIME_LIMIT and TIME_LIMIT_90 is TIME=100% and TIME=90% here. */
static void respell_mail(json_t *events)
{
    static const char *const names[][2] = {{"TIME=100%", "TIME_LIMIT"},
                                           {"TIME=90%", "TIME_LIMIT_90"},
                                           {"TIME=80%", "TIME_LIMIT_80"},
                                           {"TIME=50%", "TIME_LIMIT_50"}};
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
            if (g_strcmp0(json_string_value(event), names[k][0]) == 0) {
                json_string_set(event, names[k][1]);
            }
        }
    }
}

/* Brings the fields that no one option takes as they are to a form that one does. */
static bool respell(json_t *job, GError **error)
{
    slurm_simplify(job);
    join_node_counts(job);
    respell_mail(json_object_get(job, "mail_type"));
    const json_t *shared = json_object_get(job, "shared");
    if (shared) {
        const char *how = text_or(
            json_string_value(json_array_size(shared) == 1 ? json_array_get(shared, 0) : shared),
            "");
        if (!value_is_one_of(how, "none|user|mcs|oversubscribe")) {
            return error_set_about(error, ROTA_ERROR_INVALID, "shared",
                                   "shared takes one of none, user, mcs and oversubscribe");
        }
        json_object_set_new(job, "shared", json_boolean(!value_is_one_of(how, "oversubscribe")));
    }
    return respell_tres(job, "tres_per_job", "gres/gpu:", error) &&
           respell_tres(job, "tres_per_task", "gres/gpu:", error) &&
           respell_tres(job, "tres_per_node", "", error);
}

/* The job is the body's. */
static json_t *find_job(json_t *body, GError **error)
{
    static const JobField keys[] = {
        {"job", .form = FORM_OWN}, {"jobs", .form = FORM_OWN}, {"script", .form = FORM_OWN}, {0}};
    slurm_simplify(body);
    const json_t *several = json_object_get(body, "jobs");
    json_t *job = several ? json_array_get(several, 0) : json_object_get(body, "job");
    if (!orders_read_fields(body, keys, ON_LINE, NULL, error)) {
        return NULL;
    }
    if (!json_is_object(job) || json_array_size(several) > 1 ||
        (several && json_object_get(body, "job"))) {
        error_fill(error, ROTA_ERROR_INVALID, "job",
                   "describe one job, as an object under \"job\"; Rota has no heterogeneous jobs");
        return NULL;
    }
    return job;
}

static bool submit(Exchange *exchange, JobOrder *order, GError **error)
{
    Submitter *submitter = &order->submitter;
    json_auto_t *body = exchange_read_json(exchange, error);
    json_t *job = body ? find_job(body, error) : NULL;
    g_auto(GStrv) arguments = NULL;
    g_auto(GStrv) environment = NULL;
    if (!job || !respell(job, error) ||
        !orders_read_text(body, "script", &submitter->script, error) ||
        !orders_read_text(job, "script", &submitter->script, error) ||
        !orders_read_text(job, "current_working_directory", &order->directory, error) ||
        !orders_read_texts(job, "argv", &arguments, error) ||
        !orders_read_texts(job, "environment", &environment, error) ||
        !orders_read_fields(job, fields, ON_LINE, &order->settings, error)) {
        return false;
    }
    for (char **entry = environment; *entry; entry++) {
        if (**entry == '=' || !strchr(*entry, '=')) {
            return error_set_about(error, ROTA_ERROR_INVALID, "environment",
                                   "environment takes NAME=VALUE, not \"%s\"", *entry);
        }
    }
    if (order->directory && *order->directory != '/') {
        return error_set(error, ROTA_ERROR_INVALID, "current_working_directory must start with /");
    }
    submitter->script = text_or(submitter->script, "");
    order->script_size = strlen(submitter->script);
    submitter->arguments = arguments + (*arguments != NULL);
    submitter->environment = environment;
    g_auto(Receipt) receipt = {0};
    g_auto(TextList) warnings = {0};
    return orders_submit(exchange, order, &receipt, &warnings, error) &&
           slurm_reply(exchange,
                       json_pack("{sI ss so}", "job_id", (json_int_t)receipt.job, "step_id",
                                 "batch", "job_submit_user_msg", json_of_text(receipt.remarks)),
                       &warnings);
}

bool slurm_post_job(Exchange *exchange, GError **error)
{
    JobOrder order = {{DIALECT_SLURM, "script", "script"}};
    const bool posted = submit(exchange, &order, error);
    settings_clear(&order.settings);
    return posted;
}

static bool update(Exchange *exchange, Target *target, JobOrder *order, GError **error)
{
    const JobField *changeable = fields;
    while (!g_str_equal(changeable->key, "account")) {
        changeable++;
    }
    json_auto_t *job = exchange_read_json(exchange, error);
    if (!job || !slurm_target(exchange, target, error) || !respell(job, error)) {
        return false;
    }
    const json_t *hold = json_object_get(job, "hold");
    const bool steers = json_is_boolean(hold);
    const bool holds = json_is_true(hold);
    if (steers) {
        json_object_del(job, "hold");
    }
    if (!orders_read_fields(job, changeable, ON_ALTER, &order->settings, error)) {
        return false;
    }
    if (order->settings.len > 0 ? target->tasks.len > 0 : !steers) {
        return error_set(error, ROTA_ERROR_INVALID, "%s",
                         order->settings.len > 0
                             ? "an array's tasks are changed together; name the whole job"
                             : "the body names no change");
    }
    g_auto(TextList) warnings = {0};
    uint64_t tasks = 0;
    const Control control = {ACTION_HOLD, {1, target}, .holds = HOLD_USER};
    return (order->settings.len == 0 ||
            orders_change(exchange, target->job, order, &warnings, error)) &&
           (!steers || (holds ? orders_control(exchange, &control, &tasks, error)
                              : orders_release(exchange, target, &tasks, error))) &&
           slurm_reply(exchange, json_pack("{s[]}", "results"), &warnings);
}

bool slurm_update_job(Exchange *exchange, GError **error)
{
    Target target = {0};
    JobOrder order = {0};
    const bool updated = update(exchange, &target, &order, error);
    settings_clear(&order.settings);
    wire_clear(WIRE(Target), &target);
    return updated;
}
