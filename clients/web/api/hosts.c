/* Hosts, and the groups that own them. */
#include "clients/web/api/api.h"
#include "clients/web/orders.h"
#include "common/config_object.h"
#include "common/host_condition.h"
#include "common/text.h"

#include <math.h>

enum { MOST_AGE_S = 60, OWNERS_AGE_S = 5, MOST_HOURS = 35 * 24 };

/* Every user sees the same hosts, and thousands of them are dear to the qmaster. So dashboards
 * share the last list. */
static struct {
    GMutex lock;
    json_t *hosts;
    GBytes *text;
    int64_t asked_us;
} latest;

static json_t *json_of_owners(const HostView *host, GHashTable *owner_of)
{
    g_auto(TextList) owners = {0};
    WIRE_EACH (group, &host->groups) {
        const char *owner = g_hash_table_lookup(owner_of, *group);
        if (owner && !text_list_contains(&owners, owner)) {
            text_list_add(&owners, owner);
        }
    }
    return json_of_texts(&owners);
}

static json_t *json_of_host(const HostView *host, GHashTable *owner_of)
{
    guint gpus_used = 0;
    WIRE_EACH (gpu, &host->gpus) {
        gpus_used += gpu->used[GPU_WHOLE] || gpu->used[GPU_SHARDS] || gpu->used[GPU_MPS];
    }
    const double load = host->load.averages[0];
    return json_pack(
        "{so ss so sb sI sI sI sI si si so so so so}", "name", json_of_text(host->name), "state",
        host_condition_name(host_condition(host)), "reason",
        json_of_text_or_null(host->drain            ? host->drain->reason
                             : host_is_silent(host) ? "its execd is not connected"
                                                    : NULL),
        "dynamic", host->power != POWER_STATIC, "slots", (json_int_t)host->slots, "slots_used",
        (json_int_t)host->slots_used - host->slots_aside, "memory_bytes", (json_int_t)host->memory,
        "memory_used_bytes", (json_int_t)(host->memory_used - host->memory_aside), "gpus",
        host->gpus.len, "gpus_used", gpus_used, "load",
        host->up && isfinite(load) ? json_real(load) : json_null(), "owners",
        json_of_owners(host, owner_of), "groups", json_of_texts(&host->groups), "features",
        json_of_texts(&host->features));
}

/* With no name, all. */
static json_t *fetch_hosts(Client *client, char *name, GError **error)
{
    g_auto(ClusterView) cluster = {0};
    g_auto(Config) config = {0};
    const ConfigQuery query = {.kinds = {1, (char *[]){"hostgroup"}}};
    if (!client_call(client, name ? PROC_GET_OUTLINE : PROC_GET_CLUSTER, &(TextList){1, &name},
                     &cluster, error) ||
        !client_call(client, PROC_GET_CONFIG, &query, &config, error)) {
        return NULL;
    }
    g_autoptr(GHashTable) owner_of = g_hash_table_new(g_str_hash, g_str_equal);
    WIRE_EACH (group, &config.objects) {
        g_hash_table_insert(owner_of, (char *)config_object_name(group),
                            (char *)attributes_get(&group->attributes, "owner"));
    }
    json_t *hosts = json_array();
    WIRE_EACH (host, &cluster.hosts) {
        json_array_append_new(hosts, json_of_host(host, owner_of));
    }
    return hosts;
}

/* Returns a reference, and leaves the list as the exchange's reply. */
static json_t *recall_hosts(Exchange *exchange, uint64_t most_age_s, GError **error)
{
    const int64_t asked_us = g_get_monotonic_time();
    g_mutex_lock(&latest.lock);
    const bool is_fresh =
        latest.hosts && asked_us - latest.asked_us < (int64_t)most_age_s * G_USEC_PER_SEC;
    json_t *hosts = is_fresh ? json_incref(latest.hosts) : NULL;
    exchange->reply = is_fresh ? g_bytes_ref(latest.text) : NULL;
    exchange->type = "application/json";
    g_mutex_unlock(&latest.lock);
    if (hosts || !(hosts = fetch_hosts(exchange->client, NULL, error))) {
        return hosts;
    }
    exchange_reply(exchange, json_pack("{sO}", "hosts", hosts));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&latest.lock);
    if (asked_us > latest.asked_us) {
        json_decref(latest.hosts);
        g_bytes_unref(latest.text);
        latest.hosts = json_incref(hosts);
        latest.text = g_bytes_ref(exchange->reply);
        latest.asked_us = asked_us;
    }
    return hosts;
}

