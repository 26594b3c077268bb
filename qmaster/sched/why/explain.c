#include "qmaster/sched/why/explain.h"

#include <inttypes.h>

static char *format_amount(const Demand *demand, int64_t amount)
{
    ValueType type = demand->complex->type;
    return value_format(type == VALUE_BOOL ? VALUE_INT : type, (Value){amount});
}

/* "h_data=4G for each of 4 slots, which is 16G" */
static char *describe_need(const Demand *demand, uint64_t slots)
{
    g_autofree char *each = format_amount(demand, demand->value.number);
    if (demand->complex->role == ROLE_SLOTS) {
        return g_strdup_printf("%" PRIu64 " slot%s", slots, slots == 1 ? "" : "s");
    }
    if (demand->complex == &quota_measures[MEASURE_HOSTS]) {
        return g_strdup("more hosts");
    }
    if (demand->complex->relop == RELOP_EXCL) {
        return g_strdup(demand->name);
    }
    if (demand->scope != SCOPE_SLOT || slots == 1) {
        return g_strdup_printf("%s=%s", demand->name, each);
    }
    g_autofree char *all =
        format_amount(demand, value_multiply(demand->value.number, (int64_t)slots));
    return g_strdup_printf("%s=%s for each of %" PRIu64 " slots, which is %s", demand->name, each,
                           slots, all);
}

static bool check_global_size(const Attempt *attempt, const Route *route, GError **error)
{
    Room room = place_global_room(attempt, route);
    if (!room_is_short(room, route_least_slots(route))) {
        return true;
    }
    g_autofree char *need = describe_need(room.scarcest, route_least_slots(route));
    g_autofree char *offer = format_amount(room.scarcest, room.resource->offer.number);
    bool of_pe = route->pe && room.resource == route->pe->pool.val;
    return error_set_about(
        error, ROTA_ERROR_IMPOSSIBLE, room.scarcest->name, "it asks for %s, and %s%s has %s", need,
        of_pe ? "parallel environment " : "the cluster", of_pe ? route->pe->pe.name : "", offer);
}

static bool check_host_size(const Attempt *attempt, const Route *route, GError **error)
{
    uint64_t slots = route_least_slots_on_one_host(route);
    Room best = {0};
    BITMAP_EACH (host, route->hosts, route->hosts) {
        Room room = place_host_room(attempt, route, host);
        if (!room_is_short(room, slots)) {
            return true;
        }
        if (!best.scarcest || room.slots > best.slots ||
            (room.scarcest == best.scarcest &&
             room.resource->offer.number > best.resource->offer.number)) {
            best = room;
        }
    }
    if (!best.scarcest) {
        return true;
    }
    g_autofree char *need = describe_need(best.scarcest, slots);
    int64_t on_one_gpu = cards_left(best.resource, best.scarcest, CARDS_IDLE);
    g_autofree char *offer =
        format_amount(best.scarcest, MIN(best.resource->offer.number, on_one_gpu));
    return error_set_about(error, ROTA_ERROR_IMPOSSIBLE, best.scarcest->name,
                           "it asks for %s on one %s, and the largest that it may use has %s", need,
                           on_one_gpu < best.resource->offer.number ? "GPU" : "host", offer);
}

static void explain_shape(const Attempt *attempt, const Route *route, GError **error)
{
    const Shape *shape = &route->shape;
    uint64_t room = 0;
    BITMAP_EACH (host, route->hosts, route->hosts) {
        room += place_host_room(attempt, route, host).slots;
    }
    guint hosts = bitmap_count(route->hosts, route->hosts);
    if (hosts < shape->min_hosts) {
        error_fill(error, ROTA_ERROR_IMPOSSIBLE, "hosts", "it asks for %u hosts, and may use %u",
                   shape->min_hosts, hosts);
    } else if (room < route_least_slots(route)) {
        error_fill(error, ROTA_ERROR_IMPOSSIBLE, "slots",
                   "it asks for %" PRIu64 " slots, and with its requests the hosts that it may use "
                   "have room for %" PRIu64,
                   route_least_slots(route), room);
    } else if (route->pe && route->pe->pe.rule == RULE_FIXED) {
        error_fill(error, ROTA_ERROR_IMPOSSIBLE, "slots",
                   "parallel environment %s gives each host %u slots, and its %" PRIu64
                   " can't be spread that way",
                   route->pe->pe.name, route->pe->pe.slots_per_host, route_least_slots(route));
    } else {
        error_fill(error, ROTA_ERROR_IMPOSSIBLE, "slots",
                   "its %" PRIu64 " slots can't be spread as it asks over the %u hosts that it may "
                   "use",
                   route_least_slots(route), hosts);
    }
}

