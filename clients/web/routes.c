#include "clients/web/routes.h"

#include "clients/pass_text.h"
#include "clients/web/api/api.h"
#include "clients/web/assets.h"
#include "clients/web/slurm/rest.h"
#include "common/attribute_rules.h"
#include "common/config_object.h"
#include "common/text.h"

#include <string.h>

struct Route {
    const char *method;
    const char *path;
    Responder *respond;
    const char *arguments; /* that its query may have, between spaces */
};

static const Route routes[] = {
    {"GET", "/api/v1/me", get_me},
    {"GET", "/api/v1/jobs", get_jobs, "user state name limit cursor"},
    {"POST", "/api/v1/jobs", post_job, "dialect name directory"},
    {"GET", "/api/v1/jobs/{id}", get_job},
    {"PATCH", "/api/v1/jobs/{id}", patch_job},
    {"DELETE", "/api/v1/jobs/{id}", cancel_job, "tasks"},
    {"POST", "/api/v1/jobs/{id}/hold", hold_job, "tasks"},
    {"POST", "/api/v1/jobs/{id}/release", release_job, "tasks"},
    {"POST", "/api/v1/jobs/{id}/requeue", requeue_job, "tasks"},
    {"GET", "/api/v1/jobs/{id}/why", get_why, "task"},
    {"GET", "/api/v1/history", get_history, "user job since limit cursor"},
    {"GET", "/api/v1/events", get_events, "user job"},
    {"GET", "/api/v1/cluster", get_cluster},
    {"GET", "/api/v1/hosts", get_hosts, "max_age"},
    {"GET", "/api/v1/hosts/{name}", get_host},
    {"POST", "/api/v1/hosts/{name}/drain", drain_host},
    {"POST", "/api/v1/hosts/{name}/resume", resume_host},
    {"POST", "/api/v1/host-groups/{name}/clear", clear_host_group},
    {"GET", "/api/v1/queues", get_queues},
    {"GET", "/api/v1/accounts", get_accounts},
    {"GET", "/api/v1/owners", get_owners, "hours"},
    {"GET", "/api/v1/usage", get_usage, "step_s steps"},

    {"GET", SLURM_API "/ping", slurm_ping},
    {"GET", SLURM_API "/jobs", slurm_get_jobs, "update_time flags"},
    {"POST", SLURM_API "/job/submit", slurm_post_job},
    {"GET", SLURM_API "/job/{job_id}", slurm_get_job, "update_time flags"},
    {"POST", SLURM_API "/job/{job_id}", slurm_update_job},
    {"DELETE", SLURM_API "/job/{job_id}", slurm_cancel_job, "signal"},
    {"GET", SLURM_API "/nodes", slurm_get_nodes, "update_time flags"},
    {"GET", SLURM_API "/node/{node_name}", slurm_get_nodes, "update_time flags"},
    {"POST", SLURM_API "/node/{node_name}", slurm_update_node},
    {"GET", SLURM_API "/partitions", slurm_get_partitions, "update_time flags"},
    {"GET", SLURM_API "/partition/{partition_name}", slurm_get_partitions, "update_time flags"},

    {"GET", "/metrics", get_metrics},
};

/* These hold nothing of the cluster's, and take no token. */
static const Route asset_route = {"GET", "", get_asset};

/* A slash at the end makes no difference. */
static bool matches(const char *pattern, const char *path, char **operand)
{
    const size_t before = strcspn(pattern, "{");
    if (strncmp(pattern, path, before) != 0) {
        return false;
    }
    const size_t length = pattern[before] ? strcspn(path + before, "/") : 0;
    const char *after = pattern[before] ? strchr(pattern, '}') + 1 : "";
    const char *rest = path + before + length;
    if ((pattern[before] && length == 0) || !g_str_has_prefix(rest, after) ||
        (rest[strlen(after)] && !g_str_equal(rest + strlen(after), "/"))) {
        return false;
    }
    if (operand && length > 0) {
        *operand = g_strndup(path + before, length);
    }
    return true;
}

static bool find_route(Exchange *exchange, GError **error)
{
    const char *method = g_str_equal(exchange->method, "HEAD") ? "GET" : exchange->method;
    g_auto(TextList) allowed = {0};
    for (size_t i = 0; i <= G_N_ELEMENTS(routes); i++) {
        const Route *route = i < G_N_ELEMENTS(routes) ? &routes[i] : &asset_route;
        const bool is_meant = g_str_equal(route->method, method);
        if (route == &asset_route
                ? !assets_have(exchange->path)
                : !matches(route->path, exchange->path, is_meant ? &exchange->operand : NULL)) {
            continue;
        }
        if (is_meant) {
            exchange->route = route;
            return true;
        }
        text_list_add(&allowed, route->method);
    }
    if (allowed.len == 0) {
        exchange->status = HTTP_NOT_FOUND;
        return error_set(error, ROTA_ERROR_INVALID,
                         "there is no %s; /openapi.json lists the routes%s", exchange->path,
                         g_str_has_prefix(exchange->path, "/slurm") ? ", of " SLURM_API " only"
                                                                    : "");
    }
    g_autofree char *methods = text_list_join(&allowed, ", ");
    attributes_set(&exchange->reply_headers, "Allow", methods);
    exchange->status = HTTP_BAD_METHOD;
    return error_set(error, ROTA_ERROR_INVALID, "%s takes only %s", exchange->path, methods);
}

