/* Submitting and changing jobs. */
#include "clients/dialect/directives.h"
#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/slurm/options.h"
#include "clients/web/api/api.h"
#include "clients/web/orders.h"
#include "common/config_object.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

/* Those before `dialect` are only for a new job. */
static const JobField fields[] = {
    {"script", .form = FORM_OWN},
    {"command", .form = FORM_OWN},
    {"arguments", .form = FORM_OWN},
    {"environment", .form = FORM_OWN},
    {"directory", .form = FORM_OWN},
    {"dry_run", .form = FORM_OWN},
    {"array", "array"},
    {"hold", "hold", FORM_FLAG},
    {"gpus", "gpus"},

    {"dialect", .form = FORM_OWN},
    {"options", .form = FORM_OWN},
    {"time_limit_s", .form = FORM_OWN},
    {"name", "job-name"},
    {"comment", "comment"},
    {"queue", "partition"},
    {"class", "qos"},
    {"account", "account"},
    {"slots", "cpus-per-task"},
    {"memory", "mem"},
    {"begin", "begin", FORM_MOMENT},
    {"dependency", "dependency"},
    {"input", "input"},
    {"output", "output"},
    {"error", "error"},
    {0},
};

static bool parse_dialect(const char *name, Dialect *dialect, GError **error)
{
    if (name) {
        *dialect = g_str_equal(name, "slurm") ? DIALECT_SLURM : DIALECT_GRIDENGINE;
    }
    return !name || *dialect == DIALECT_SLURM || g_str_equal(name, "gridengine") ||
           error_set_about(error, ROTA_ERROR_INVALID, "dialect", "dialect is slurm or gridengine");
}

static bool read_options(json_t *body, Dialect dialect, OptionUse use, Settings *settings,
                         GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!orders_read_texts(body, "options", &words, error)) {
        return false;
    }
    const OptionPlace place = {dialect == DIALECT_SLURM ? &slurm_options : &gridengine_options, use,
                               "options"};
    char **rest = words;
    if (!options_read(&place, &rest, settings, error)) {
        return false;
    }
    /* These tell qsub how to read its operands. */
    for (const char *const *name = (const char *[]){"b", "C", "shell", NULL}; *name; name++) {
        if (settings_find(settings, *name)) {
            return error_set_about(error, ROTA_ERROR_INVALID, "options",
                                   "options: -%s works only with qsub; give a script or a command",
                                   *name);
        }
    }
    return !*rest || error_set_about(error, ROTA_ERROR_INVALID, "options",
                                     "options: \"%s\" belongs to no option of the dialect %s",
                                     *rest, dialect == DIALECT_SLURM ? "slurm" : "gridengine");
}

/* What a new job and a change both take. */
static bool read_settings(json_t *body, const JobField *table, OptionUse use, JobOrder *order,
                          GError **error)
{
    const json_t *limit = json_object_get(body, "time_limit_s");
    order->runtime_s = json_integer_value(limit);
    if (limit && !json_is_null(limit) &&
        (order->runtime_s < 1 || order->runtime_s > UNITS_MAX_SECONDS)) {
        return error_set_about(error, ROTA_ERROR_INVALID, "time_limit_s",
                               "time_limit_s must be a whole number of seconds, above 0");
    }
    const char *named = NULL;
    Submitter *submitter = &order->submitter;
    submitter->dialect = directives_dialect(text_or(submitter->script, ""), DIALECT_SLURM);
    return orders_read_text(body, "dialect", &named, error) &&
           parse_dialect(named, &submitter->dialect, error) &&
           read_options(body, submitter->dialect, use == ON_LINE ? ON_SCRIPT : use,
                        &order->settings, error) &&
           orders_read_fields(body, table, use, &order->settings, error);
}

static bool read_environment(json_t *body, GStrv *variables, GError **error)
{
    json_t *object = json_object_get(body, "environment");
    *variables = g_new0(char *, json_object_size(object) + 1);
    char **next = *variables;
    bool is_sound = !object || json_is_null(object) || json_is_object(object);
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach (object, name, value) {
        is_sound = is_sound && *name && !strchr(name, '=') && json_is_string(value);
        *next++ = g_strconcat(name, "=", json_string_value(value), NULL);
    }
    return is_sound || error_set_about(error, ROTA_ERROR_INVALID, "environment",
                                       "environment must be an object of names and strings");
}

