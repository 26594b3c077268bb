#include "qmaster/sched/place.h"

#include "common/config_object.h"
#include "common/text.h"
#include "qmaster/sched/model/classes.h"

static const Room all_the_room = {.slots = MAX_TASK, .hosts = MAX_LIST, .may_lead = true};

static int64_t end_ms(const Attempt *attempt, const Route *route)
{
    int64_t most_s = attempt->runtime_s ? attempt->runtime_s : VALUE_INFINITY;
    return ledger_end_ms(attempt->now_ms, MIN(route->runtime_s, most_s));
}

/* True if a job that starts now would still run at a time that was promised to an owner. */
static bool overstays(const Attempt *attempt, const Route *route, int64_t promised_ms)
{
    return promised_ms != 0 && attempt->outlook < OUTLOOK_UNFENCED && !attempt->profile->window &&
           !class_is_for_own_hosts(attempt->profile->class) &&
           end_ms(attempt, route) >= promised_ms;
}

bool place_is_fenced(const Attempt *attempt, const Route *route, guint host)
{
    return overstays(attempt, route, attempt->ledger->fence_ms[host]);
}

guint attempt_claim_kinds(const Attempt *attempt)
{
    guint reserved =
        1U << CLAIM_KEPT | 1U << CLAIM_GUARD | (attempt->is_overdue ? 0 : 1U << CLAIM_TURN);
    return attempt->outlook >= OUTLOOK_UNCLAIMED
               ? 0
               : 1U << CLAIM_WINDOW | attempt->among |
                     (attempt->outlook == OUTLOOK_NOW ? reserved : 0);
}

static int64_t left_by_claims(const Attempt *attempt, const Route *route, const Resource *resource,
                              int64_t free)
{
    const Claimant *unheard = NULL;
    const Comer comer = {attempt_claim_kinds(attempt), attempt->rank, attempt->now_ms,
                         end_ms(attempt, route)};
    return claims_leave(resource, free, &comer, attempt->obstacle ? attempt->obstacle : &unheard);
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
    if (before.may_lead && (room->slots < before.slots || (room->slots > 0 && !room->may_lead))) {
        room->scarcest = demand;
        room->resource = resource;
        room->counter = NULL;
    }
}

static void narrow(Room *room, const Attempt *attempt, const Route *route, const Pool *pool)
{
    WIRE_EACH (demand, &attempt->profile->demands) {
        Resource *resource = demand->scope ? pool_find(pool, demand->complex) : NULL;
        if (!resource || resource_capacity(resource) == VALUE_INFINITY) {
            continue;
        }
        /* Jobs from before a reservation may still hold some of it. */
        int64_t owed = MAX(resource->used - resource_capacity(resource), 0);
        Resource *whole = resource;
        resource = window_resource(attempt->profile->window, whole);
        int64_t left = resource_capacity(resource);
        left -=
            attempt->outlook < OUTLOOK_IDLE ? resource->used + (resource == whole ? 0 : owed) : 0;
        left -= overstays(attempt, route, resource->promised_ms) ? resource->promised : 0;
        left = resource->claims && left > 0 ? left_by_claims(attempt, route, resource, left) : left;
        const CardsView view = resource == whole ? CARDS_NOW : CARDS_RESERVED;
        left = MIN(left,
                   cards_left(whole, demand, attempt->outlook < OUTLOOK_IDLE ? view : CARDS_IDLE));
        narrow_by(room, demand, resource, left);
    }
}

static bool heeds_quotas(const Attempt *attempt)
{
    return attempt->outlook < OUTLOOK_UNLIMITED || attempt->keeps_quotas;
}

static void narrow_by_quota(Room *room, const Attempt *attempt, const Route *route,
                            const Counter *counter)
{
    if (counter && heeds_quotas(attempt)) {
        const Resource *before = room->resource;
        narrow(room, attempt, route, &counter->pool);
        room->counter = room->resource == before ? room->counter : counter;
    }
}

/* A consumable that is measured too has no more left than was measured. */
static void narrow_by_load(Room *room, const Attempt *attempt, const Pool *load)
{
    WIRE_EACH (demand, &attempt->profile->demands) {
        const Resource *measured = pool_find(load, demand->complex);
        if (measured && demand->scope != SCOPE_NONE && demand->complex->role == ROLE_NONE &&
            !demand->whole) {
            narrow_by(room, demand, measured, measured->offer.number);
        }
    }
}