static bool check_query(const Exchange *exchange, GError **error)
{
    const char *known = exchange->route->arguments;
    WIRE_EACH (argument, &exchange->query) {
        if (!attribute_is_name(argument->name) || !attribute_list_has(known, argument->name)) {
            return error_set_about(error, ROTA_ERROR_INVALID, argument->name,
                                   "there is no argument \"%s\" here; it takes %s", argument->name,
                                   text_or(known, "none"));
        }
        if (attributes_get(&exchange->query, argument->name) != argument->value) {
            return error_set_about(error, ROTA_ERROR_INVALID, argument->name,
                                   "%s is given twice; put commas between its values",
                                   argument->name);
        }
    }
    return true;
}

static const char *find_token(const Exchange *exchange)
{
    static const char scheme[] = "Bearer ";
    const char *value = attributes_get(&exchange->headers, "authorization");
    if (value && g_ascii_strncasecmp(value, scheme, strlen(scheme)) == 0) {
        return value + strlen(scheme) + strspn(value + strlen(scheme), " ");
    }
    return attributes_get(&exchange->headers, "x-slurm-user-token");
}

static bool authenticate(Exchange *exchange, GError **error)
{
    const char *token = find_token(exchange);
    uint8_t secret[SECRET_SIZE];
    if (!token) {
        return error_set(error, ROTA_ERROR_BAD_PASS,
                         "send the header \"Authorization: Bearer TOKEN\", with a token from "
                         "\"rota token\"");
    }
    if (!pass_parse(token, secret, error)) {
        return false;
    }
    client_set_pass(exchange->client, secret);
    if (!client_call(exchange->client, PROC_WHO_AM_I, NULL, &exchange->bearer, error)) {
        return false;
    }
    const char *named = attributes_get(&exchange->headers, "x-slurm-user-name");
    return !named || g_str_equal(named, exchange->bearer.owner.user) ||
           error_set(error, ROTA_ERROR_BAD_PASS, "the token is of %s, and can't act as %s",
                     exchange->bearer.owner.user, named);
}

bool routes_admit(Exchange *exchange, bool are_metrics_private)
{
    g_autoptr(GError) error = NULL;
    if (find_route(exchange, &error) && exchange->route != &asset_route) {
        if (exchange->route->respond == get_metrics && !are_metrics_private) {
            client_set_pass(exchange->client, NULL);
        } else if (!authenticate(exchange, &error)) {
            routes_refuse(exchange, error);
            return false;
        }
        check_query(exchange, &error);
    }
    if (error) {
        routes_refuse(exchange, error);
    }
    return !error;
}

void routes_respond(Exchange *exchange)
{
    g_autoptr(GError) error = NULL;
    if (exchange->route->respond(exchange, &error)) {
        exchange->status = exchange->status ? exchange->status : HTTP_OK;
    } else {
        routes_refuse(exchange, error);
    }
}

static int status_of(const Exchange *exchange, const GError *error)
{
    static const int statuses[] = {
        [ROTA_ERROR_DENIED] = HTTP_FORBIDDEN,        [ROTA_ERROR_SYSTEM] = HTTP_FAULT,
        [ROTA_ERROR_UNREACHABLE] = HTTP_UNAVAILABLE, [ROTA_ERROR_CONFLICT] = HTTP_CONFLICT,
        [ROTA_ERROR_WRONG_STATE] = HTTP_CONFLICT,    [ROTA_ERROR_NOT_SERVING] = HTTP_UNAVAILABLE,
        [ROTA_ERROR_BAD_PASS] = HTTP_UNAUTHORIZED,
    };
    const guint code = error->domain == ROTA_ERROR ? error->code : ROTA_ERROR_INVALID;
    if (exchange->operand &&
        (code == ROTA_ERROR_NO_JOB ||
         (code == ROTA_ERROR_NO_HOST && g_str_equal(error_subject(error), exchange->operand)))) {
        return HTTP_NOT_FOUND;
    }
    return code < G_N_ELEMENTS(statuses) && statuses[code] ? statuses[code] : HTTP_BAD_REQUEST;
}

void routes_refuse(Exchange *exchange, const GError *error)
{
    if (exchange->status < HTTP_BAD_REQUEST) {
        exchange->status = status_of(exchange, error);
    }
    if (exchange->status == HTTP_UNAUTHORIZED) {
        attributes_set(&exchange->reply_headers, "WWW-Authenticate", "Bearer realm=\"rota\"");
    }
    g_clear_pointer(&exchange->file, fclose);
    exchange->streamer = NULL;
    exchange_reply(exchange, g_str_has_prefix(exchange->path, "/slurm")
                                 ? slurm_describe_error(exchange, error)
                                 : json_pack("{s{si so so}}", "error", "status", exchange->status,
                                             "message", json_of_text(error->message), "subject",
                                             json_of_text_or_null(error_subject(error))));
}
