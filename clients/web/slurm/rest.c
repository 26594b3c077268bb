#include "clients/web/slurm/rest.h"

#include "clients/dialect/slurm/refusal.h"
#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "clients/web/orders.h"
#include "common/hostlist.h"
#include "common/site.h"
#include "common/text.h"
#include "common/units.h"

#include <signal.h>

/* ---- What every reply has ---- */

static json_t *envelope(const Exchange *exchange, json_t *reply, json_t *errors, json_t *warnings)
{
    g_auto(GStrv) version = g_strsplit(SLURM_VERSION, ".", 3);
    const Owner *caller = &exchange->bearer.owner;
    json_object_update_new(
        reply,
        json_pack("{s{s{ss ss ss} s{so so} s[] s{ss ss s{ss ss ss}}} so so}", "meta", "plugin",
                  "type", "openapi/slurmctld", "name", "Rota", "data_parser",
                  "data_parser/" SLURM_API_VERSION, "client", "user", json_of_text(caller->user),
                  "group", json_of_text(caller->group), "command", "slurm", "cluster", CLUSTER_NAME,
                  "release", SLURM_VERSION, "version", "major", version[0], "minor", version[1],
                  "micro", version[2], "errors", errors, "warnings", warnings));
    return reply;
}

json_t *slurm_describe_error(const Exchange *exchange, const GError *error)
{
    enum { UNSPECIFIED = -1, BAD_CREDENTIAL = 1007, DENIED = 2002, NO_JOB = 2017 };
    const int status = exchange->status;
    const bool is_no_job = g_error_matches(error, ROTA_ERROR, ROTA_ERROR_NO_JOB);
    const char *words = is_no_job ? "Invalid job id specified" : slurm_refusal(error, NULL);
    const int number = is_no_job                     ? NO_JOB
                       : status == HTTP_UNAUTHORIZED ? BAD_CREDENTIAL
                       : status == HTTP_FORBIDDEN    ? DENIED
                                                     : UNSPECIFIED;
    return envelope(exchange, json_object(),
                    json_pack("[{so si so ss}]", "description", json_of_text(error->message),
                              "error_number", number, "error",
                              json_of_text(text_or(words, error->message)), "source", "rota web"),
                    json_array());
}

bool slurm_reply(Exchange *exchange, json_t *reply, const TextList *warnings)
{
    json_t *list = json_array();
    for (guint i = 0; warnings && i < warnings->len; i++) {
        json_array_append_new(list,
                              json_pack("{so ss}", "description", json_of_text(warnings->val[i]),
                                        "source", "rota web"));
    }
    return exchange_reply(exchange, envelope(exchange, reply, json_array(), list));
}

static json_t *json_of_now(void)
{
    return json_of_optional(true, units_now_ms() / 1000);
}

/* Every listing is whole and up to date, which is all that these flags ask for. */
static bool check_flags(const Exchange *exchange, GError **error)
{
    g_auto(TextList) flags = {0};
    exchange_list(exchange, "flags", &flags);
    WIRE_EACH (flag, &flags) {
        if (!value_is_one_of(*flag, "all|detail|mixed|local|future")) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "flags takes ALL, DETAIL, MIXED, LOCAL and FUTURE, which all hold "
                             "anyway, and not %s",
                             *flag);
        }
    }
    return exchange_number(exchange, "update_time", 0, INT64_MAX, &(uint64_t){0}, error);
}

bool slurm_ping(Exchange *exchange, GError **error)
{
    const int64_t began_us = g_get_monotonic_time();
    if (!client_call(exchange->client, PROC_PULSE, &(uint32_t){0}, NULL, error)) {
        return false;
    }
    g_autofree char *host = site_host(client_address(exchange->client));
    return slurm_reply(exchange,
                       json_pack("{s[{so ss sb sI ss sb}]}", "pings", "hostname",
                                 json_of_text(host), "pinged", "UP", "responding", true, "latency",
                                 (json_int_t)(g_get_monotonic_time() - began_us), "mode", "primary",
                                 "primary", true),
                       NULL);
}

/* ---- Jobs ---- */

bool slurm_target(Exchange *exchange, Target *target, GError **error)
{
    return slurm_parse_job(exchange->operand, &target->job, &target->tasks, error);
}

typedef struct {
    JobSearch search;
    FILE *file;
    bool has_any;
} JobWriter;

static bool write_jobs(Listing *page, void *data, G_GNUC_UNUSED GError **error)
{
    JobWriter *writer = data;
    WIRE_EACH (row, page) {
        json_auto_t *job = slurm_json_of_job(&writer->search.context, row);
        fputs(writer->has_any ? "," : "", writer->file);
        json_dumpf(job, writer->file, JSON_COMPACT);
        writer->has_any = true;
    }
    return true;
}

/* The API has no pages, so the reply is put together in a file and takes no memory. */
static bool reply_with_jobs(Exchange *exchange, JobWriter *writer, GError **error)
{
    JobSearch *search = &writer->search;
    search->ended = true;
    if (!(writer->file = exchange->file = tmpfile())) {
        return error_set_errno(error, "can't make a temporary file");
    }
    fputs("{\"jobs\":[", writer->file);
    if (search->jobs.len == 0
            ? !job_search_walk(search, exchange->client, write_jobs, writer, error)
            : !job_search_run(search, exchange->client, error) ||
                  !write_jobs(&search->rows, writer, error)) {
        return false;
    }
    if (search->jobs.len > 0 && !writer->has_any) {
        return error_set(error, ROTA_ERROR_NO_JOB, "there is no job %s", exchange->operand);
    }
    json_auto_t *rest =
        envelope(exchange,
                 json_pack("{so so}", "last_update", json_of_now(), "last_backfill", json_of_now()),
                 json_array(), json_array());
    fputs("],", writer->file);
    json_dumpf(rest, writer->file, JSON_COMPACT | JSON_EMBED);
    fputs("}\n", writer->file);
    exchange->type = "application/json";
    return (fflush(writer->file) == 0 && !ferror(writer->file)) ||
           error_set_errno(error, "can't write a temporary file");
}