static bool heeds_load(const Attempt *attempt)
{
    return attempt->profile->watches_load && attempt->outlook < OUTLOOK_IDLE;
}

Room place_global_room(const Attempt *attempt, const Route *route)
{
    Room room = all_the_room;
    narrow(&room, attempt, route, &attempt->ledger->cluster->pool);
    if (route->pe) {
        narrow(&room, attempt, route, &route->pe->pool);
    }
    if (heeds_load(attempt)) {
        narrow_by_load(&room, attempt, &attempt->ledger->cluster->load);
    }
    WIRE_EACH (quota, &route->quotas) {
        narrow_by_quota(&room, attempt, route, attempt->spread ? NULL : quota->common);
    }
    return room;
}

const Resource *place_scarce_globally(const Attempt *attempt)
{
    Room room = {0};
    WIRE_EACH (route, &attempt->profile->routes) {
        room = place_global_room(attempt, route);
        if (!room_is_short(room, route_least_slots(route))) {
            return NULL;
        }
    }
    return room.resource;
}

static Counter *own_counter(const Attempt *attempt, const Route *route, const RouteQuota *quota,
                            guint host)
{
    const QuotaUser user = route_quota_user(attempt->profile, route);
    return quota->common && !attempt->spread
               ? NULL
               : quota_counter(attempt->ledger->cluster, &quota->match, &user, host);
}

Room place_host_room(const Attempt *attempt, const Route *route, guint host)
{
    const Host *own = &attempt->ledger->cluster->hosts.val[host];
    Room room = all_the_room;
    narrow(&room, attempt, route, &own->pool);
    narrow(&room, attempt, route, &route->queue->instances[host].pool);
    if (heeds_load(attempt)) {
        narrow_by_load(&room, attempt, &own->load);
    }
    WIRE_EACH (quota, &route->quotas) {
        narrow_by_quota(&room, attempt, route, own_counter(attempt, route, quota, host));
    }
    return room;
}

static bool meets(const Attempt *attempt, const Route *route, guint host, const Demand *demand)
{
    const Cluster *cluster = attempt->ledger->cluster;
    const Pool *pools[ROUTE_LEVELS];
    route_pools(cluster, route->queue, host, pools);

    Match match =
        pools_match((const Pool *[]){&cluster->load, &cluster->hosts.val[host].load}, 2, demand);
    return match == MATCH_MET ||
           (match == MATCH_NOT_OFFERED && pools_match(pools, ROUTE_LEVELS, demand) == MATCH_MET);
}

const Demand *place_unmet_load(const Attempt *attempt, const Route *route, guint host)
{
    WIRE_EACH (demand, &attempt->profile->demands) {
        if (attempt->profile->watches_load && !demand->soft && !demand->implicit &&
            cluster_may_measure(attempt->ledger->cluster, demand->complex) &&
            !meets(attempt, route, host, demand)) {
            return demand;
        }
    }
    return NULL;
}

static bool is_usable(const Attempt *attempt, const Route *route, guint host)
{
    return attempt->outlook == OUTLOOK_IDEAL ||
           (route->queue->instances[host].state == 0 && !place_is_fenced(attempt, route, host) &&
            !(heeds_load(attempt) && place_unmet_load(attempt, route, host)));
}

/* A reservation's slots count as used, so its jobs look at full hosts too. */
static const Bitmap *hosts_to_try(const Attempt *attempt, const Bitmap *candidates)
{
    if (attempt->outlook == OUTLOOK_IDEAL) {
        return candidates;
    }
    return attempt->outlook == OUTLOOK_IDLE || attempt->profile->window ? attempt->ledger->available
                                                                        : attempt->ledger->open;
}

static const Route *route_on(const Attempt *attempt, const Route *route, guint host)
{
    return attempt->spread ? attempt->spread[host] : route;
}

static Opening opening_on(const Attempt *attempt, const Route *route, guint host)
{
    const Shape *shape = &route->shape;
    if (attempt->looks) {
        ++*attempt->looks;
    }
    Room room = is_usable(attempt, route, host) ? place_host_room(attempt, route, host) : (Room){0};
    return (Opening){host, MIN(room.slots / shape->slots_per_task, shape->max_per_host),
                     room.may_lead && (!route->leaders || bitmap_has(route->leaders, host)),
                     bitmap_has(attempt->profile->required_hosts, host)};
}