bool get_hosts(Exchange *exchange, GError **error)
{
    uint64_t most_age_s = 0;
    json_auto_t *hosts = exchange_number(exchange, "max_age", 0, MOST_AGE_S, &most_age_s, error)
                             ? recall_hosts(exchange, most_age_s, error)
                             : NULL;
    return hosts != NULL;
}

bool get_host(Exchange *exchange, GError **error)
{
    json_auto_t *hosts = fetch_hosts(exchange->client, exchange->operand, error);
    return hosts && (json_array_size(hosts) > 0
                         ? exchange_reply(exchange, json_incref(json_array_get(hosts, 0)))
                         : exchange_not_found(exchange, "host", error));
}

bool drain_host(Exchange *exchange, GError **error)
{
    static const JobField fields[] = {{"reason", .form = FORM_OWN}, {0}};
    json_auto_t *body = exchange_read_json(exchange, error);
    const char *reason = NULL;
    return body && orders_read_fields(body, fields, ON_ALTER, NULL, error) &&
           orders_read_text(body, "reason", &reason, error) &&
           (text_is_set(reason) || error_set_about(error, ROTA_ERROR_INVALID, "reason",
                                                   "give a reason, which users see")) &&
           client_call(exchange->client, PROC_CONTROL_HOSTS,
                       &(HostControl){{1, &exchange->operand}, true, .reason = (char *)reason},
                       NULL, error) &&
           get_host(exchange, error);
}

bool resume_host(Exchange *exchange, GError **error)
{
    return client_call(exchange->client, PROC_CONTROL_HOSTS,
                       &(HostControl){{1, &exchange->operand}}, NULL, error) &&
           get_host(exchange, error);
}

/* ---- Owners ---- */

static json_t *find_owner(json_t *owners, const char *name)
{
    if (!json_object_get(owners, name)) {
        json_object_set_new(owners, name,
                            json_pack("{ss si si s{si si si} s{sf sf sf}}", "name", name, "hosts",
                                      0, "slots", 0, "now", "used", 0, "lent", 0, "borrowed", 0,
                                      "slot_hours", "used", 0.0, "lent", 0.0, "borrowed", 0.0));
    }
    return json_object_get(owners, name);
}

static void add_to(json_t *object, const char *key, json_int_t amount)
{
    json_t *number = json_object_get(object, key);
    json_integer_set(number, json_integer_value(number) + amount);
}

static json_t *count_owned(const json_t *hosts)
{
    json_t *owners = json_object();
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        const json_t *names = json_object_get(host, "owners");
        for (size_t k = 0; k < json_array_size(names); k++) {
            json_t *owner = find_owner(owners, json_string_value(json_array_get(names, k)));
            add_to(owner, "hosts", 1);
            add_to(owner, "slots", json_integer_value(json_object_get(host, "slots")));
        }
    }
    return owners;
}

bool get_owners(Exchange *exchange, GError **error)
{
    static const char *const keys[USE_KINDS] = {"", "used", "lent", "borrowed"};
    uint64_t hours = 24;
    g_auto(Census) census = {0};
    if (!exchange_number(exchange, "hours", 1, MOST_HOURS, &hours, error) ||
        !client_call(exchange->client, PROC_GET_CENSUS, &(CensusQuery){hours * 3600, 1, true},
                     &census, error)) {
        return false;
    }
    json_auto_t *hosts = recall_hosts(exchange, OWNERS_AGE_S, error);
    if (!hosts) {
        return false;
    }
    json_auto_t *owners = count_owned(hosts);
    WIRE_EACH (series, &census.series) {
        json_t *owner = find_owner(owners, series->name);
        const char *key = keys[series->kind % USE_KINDS];
        json_object_set_new(json_object_get(owner, "now"), key,
                            json_integer((json_int_t)series->slots));
        json_object_set_new(json_object_get(owner, "slot_hours"), key,
                            json_real(series->slot_s.len ? *series->slot_s.val / 3600 : 0));
    }
    json_t *list = json_array();
    const char *name = NULL;
    json_t *owner = NULL;
    json_object_foreach (owners, name, owner) {
        json_array_append(list, owner);
    }
    return exchange_reply(
        exchange, json_pack("{so so}", "since", json_of_time(census.start_ms), "owners", list));
}