bool explain_possible(const Ledger *ledger, const Profile *profile, GError **error)
{
    const Attempt attempt = {ledger, profile, OUTLOOK_IDEAL};
    if (place_job(&attempt, NULL)) {
        return true;
    }
    const Route *route = &profile->routes.val[0];
    if (check_global_size(&attempt, route, error) && check_host_size(&attempt, route, error)) {
        explain_shape(&attempt, route, error);
    }
    return false;
}

void explanation_clear(Explanation *explanation)
{
    g_free(explanation->reason);
    g_free(explanation->limit);
    *explanation = (Explanation){0};
}

static Explanation describe_quota(const Attempt *attempt, Room room, uint64_t slots)
{
    g_autofree char *label = quota_label(room.counter->quota, room.counter->rule);
    g_autofree char *need = describe_need(room.scarcest, slots);
    g_autofree char *used = format_amount(room.scarcest, room.resource->used);
    g_autofree char *limit = format_amount(room.scarcest, room.resource->offer.number);
    g_autofree char *use = g_strdup_printf(", with %s in use", used);
    const char *name = room.resource->configured->name;
    const Quota *quota = room.counter->quota;
    bool alone = attempt->outlook == OUTLOOK_IDEAL || quota->span == SPAN_EACH_JOB;
    return (Explanation){WAIT_QUOTA,
                         g_strdup_printf("it needs %s, and %s allows %s=%s%s", need, label, name,
                                         limit, alone ? "" : use),
                         g_strjoin(" ", quota->element, quota->attribute, name, NULL)};
}

/* A limit on hosts leaves room on each host, and none on enough of them. */
static Explanation explain_host_count(const Attempt *attempt, const Route *route)
{
    const Complex *hosts = &quota_measures[MEASURE_HOSTS];
    Room least = {.hosts = MAX_LIST, .scarcest = demands_find(&attempt->profile->demands, hosts)};
    WIRE_EACH (quota, &route->quotas) {
        const Resource *resource = quota->common ? pool_find(&quota->common->pool, hosts) : NULL;
        int64_t used = resource && attempt->outlook < OUTLOOK_IDLE ? resource->used : 0;
        if (resource && (uint64_t)MAX(resource->offer.number - used, 0) < least.hosts) {
            least.hosts = MAX(resource->offer.number - used, 0);
            least.resource = resource;
            least.counter = quota->common;
        }
    }
    return least.counter && least.scarcest ? describe_quota(attempt, least, least.hosts + 1)
                                           : (Explanation){0};
}

static Explanation explain_quota(const Attempt *attempt)
{
    WIRE_EACH (route, &attempt->profile->routes) {
        Room room = place_global_room(attempt, route);
        if (room.counter && room_is_short(room, route_least_slots(route))) {
            return describe_quota(attempt, room, route_least_slots(route));
        }
        BITMAP_EACH (host, route->hosts,
                     attempt->outlook == OUTLOOK_IDEAL ? route->hosts : attempt->ledger->open) {
            room = place_host_room(attempt, route, host);
            if (room.counter && room_is_short(room, route_least_slots(route))) {
                return describe_quota(attempt, room, route_least_slots(route));
            }
        }
        const Explanation by_hosts =
            route->shape.max_hosts > 1 ? explain_host_count(attempt, route) : (Explanation){0};
        if (by_hosts.reason) {
            return by_hosts;
        }
    }
    return (Explanation){WAIT_QUOTA, g_strdup("it would pass a quota")};
}