/* Hosts may share a quota's counter, so each is offered only what those before it leave. */
static void pencil_in(const Attempt *attempt, const Route *route, const Opening *opening, int sign)
{
    const Portion portion = {(uint64_t)opening->room * route->shape.slots_per_task, 1};
    WIRE_EACH (quota, &route->quotas) {
        const Counter *counter = route->shape.max_hosts > 1 && attempt->outlook < OUTLOOK_UNLIMITED
                                     ? own_counter(attempt, route, quota, opening->host)
                                     : NULL;
        for (guint i = 0; counter && i < counter->pool.len; i++) {
            Resource *resource = &counter->pool.val[i];
            const Demand *demand = demands_find(&attempt->profile->demands, resource->complex);
            if (demand && resource_capacity(resource) != VALUE_INFINITY) {
                resource->used +=
                    sign * demand_amount(demand, portion, resource_capacity(resource));
            }
        }
    }
}

/* A claim lapses with time, and with no gain in the ledger. */
static Opening opening_remembered(const Attempt *attempt, const Route *route, guint host)
{
    const Shape *shape = &route->shape;
    const Claimant *obstacle = NULL;
    Attempt watched = *attempt;
    watched.obstacle = &obstacle;
    const Opening opening = opening_on(&watched, route, host);
    if (obstacle && attempt->obstacle) {
        *attempt->obstacle = obstacle;
    }
    if (!obstacle &&
        opening.room < (shape->max_hosts == 1 ? shape_least_on_one_host(shape) : shape->unit)) {
        bitmap_put(route->hopeful, host, false);
    }
    return opening;
}

typedef LIST_OF(Opening) Openings;

/* Takes hosts in their order, so that small jobs fill one host and leave others whole. */
static void find_openings(const Attempt *attempt, const Route *route, const Bitmap *candidates,
                          uint64_t task_limit, Openings *openings)
{
    const Shape *shape = &route->shape;
    bool spreads = attempt->ledger->cluster->policy.host_order == ORDER_SPREAD &&
                   attempt->outlook <= OUTLOOK_UNRESERVED;
    Opening settled = {0};
    BITMAP_EACH (host, candidates, hosts_to_try(attempt, candidates)) {
        const Opening opening = candidates == route->hopeful
                                    ? opening_remembered(attempt, route, host)
                                    : opening_on(attempt, route_on(attempt, route, host), host);
        if (!spreads && allocation_is_settled(shape, &opening, task_limit)) {
            settled = opening;
            break;
        }
        if (opening.room >= shape->unit) {
            *WIRE_PUSH(openings) = opening;
            pencil_in(attempt, route_on(attempt, route, host), &opening, 1);
        }
    }
    WIRE_EACH (opening, openings) {
        pencil_in(attempt, route_on(attempt, route, opening->host), opening, -1);
    }
    if (settled.room > 0) {
        openings->len = 0;
        *WIRE_PUSH(openings) = settled;
    }
}