bool slurm_get_jobs(Exchange *exchange, GError **error)
{
    JobWriter writer = {.search.since_ms = units_now_ms() - RECENTLY_MS};
    const bool replied = check_flags(exchange, error) && reply_with_jobs(exchange, &writer, error);
    job_search_clear(&writer.search);
    return replied;
}

bool slurm_get_job(Exchange *exchange, GError **error)
{
    JobWriter writer = {0};
    const bool replied = check_flags(exchange, error) &&
                         slurm_target(exchange, WIRE_PUSH(&writer.search.jobs), error) &&
                         reply_with_jobs(exchange, &writer, error);
    job_search_clear(&writer.search);
    return replied;
}

bool slurm_cancel_job(Exchange *exchange, GError **error)
{
    Target target = {0};
    Control control = {ACTION_CANCEL, {1, &target}};
    const char *signal = exchange_argument(exchange, "signal");
    bool done = slurm_target(exchange, &target, error) &&
                (!signal || slurm_parse_signal(signal, &control.signal, error));
    control.action = signal && control.signal != SIGKILL ? ACTION_SIGNAL : ACTION_CANCEL;
    done = done && orders_control(exchange, &control, &(uint64_t){0}, error);
    wire_clear(WIRE(Target), &target);
    return done && slurm_reply(exchange, json_pack("{s[]}", "status"), NULL);
}

/* ---- Nodes and partitions ---- */

bool slurm_get_nodes(Exchange *exchange, GError **error)
{
    g_auto(NodeContext) context = {0};
    if (!check_flags(exchange, error) || !node_context_fetch(&context, exchange->client, error)) {
        return false;
    }
    json_auto_t *nodes = json_array();
    WIRE_EACH (host, &context.cluster.hosts) {
        if (!exchange->operand || g_ascii_strcasecmp(host->name, exchange->operand) == 0) {
            g_autoptr(GPtrArray) only = g_ptr_array_new();
            g_ptr_array_add(only, host);
            json_array_append_new(nodes, slurm_json_of_node(&context, &(NodeGroup){NULL, only}));
        }
    }
    return exchange->operand && json_array_size(nodes) == 0
               ? exchange_not_found(exchange, "node", error)
               : slurm_reply(exchange,
                             json_pack("{sO so}", "nodes", nodes, "last_update", json_of_now()),
                             NULL);
}

bool slurm_update_node(Exchange *exchange, GError **error)
{
    static const JobField fields[] = {
        {"state", .form = FORM_OWN}, {"reason", .form = FORM_OWN}, {0}};
    json_auto_t *body = exchange_read_json(exchange, error);
    slurm_simplify(body);
    g_auto(GStrv) states = NULL;
    g_auto(TextList) names = {0};
    const char *reason = NULL;
    if (!body || !orders_read_fields(body, fields, ON_ALTER, NULL, error) ||
        !orders_read_texts(body, "state", &states, error) ||
        !orders_read_text(body, "reason", &reason, error) ||
        !hostlist_expand(exchange->operand, &names, error)) {
        return false;
    }
    const char *state = g_strv_length(states) == 1 ? *states : "";
    const HostControl control = {names, value_is_one_of(state, "drain|down"),
                                 value_is_one_of(state, "down"), (char *)reason};
    const PowerControl power = {
        value_is_one_of(state, "power_up") ? POWER_START_HOSTS : POWER_STOP_HOSTS, names};
    const bool sets_power = value_is_one_of(state, "power_up|power_down");
    if (control.drain ? !reason : !sets_power && !value_is_one_of(state, "resume|undrain|idle")) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "give one state: DRAIN or DOWN with a reason, or RESUME, UNDRAIN, IDLE, "
                         "POWER_UP or POWER_DOWN");
    }
    return (sets_power
                ? client_call(exchange->client, PROC_CONTROL_POWER, &power, NULL, error)
                : client_call(exchange->client, PROC_CONTROL_HOSTS, &control, NULL, error)) &&
           slurm_reply(exchange, json_object(), NULL);
}

bool slurm_get_partitions(Exchange *exchange, GError **error)
{
    g_auto(NodeContext) context = {.with_config = true};
    if (!check_flags(exchange, error) || !node_context_fetch(&context, exchange->client, error)) {
        return false;
    }
    json_auto_t *partitions = json_array();
    WIRE_EACH (queue, &context.cluster.queues) {
        if (exchange->operand && !g_str_equal(queue->name, exchange->operand)) {
            continue;
        }
        g_autoptr(GPtrArray) hosts = g_ptr_array_new();
        WIRE_EACH (instance, &queue->hosts) {
            g_ptr_array_add(hosts, &context.cluster.hosts.val[instance->host]);
        }
        json_array_append_new(partitions,
                              slurm_json_of_partition(&context, &(NodeGroup){queue, hosts}));
    }
    return exchange->operand && json_array_size(partitions) == 0
               ? exchange_not_found(exchange, "partition", error)
               : slurm_reply(
                     exchange,
                     json_pack("{sO so}", "partitions", partitions, "last_update", json_of_now()),
                     NULL);
}