Explanation explain_excess(const Ledger *ledger, const Profile *profile)
{
    const Attempt attempt = {ledger, profile, OUTLOOK_IDEAL, .keeps_quotas = true};
    return profile->quotas->len == 0 || place_job(&attempt, NULL) ? (Explanation){0}
                                                                  : explain_quota(&attempt);
}

static char *explain_global(const Attempt *attempt)
{
    Room room = {0};
    const Route *short_route = NULL;
    WIRE_EACH (route, &attempt->profile->routes) {
        room = place_global_room(attempt, route);
        short_route = route;
        if (!room_is_short(room, route_least_slots(route))) {
            return NULL;
        }
    }
    if (!short_route) {
        return NULL;
    }
    const Resource *resource = room.resource;
    g_autofree char *need = describe_need(room.scarcest, route_least_slots(short_route));
    if (resource->complex->relop == RELOP_EXCL) {
        return g_strdup_printf("it and a running job can't share the cluster's %s", need);
    }
    const Pool *load = &attempt->ledger->cluster->load;
    if (resource == pool_find(load, resource->complex)) {
        g_autofree char *left = format_amount(room.scarcest, resource->offer.number);
        return g_strdup_printf("it needs %s, and a load sensor reports %s", need, left);
    }
    g_autofree char *used = format_amount(room.scarcest, resource->used);
    g_autofree char *offer = format_amount(room.scarcest, resource->offer.number);
    bool of_pe = short_route->pe && resource == short_route->pe->pool.val;
    return g_strdup_printf("it needs %s, and running jobs hold %s of the %s that %s%s has", need,
                           used, offer, of_pe ? "parallel environment " : "the cluster",
                           of_pe ? short_route->pe->pe.name : "");
}

static void add_count(GString *text, guint count, const char *what, const char *name)
{
    if (count > 0) {
        g_string_append_printf(text, "%s %u %s%s", g_str_has_suffix(text->str, ":") ? "" : ",",
                               count, what, name);
    }
}

/* Only hosts with a free slot are looked at, so a full cluster costs next to nothing. */
static char *explain_hosts(const Attempt *attempt)
{
    const Ledger *ledger = attempt->ledger;
    const Profile *profile = attempt->profile;
    const Demands *demands = &profile->demands;
    g_autofree guint *short_of = g_new0(guint, demands->len);
    g_autofree Bitmap *unseen = bitmap_copy(ledger->open);
    guint with_room = 0;
    WIRE_EACH (route, &profile->routes) {
        BITMAP_EACH (host, route->hosts, unseen) {
            if (route->queue->instances[host].state != 0) {
                continue;
            }
            Room room = place_host_room(attempt, route, host);
            const Demand *unmet = room_is_short(room, route_least_slots_on_one_host(route))
                                      ? room.scarcest
                                      : place_unmet_load(attempt, route, host);
            ++*(unmet ? &short_of[unmet - demands->val] : &with_room);
            bitmap_put(unseen, host, false);
        }
    }

    guint all = bitmap_count(profile->hosts, profile->hosts);
    guint available = bitmap_count(profile->hosts, ledger->available);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "it waits for room. Of the %u host%s that it may use:", all,
                    all == 1 ? "" : "s");
    add_count(text, available - bitmap_count(profile->hosts, ledger->open), "full", "");
    WIRE_EACH (demand, demands) {
        bool unshared = demand->complex->relop == RELOP_EXCL || demand->scope == SCOPE_NONE;
        add_count(text, short_of[demand - demands->val],
                  unshared ? "ruled out by " : "with too little free of ", demand->name);
    }
    add_count(text, with_room, "with room for only part of it", "");
    add_count(text, bitmap_count(profile->hosts, unseen), "with its queues closed", "");
    const guint barred = bitmap_count(profile->hosts, ledger->barred);
    add_count(text, barred, "not started, in a host group that is in protected mode", "");
    add_count(text, all - available - MIN(barred, all - available), "down or drained", "");
    return g_string_free(text, FALSE);
}