static void describe(const Attempt *attempt, const Route *route, const Openings *chosen,
                     uint64_t spare_slots, Placement *placement)
{
    const Cluster *cluster = attempt->ledger->cluster;
    const Profile *profile = attempt->profile;
    const Complex *memory = complex_set_role(cluster->complexes, ROLE_MEMORY);
    const Demand *demand = demands_find(&profile->demands, memory);
    const Queue *first = route_on(attempt, route, chosen->val[0].host)->queue;
    *placement = (Placement){g_strdup(first->name), g_strdup(route->pe ? route->pe->pe.name : "")};

    uint64_t slots = 0;
    WIRE_EACH (opening, chosen) {
        slots += (uint64_t)opening->tasks * route->shape.slots_per_task;
    }
    spare_slots -= slots;
    WIRE_EACH (opening, chosen) {
        const Host *host = &cluster->hosts.val[opening->host];
        Share share = {g_strdup(host->name), opening->tasks * route->shape.slots_per_task};
        const Queue *queue = route_on(attempt, route, opening->host)->queue;
        share.queue = queue == first ? NULL : g_strdup(queue->name);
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
        if (!profile->is_reservation) {
            grants_choose(attempt->ledger->grants, cluster, profile,
                          (Portion){slots, chosen->len, opening == chosen->val}, &share);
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
    if (!openings.val) {
        return false;
    }
    openings.len = allocation_choose(&shape, openings.val, openings.len, task_limit);
    if (openings.len > 0 && placement) {
        describe(attempt, route, &openings, global.slots, placement);
    }
    g_free(openings.val);
    return openings.len > 0;
}

/* A host lends the queue with the most room, but the first that can run the script lends that one.
 * Returns NULL if it has no room. */
static const Route *choose_route(const Attempt *attempt, const PeOffer *pe, guint host, bool *led)
{
    const Route *chosen = NULL;
    Opening best = {0};
    WIRE_EACH (route, &attempt->profile->routes) {
        Opening opening = route->pe == pe && bitmap_has(route->hosts, host)
                              ? opening_on(attempt, route, host)
                              : (Opening){0};
        bool decides = !*led && opening.may_lead != best.may_lead;
        if (opening.room >= route->shape.unit &&
            (decides ? opening.may_lead : opening.room > best.room)) {
            chosen = route;
            best = opening;
        }
    }
    *led = *led || best.may_lead;
    return chosen;
}

static bool try_spanning(Attempt attempt, const Route *route, Placement *placement)
{
    const Bitmap *hosts = attempt.profile->hosts;
    guint count = attempt.ledger->cluster->hosts.len;
    g_autofree const Route **spread = attempt.spread = g_new0(const Route *, count);
    g_autofree Bitmap *candidates = bitmap_new(count);
    bool led = false;
    BITMAP_EACH (host, hosts, hosts_to_try(&attempt, hosts)) {
        spread[host] = choose_route(&attempt, route->pe, host, &led);
        bitmap_put(candidates, host, spread[host] != NULL);
    }
    return try_route(&attempt, route, candidates, placement);
}

bool place_is_in_window(const Profile *profile, int64_t now_ms)
{
    const Window *window = profile->window;
    int64_t asked_s = MAX(profile_least_runtime_s(profile), 1);
    return !window || (window->has_begun &&
                       ledger_end_ms(now_ms, asked_s) <= window->reservation->spec.end_ms);
}

/* Room that follows a load, or a quota that some hosts share, may grow with no gain on the host. */
static const Bitmap *candidates_of(const Attempt *attempt, Route *route)
{
    bool remembers = attempt->remembers && !attempt->runtime_s && !attempt->profile->watches_load;
    WIRE_EACH (quota, &route->quotas) {
        remembers = remembers && quota->common;
    }
    if (remembers && !route->hopeful) {
        route->hopeful = bitmap_copy(route->hosts);
    }
    return remembers ? route->hopeful : route->hosts;
}

bool place_job(const Attempt *attempt, Placement *placement)
{
    if (attempt->outlook != OUTLOOK_IDEAL &&
        !place_is_in_window(attempt->profile, attempt->now_ms)) {
        return false;
    }
    WIRE_EACH (route, &attempt->profile->routes) {
        if (route->preferred && placement &&
            try_route(attempt, route, route->preferred, placement)) {
            return true;
        }
    }
    WIRE_EACH (route, &attempt->profile->routes) {
        if (try_route(attempt, route, candidates_of(attempt, route), placement)) {
            return true;
        }
    }
    WIRE_EACH (route, &attempt->profile->routes) {
        if (route->spans && try_spanning(*attempt, route, placement)) {
            return true;
        }
    }
    return false;
}

int64_t place_longest_runtime_s(const Attempt *attempt, int64_t least_s)
{
    Attempt trial = *attempt;
    int64_t fits_s = trial.runtime_s = least_s;
    if (!place_job(&trial, NULL)) {
        return 0;
    }
    for (int64_t too_long_s = G_MAXINT32; too_long_s - fits_s > 1;) {
        trial.runtime_s = fits_s + (too_long_s - fits_s) / 2;
        *(place_job(&trial, NULL) ? &fits_s : &too_long_s) = trial.runtime_s;
    }
    return fits_s;
}

bool place_shortened(Attempt *attempt, Placement *placement)
{
    int64_t least_s = attempt->profile->needs.least_runtime_s;
    attempt->runtime_s = least_s ? place_longest_runtime_s(attempt, least_s) : 0;
    return attempt->runtime_s != 0 && place_job(attempt, placement);
}
