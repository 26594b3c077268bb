#include "qmaster/sched/place.h"

#include "qmaster/sched/classes.h"

static const Room all_the_room = {.slots = MAX_TASK, .hosts = MAX_LIST, .may_lead = true};

/* True if a job that starts now would still run at a time that was promised to an owner. */
static bool overstays(const Attempt *attempt, const Route *route, int64_t promised_ms)
{
    return promised_ms != 0 && attempt->outlook == OUTLOOK_NOW &&
           !class_is_for_own_hosts(attempt->profile->class) &&
           ledger_end_ms(attempt->now_ms, route->runtime_s) >= promised_ms;
}

static void narrow_by(Room *room, const Demand *demand, const Resource *resource, int64_t left)
{
    int64_t each = demand_amount(demand, (Portion){1, 1, true}, resource_capacity(resource));
    uint64_t times = each == 0 ? UINT64_MAX : (uint64_t)(MAX(left, 0) / each);
    bool once = demand->whole || demand->complex->relop == RELOP_EXCL;
    const Room before = *room;
    if (once) {
        room->slots = times ? room->slots : 0;
    } else if (demand->scope == SCOPE_SLOT) {
        room->slots = MIN(room->slots, times);
    } else if (demand->scope == SCOPE_HOST) {
        room->hosts = MIN(room->hosts, times);
        room->slots = times ? room->slots : 0;
    } else {
        room->may_lead = room->may_lead && times;
    }
    if (room->slots < before.slots || (room->slots > 0 && room->may_lead != before.may_lead)) {
        room->scarcest = demand;
        room->resource = resource;
    }
}

static void narrow(Room *room, const Attempt *attempt, const Route *route, const Pool *pool)
{
    WIRE_EACH (demand, &attempt->profile->demands) {
        const Resource *resource = demand->scope ? pool_find(pool, demand->complex) : NULL;
        if (!resource || resource_capacity(resource) == VALUE_INFINITY) {
            continue;
        }
        int64_t left = resource_capacity(resource);
        left -= attempt->outlook < OUTLOOK_IDLE ? resource->used : 0;
        left -= overstays(attempt, route, resource->promised_ms) ? resource->promised : 0;
        narrow_by(room, demand, resource, left);
    }
}

Room place_global_room(const Attempt *attempt, const Route *route)
{
    Room room = all_the_room;
    narrow(&room, attempt, route, &attempt->ledger->cluster->pool);
    if (route->pe) {
        narrow(&room, attempt, route, &route->pe->pool);
    }
    return room;
}

Room place_host_room(const Attempt *attempt, const Route *route, guint host)
{
    Room room = all_the_room;
    narrow(&room, attempt, route, &attempt->ledger->cluster->hosts.val[host].pool);
    narrow(&room, attempt, route, &route->queue->pools[host]);
    return room;
}

static const Bitmap *hosts_to_try(const Attempt *attempt, const Bitmap *candidates)
{
    const Bitmap *const by_outlook[] = {
        [OUTLOOK_NOW] = attempt->ledger->open,
        [OUTLOOK_UNFENCED] = attempt->ledger->open,
        [OUTLOOK_IDLE] = attempt->ledger->available,
        [OUTLOOK_IDEAL] = candidates,
    };
    return by_outlook[attempt->outlook];
}

typedef LIST_OF(Opening) Openings;

/* Takes hosts in their order, so that small jobs fill one host and leave others whole. */
static void find_openings(const Attempt *attempt, const Route *route, const Bitmap *candidates,
                          uint64_t task_limit, Openings *openings)
{
    BITMAP_EACH (host, candidates, hosts_to_try(attempt, candidates)) {
        if (overstays(attempt, route, attempt->ledger->fence_ms[host])) {
            continue;
        }
        Room room = place_host_room(attempt, route, host);
        Opening opening = {host, room.slots / route->shape.slots_per_task, room.may_lead,
                           bitmap_has(attempt->profile->required_hosts, host)};
        bool settled = allocation_is_settled(&route->shape, &opening, task_limit);
        openings->len = settled ? 0 : openings->len;
        if (opening.room > 0) {
            *WIRE_PUSH(openings) = opening;
        }
        if (settled) {
            return;
        }
    }
}

static void describe(const Attempt *attempt, const Route *route, const Openings *chosen,
                     uint64_t spare_slots, Placement *placement)
{
    const Cluster *cluster = attempt->ledger->cluster;
    const Profile *profile = attempt->profile;
    const Complex *memory = complex_set_role(cluster->complexes, ROLE_MEMORY);
    const Demand *demand = demands_find(&profile->demands, memory);
    *placement = (Placement){.queue = (char *)route->queue->name,
                             .pe = route->pe ? (char *)route->pe->pe.name : NULL};

    WIRE_EACH (opening, chosen) {
        spare_slots -= (uint64_t)opening->tasks * route->shape.slots_per_task;
    }
    WIRE_EACH (opening, chosen) {
        const Host *host = &cluster->hosts.val[opening->host];
        Share share = {(char *)host->name, opening->tasks * route->shape.slots_per_task};
        /* Asked for as whole hosts, and not through a complex, it also gets their slots. */
        if (profile->needs.exclusive && !route->pe) {
            uint64_t more = place_host_room(attempt, route, opening->host).slots - share.slots;
            share.slots += MIN(more, spare_slots);
            spare_slots -= MIN(more, spare_slots);
        }
        if (demand) {
            share.memory = demand_amount(demand, (Portion){share.slots, 1, true},
                                         resource_capacity(pool_find(&host->pool, memory)));
        }
        *WIRE_PUSH(&placement->shares) = share;
    }
}

static bool try_route(const Attempt *attempt, const Route *route, const Bitmap *candidates,
                      Placement *placement)
{
    Room global = place_global_room(attempt, route);
    Shape shape = route->shape;
    shape.max_hosts = MIN(shape.max_hosts, global.hosts);
    uint64_t task_limit = global.slots / shape.slots_per_task;
    if (!global.may_lead || shape_fit(&shape, task_limit) == 0) {
        return false;
    }

    Openings openings = {0};
    find_openings(attempt, route, candidates, task_limit, &openings);
    openings.len = allocation_choose(&shape, openings.val, openings.len, task_limit);
    if (openings.len > 0 && placement) {
        describe(attempt, route, &openings, global.slots, placement);
    }
    g_free(openings.val);
    return openings.len > 0;
}

const Route *place_job(const Attempt *attempt, Placement *placement)
{
    WIRE_EACH (route, &attempt->profile->routes) {
        if (route->preferred && placement &&
            try_route(attempt, route, route->preferred, placement)) {
            return route;
        }
    }
    WIRE_EACH (route, &attempt->profile->routes) {
        if (try_route(attempt, route, route->hosts, placement)) {
            return route;
        }
    }
    return NULL;
}