static char *explain_closed(const Attempt *attempt)
{
    static const char *const states[] = {"disabled",
                                         "suspended",
                                         "in the error state",
                                         "off by its calendar",
                                         "suspended by its calendar",
                                         "suspended as a subordinate",
                                         "over a load threshold",
                                         "over a suspend threshold"};
    const Profile *profile = attempt->profile;
    WIRE_EACH (route, &profile->routes) {
        BITMAP_EACH (host, route->hosts, attempt->ledger->available) {
            QueueState state = route->queue->instances[host].state;
            if (state != 0) {
                return g_strdup_printf("it needs queues that take no jobs now: %s on %s is %s",
                                       route->queue->name,
                                       attempt->ledger->cluster->hosts.val[host].name,
                                       states[g_bit_nth_lsf(state, -1)]);
            }
        }
    }
    const guint barred = bitmap_next(profile->hosts, attempt->ledger->barred, 0);
    if (barred != BITMAP_END) {
        return g_strdup_printf(
            "it needs hosts of group %s, which is in protected mode as too many failed to come "
            "up; \"rota demand\" says why, and an admin must clear it",
            attempt->ledger->cluster->hosts.val[barred].fleet);
    }
    guint all = bitmap_count(profile->hosts, profile->hosts);
    return g_strdup_printf("it needs hosts that are down or drained: %u of the %u that it may use",
                           all - bitmap_count(profile->hosts, attempt->ledger->available), all);
}

/* The first thing without which the job would fit is what holds it up. */
Explanation explain_wait(const Attempt *attempt)
{
    static const struct {
        WaitCause cause;
        const char *reason;
    } obstacles[] = {
        [OUTLOOK_NOW] = {WAIT_NONE, "there is room for it, and jobs ahead of it are being started"},
        [OUTLOOK_UNRESERVED] = {WAIT_PRIORITY,
                                "it would delay a waiting job that has reserved the room; with a "
                                "shorter run time it might fit in before that one"},
        [OUTLOOK_UNFENCED] = {WAIT_OWNER, "it would delay a waiting job of the hosts' owners; with "
                                          "a shorter run time it might fit in before that one"},
        [OUTLOOK_UNCLAIMED] = {WAIT_RESERVATION,
                               "it would still be running when an advance reservation begins; with "
                               "a shorter run time it might fit in before that"},
    };
    const Window *window = attempt->profile->window;
    if (!place_is_in_window(attempt->profile, attempt->now_ms)) {
        return (Explanation){
            WAIT_RESERVATION,
            g_strdup_printf(window->has_begun
                                ? "its reservation, %u, has less time left than it asks for"
                                : "its reservation, %u, has not begun",
                            window->reservation->id)};
    }
    Attempt trial = *attempt;
    for (; trial.outlook < OUTLOOK_UNLIMITED; trial.outlook++) {
        if (place_job(&trial, NULL)) {
            bool is_first = trial.outlook == attempt->outlook;
            Outlook found = is_first ? OUTLOOK_NOW : trial.outlook;
            return (Explanation){obstacles[found].cause, g_strdup(obstacles[found].reason)};
        }
    }
    if (place_job(&trial, NULL)) {
        trial.outlook = OUTLOOK_UNCLAIMED;
        return explain_quota(&trial);
    }
    if (!place_job(&(Attempt){trial.ledger, trial.profile, OUTLOOK_IDLE, trial.now_ms}, NULL)) {
        return (Explanation){WAIT_HOSTS_DOWN, explain_closed(&trial)};
    }
    if (window) {
        return (Explanation){
            WAIT_RESOURCES,
            g_strdup_printf("it waits for running jobs to make room within its reservation, %u",
                            window->reservation->id)};
    }
    char *global = explain_global(&trial);
    if (global) {
        return (Explanation){WAIT_GLOBAL_RESOURCE, global};
    }
    return (Explanation){WAIT_RESOURCES, explain_hosts(&trial)};
}