static bool send_order(Exchange *exchange, JobOrder *order, GError **error)
{
    g_auto(Receipt) receipt = {0};
    g_auto(TextList) warnings = {0};
    if (!orders_submit(exchange, order, &receipt, &warnings, error)) {
        return false;
    }
    if (!order->dry_run) {
        exchange->status = HTTP_CREATED;
        attributes_set(&exchange->reply_headers, "Location",
                       brief("/api/v1/jobs/%u", receipt.job).text);
    }
    return exchange_reply(exchange, json_pack("{so so so}", "id",
                                              json_of_limit(order->dry_run ? 0 : receipt.job),
                                              "warnings", json_of_texts(&warnings),
                                              "expected_start", json_of_time(receipt.start_ms)));
}

static bool post_script(Exchange *exchange, JobOrder *order, GError **error)
{
    json_auto_t *named = json_pack("{s:s?}", "name", exchange_argument(exchange, "name"));
    if (!named) {
        return error_set_about(error, ROTA_ERROR_INVALID, "name", "name is not UTF-8");
    }
    order->submitter.script = exchange->body->str;
    order->script_size = exchange->body->len;
    order->directory = exchange_argument(exchange, "directory");
    /* curl's -d drops the line ends, and calls that a form, as it does any body. */
    json_auto_t *misplaced = json_loadb(exchange->body->str, exchange->body->len, 0, NULL);
    if (json_is_object(misplaced)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "the body is JSON, so send \"Content-Type: application/json\" with it");
    }
    if (*exchange->body->str == '#' && !strpbrk(exchange->body->str, "\r\n")) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "the script is one comment line; with curl use --data-binary, as -d drops "
                         "the line ends");
    }
    return parse_dialect(exchange_argument(exchange, "dialect"), &order->submitter.dialect,
                         error) &&
           orders_read_fields(named, fields, ON_LINE, &order->settings, error) &&
           send_order(exchange, order, error);
}

static bool post_json(Exchange *exchange, JobOrder *order, GError **error)
{
    Submitter *submitter = &order->submitter;
    json_auto_t *body = exchange_read_json(exchange, error);
    g_auto(GStrv) command = NULL;
    g_auto(GStrv) arguments = NULL;
    g_auto(GStrv) environment = NULL;
    if (!body || !orders_read_text(body, "script", &submitter->script, error) ||
        !orders_read_text(body, "directory", &order->directory, error) ||
        !orders_read_texts(body, "command", &command, error) ||
        !orders_read_texts(body, "arguments", &arguments, error) ||
        !read_environment(body, &environment, error) ||
        !read_settings(body, fields, ON_LINE, order, error)) {
        return false;
    }
    const json_t *dry_run = json_object_get(body, "dry_run");
    if (dry_run && !json_is_boolean(dry_run) && !json_is_null(dry_run)) {
        return error_set_about(error, ROTA_ERROR_INVALID, "dry_run",
                               "dry_run must be true or false");
    }
    if (exchange->query.len > 0) {
        return error_set(error, ROTA_ERROR_INVALID, "with JSON, give %s in the body",
                         exchange->query.val->name);
    }
    if (!submitter->script == !*command || (*command && *arguments)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "give a script with any arguments, or else a command as a list of words");
    }
    if (*command && !**command) {
        return error_set_about(error, ROTA_ERROR_INVALID, "command",
                               "the command's first word is empty");
    }
    g_autofree char *name = g_path_get_basename(text_or(*command, submitter->name));
    submitter->name = name;
    submitter->command = text_or(*command, submitter->command);
    submitter->arguments = *command ? command + 1 : arguments;
    submitter->without_shell = true;
    submitter->environment = environment;
    order->script_size = strlen(text_or(submitter->script, ""));
    order->dry_run = json_is_true(dry_run);
    return send_order(exchange, order, error);
}

bool post_job(Exchange *exchange, GError **error)
{
    char *none[] = {NULL};
    JobOrder order = {{DIALECT_SLURM, "script", "script", none, .environment = none}};
    const bool posted =
        (exchange_has_json(exchange) ? post_json : post_script)(exchange, &order, error);
    settings_clear(&order.settings);
    return posted;
}

bool patch_job(Exchange *exchange, GError **error)
{
    const JobField *changeable = fields;
    while (!g_str_equal(changeable->key, "dialect")) {
        changeable++;
    }
    uint32_t id = 0;
    JobOrder order = {0};
    g_auto(TextList) warnings = {0};
    json_auto_t *body =
        api_job_id(exchange, &id, error) ? exchange_read_json(exchange, error) : NULL;
    const bool changed = body && read_settings(body, changeable, ON_ALTER, &order, error) &&
                         (order.settings.len > 0 || order.runtime_s != 0 ||
                          error_set(error, ROTA_ERROR_INVALID, "the body names no change")) &&
                         orders_change(exchange, id, &order, &warnings, error);
    settings_clear(&order.settings);
    return changed && exchange_reply(exchange, json_pack("{sI so}", "id", (json_int_t)id,
                                                         "warnings", json_of_texts(&warnings)));
}
