/* The cluster as a whole: its figures, queues, accounts and use. */
#include "clients/web/api/api.h"
#include "common/host_condition.h"
#include "common/text.h"

#include <math.h>

bool get_me(Exchange *exchange, G_GNUC_UNUSED GError **error)
{
    const Bearer *bearer = &exchange->bearer;
    return exchange_reply(
        exchange,
        json_pack("{so sI so so sb sb so}", "user", json_of_text(bearer->owner.user), "uid",
                  (json_int_t)bearer->owner.uid, "groups", json_of_texts(&bearer->groups), "home",
                  json_of_text_or_null(bearer->home), "operator", bearer->is_operator, "manager",
                  bearer->is_manager, "token_expires",
                  json_of_time(bearer->pass ? bearer->pass->expires_ms : 0)));
}

static json_t *json_of_fleet(const FleetView *fleet)
{
    const FleetRecord *record = &fleet->record;
    return json_pack("{so si si si si si sI so so}", "name", json_of_text(record->group), "on",
                     fleet->hosts[POWER_ON], "starting", fleet->hosts[POWER_STARTING], "off",
                     fleet->hosts[POWER_OFF], "stopping", fleet->hosts[POWER_STOPPING], "failed",
                     fleet->failed, "failures_in_a_row", (json_int_t)record->failures,
                     "last_failure", json_of_text_or_null(record->last_failure), "protected_since",
                     json_of_time(record->protected_ms));
}

bool get_cluster(Exchange *exchange, GError **error)
{
    g_auto(Statistics) statistics = {0};
    if (!client_call(exchange->client, PROC_GET_STATISTICS, NULL, &statistics, error)) {
        return false;
    }
    json_t *hosts = json_object();
    for (HostCondition each = 0; each < HOST_CONDITIONS; each++) {
        json_object_set_new(hosts, host_condition_name(each), json_integer(statistics.hosts[each]));
    }
    json_t *classes = json_array();
    WIRE_EACH (class, &statistics.classes) {
        json_array_append_new(classes, json_pack("{so sI sI sI so}", "name",
                                                 json_of_text_or_null(class->name), "slots_used",
                                                 (json_int_t) class->slots, "ready_tasks",
                                                 (json_int_t) class->ready_tasks, "blocked_tasks",
                                                 (json_int_t) class->blocked_tasks, "waiting_since",
                                                 json_of_time(class->oldest_ms)));
    }
    json_t *groups = json_array();
    WIRE_EACH (fleet, &statistics.fleets) {
        json_array_append_new(groups, json_of_fleet(fleet));
    }
    return exchange_reply(exchange, json_pack("{so sI sI sI so so so}", "time",
                                              json_of_time(statistics.now_ms), "jobs",
                                              (json_int_t)statistics.jobs, "running_tasks",
                                              (json_int_t)statistics.running_tasks, "slots",
                                              (json_int_t)statistics.slots, "hosts", hosts,
                                              "classes", classes, "dynamic_groups", groups));
}

bool clear_host_group(Exchange *exchange, GError **error)
{
    const PowerControl control = {POWER_CLEAR_GROUPS, {1, &exchange->operand}};
    return client_call(exchange->client, PROC_CONTROL_POWER, &control, NULL, error) &&
           get_cluster(exchange, error);
}

static QueueFigures find_figures(const Statistics *statistics, const char *queue)
{
    WIRE_EACH (figures, &statistics->queues) {
        if (g_str_equal(figures->name, queue)) {
            return *figures;
        }
    }
    return (QueueFigures){0};
}

bool get_queues(Exchange *exchange, GError **error)
{
    g_auto(Statistics) statistics = {0};
    g_auto(ClusterView) outline = {0};
    if (!client_call(exchange->client, PROC_GET_STATISTICS, NULL, &statistics, error) ||
        !client_call(exchange->client, PROC_GET_OUTLINE, &(TextList){0}, &outline, error)) {
        return false;
    }
    json_t *queues = json_array();
    WIRE_EACH (queue, &outline.queues) {
        const QueueFigures figures = find_figures(&statistics, queue->name);
        json_array_append_new(
            queues,
            json_pack("{so ss sb si sI sI sI so so}", "name", json_of_text(queue->name), "state",
                      queue->is_disabled ? "disabled"
                      : queue->is_closed ? "closed"
                                         : "open",
                      "default", queue->is_default, "hosts", queue->host_count, "slots",
                      (json_int_t)figures.slots, "slots_used", (json_int_t)figures.slots_used,
                      "ready_tasks", (json_int_t)figures.ready_tasks, "time_limit_s",
                      json_of_limit(queue->max_runtime_s), "parallel_environments",
                      json_of_texts(&queue->pes)));
    }
    return exchange_reply(exchange, json_pack("{so}", "queues", queues));
}

static double finite_or_zero(double number)
{
    return isfinite(number) ? number : 0;
}

bool get_accounts(Exchange *exchange, GError **error)
{
    g_auto(ShareViewList) views = {0};
    if (!client_call(exchange->client, PROC_GET_SHARES, NULL, &views, error)) {
        return false;
    }
    json_t *accounts = json_array();
    WIRE_EACH (view, &views) {
        const bool is_user = text_is_set(view->user);
        json_array_append_new(
            accounts,
            json_pack("{so so so sI sf sf sf so sI}", "account",
                      json_of_text_or_null(view->project), "user", json_of_text_or_null(view->user),
                      "parent", view == views.val ? json_null() : json_integer(view->parent),
                      "shares", (json_int_t)view->shares, "share",
                      finite_or_zero(view->total_share), "usage", finite_or_zero(view->total_usage),
                      "slot_hours", finite_or_zero(view->slot_seconds / 3600), "fair_share",
                      is_user ? json_real(finite_or_zero(view->factor)) : json_null(),
                      "running_tasks", (json_int_t)view->running));
    }
    return exchange_reply(exchange, json_pack("{so}", "accounts", accounts));
}

/* The last step is not over, so its mean is of the part that is. */
static json_t *json_of_means(const Census *census, const UseSeries *series, uint64_t step_s)
{
    json_t *means = json_array();
    for (guint i = 0; i < series->slot_s.len; i++) {
        const double left_s =
            (double)(census->now_ms - census->start_ms) / 1000 - (double)(i * step_s);
        const double mean = left_s < 1 ? (double)series->slots
                                       : series->slot_s.val[i] / MIN(left_s, (double)step_s);
        json_array_append_new(means, json_real(finite_or_zero(mean)));
    }
    return means;
}

bool get_usage(Exchange *exchange, GError **error)
{
    uint64_t step_s = 60;
    uint64_t steps = 60;
    g_auto(Census) census = {0};
    if (!exchange_number(exchange, "step_s", 60, INT32_MAX, &step_s, error) ||
        !exchange_number(exchange, "steps", 1, MAX_CENSUS_STEPS, &steps, error) ||
        !client_call(exchange->client, PROC_GET_CENSUS, &(CensusQuery){step_s, steps}, &census,
                     error)) {
        return false;
    }
    json_t *classes = json_array();
    WIRE_EACH (series, &census.series) {
        json_array_append_new(classes,
                              json_pack("{so so}", "name", json_of_text_or_null(series->name),
                                        "slots", json_of_means(&census, series, step_s)));
    }
    return exchange_reply(
        exchange, json_pack("{so sI sI so}", "start", json_of_time(census.start_ms), "step_s",
                            (json_int_t)step_s, "steps", (json_int_t)steps, "classes", classes));
}
