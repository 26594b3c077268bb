#include "qmaster/sched/routes.h"

#include "common/pattern.h"
#include "common/text.h"

#include "qmaster/sched/model/classes.h"

#include <string.h>

typedef struct {
    Profile *profile;
    const Cluster *cluster;
    Bitmap *excluded_hosts;

    /* What is under test. The route has the hosts that are left. */
    Queue *queue;
    PeOffer *pe;
    Route *route;

    /* The queue that got furthest tells best why there is no route. */
    int steps;
    int most_steps;
    GError *reason;
    Exclusion *exclusions; /* by host, if they are wanted */
} Search;

/* Counts a step, and keeps the reason if it fails. */
G_GNUC_PRINTF(4, 5)
static bool step(Search *search, bool passed, const char *subject, const char *format, ...)
{
    search->steps++;
    if (!passed && search->steps > search->most_steps) {
        search->most_steps = search->steps;
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *message = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        g_clear_error(&search->reason);
        error_fill(&search->reason, ROTA_ERROR_IMPOSSIBLE, subject, "%s", message);
    }
    return passed;
}

/* ---- Names ---- */

static bool resolve_hosts(const Cluster *cluster, const TextList *names, Bitmap *hosts,
                          GError **error)
{
    WIRE_EACH (name, names) {
        const Host *host = cluster_host(cluster, *name);
        if (!host) {
            return error_set_about(error, ROTA_ERROR_NO_HOST, *name, "there is no host \"%s\"",
                                   *name);
        }
        bitmap_put(hosts, cluster_host_number(cluster, host), true);
    }
    return true;
}

static bool check_queues(const Cluster *cluster, const TextList *patterns, GError **error)
{
    g_autofree Bitmap *hosts = bitmap_new(cluster->hosts.len);
    WIRE_EACH (pattern, patterns) {
        bool known = false;
        WIRE_EACH (queue, &cluster->queues) {
            known = known || cluster_match_queue(cluster, queue, *pattern, hosts);
        }
        if (!known) {
            return error_set_about(error, ROTA_ERROR_NO_QUEUE, *pattern, "there is no queue \"%s\"",
                                   *pattern);
        }
    }
    return true;
}

static bool check_pe(const Cluster *cluster, const char *pattern, GError **error)
{
    bool known = !text_is_set(pattern);
    WIRE_EACH (offer, &cluster->pes) {
        known = known || pattern_match(pattern, offer->pe.name);
    }
    return known || error_set_about(error, ROTA_ERROR_NO_PE, pattern,
                                    "there is no parallel environment \"%s\"", pattern);
}

/* ---- Hosts ---- */

typedef bool (*HostTest)(const Search *search, guint host, const Demand *demand);

static bool keep_hosts(const Search *search, Bitmap *hosts, HostTest test, const Demand *demand)
{
    BITMAP_EACH (host, hosts, hosts) {
        bitmap_put(hosts, host, test(search, host, demand));
    }
    return !bitmap_is_empty(hosts);
}

/* Keeps those of the route's hosts that pass, and notes why the others are out. */
static bool sift(const Search *search, HostTest test, const Demand *demand, const char *verdict)
{
    Bitmap *hosts = search->route->hosts;
    for (guint host = 0; search->exclusions && host < search->cluster->hosts.len; host++) {
        if (bitmap_has(hosts, host) && search->steps >= search->exclusions[host].step) {
            search->exclusions[host] =
                (Exclusion){verdict, demand ? demand->name : NULL, search->steps};
        }
    }
    return keep_hosts(search, hosts, test, demand);
}

static const QueueRules *rules_on(const Search *search, guint host)
{
    return search->queue->instances[host].rules;
}

static bool gives_access(const Search *search, guint host, G_GNUC_UNUSED const Demand *demand)
{
    const Applicant *applicant = &search->profile->applicant;
    return access_admits(&rules_on(search, host)->access, applicant) &&
           access_admits(&search->cluster->hosts.val[host].access, applicant);
}

static bool offers_pe(const Search *search, guint host, G_GNUC_UNUSED const Demand *demand)
{
    return !search->pe ||
           bitmap_has(rules_on(search, host)->pes, search->pe - search->cluster->pes.val);
}

static bool takes_its_type(const Search *search, guint host, G_GNUC_UNUSED const Demand *demand)
{
    QueueTypes types = rules_on(search, host)->types;
    return search->profile->needs.immediate ? types & QUEUE_FOR_INTERACTIVE
                                            : (types & QUEUE_FOR_BATCH) || search->pe;
}

static bool suits_class(const Search *search, guint host, G_GNUC_UNUSED const Demand *demand)
{
    const Profile *profile = search->profile;
    return class_may_use(profile->class, &search->cluster->hosts.val[host],
                         profile->applicant.membership);
}

static bool is_not_excluded(const Search *search, guint host, G_GNUC_UNUSED const Demand *demand)
{
    return !bitmap_has(search->excluded_hosts, host);
}

static bool has_features(const Search *search, guint host, G_GNUC_UNUSED const Demand *demand)
{
    const char *constraint = search->profile->needs.constraint;
    return !text_is_set(constraint) ||
           pattern_match_set(constraint, &search->cluster->hosts.val[host].features);
}

static bool is_preferred(const Search *search, guint host, G_GNUC_UNUSED const Demand *demand)
{
    return pattern_match_set(search->profile->needs.preference,
                             &search->cluster->hosts.val[host].features);
}

/* What may be measured later is left to the moment of placing. */
static bool offers(const Search *search, guint host, const Demand *demand)
{
    const Pool *pools[ROUTE_LEVELS];
    route_pools(search->cluster, search->queue, host, pools);
    Match match = pools_match(pools, ROUTE_LEVELS, demand);
    return match == MATCH_MET || (match == MATCH_NOT_OFFERED && !demand->soft &&
                                  cluster_may_measure(search->cluster, demand->complex));
}

static bool allows(const Search *search, guint host, const Demand *demand)
{
    int64_t least = demand == search->profile->runtime ? profile_least_runtime_s(search->profile)
                                                       : demand->value.number;
    return least <= queue_rules_limit(rules_on(search, host), demand->complex);
}

/* A quota on what is not consumable bounds each request. */
static bool is_within_quotas(const Search *search, guint host, const Demand *demand)
{
    const Cluster *cluster = search->cluster;
    WIRE_EACH (match, &search->route->quotas) {
        const QuotaRule *rule = quota_rule_on(&match->match, host);
        for (guint i = 0; rule && i < rule->limits.len; i++) {
            const QuotaLimit *limit = &rule->limits.val[i];
            const Complex *complex = complex_set_pooled(cluster->complexes, limit->complex);
            if (complex == demand->complex && demand->scope == SCOPE_NONE &&
                !value_satisfies(complex->type, complex->relop, demand->value, limit->value)) {
                return false;
            }
        }
    }
    return true;
}

static const Complex *find_forced(const Search *search, guint host)
{
    const Pool *pools[ROUTE_LEVELS];
    route_pools(search->cluster, search->queue, host, pools);
    const Complex *forced = NULL;
    for (size_t level = 0; level < ROUTE_LEVELS && !forced; level++) {
        forced = pool_find_forced(pools[level], &search->profile->demands);
    }
    return forced;
}

static bool forces_nothing(const Search *search, guint host, G_GNUC_UNUSED const Demand *demand)
{
    return !find_forced(search, host);
}

/* A request for a queue by name may name hosts too, as a hard choice of queue does. */
static bool keep_offering(const Search *search, Bitmap *hosts, const Demand *demand)
{
    if (demand->complex->role != ROLE_QUEUE || !strchr(demand->value.text, '@')) {
        return complex_is_limit(demand->complex) ||
               (demand->soft ? keep_hosts(search, hosts, offers, demand)
                             : sift(search, offers, demand, "ruled out by its request for "));
    }
    g_autofree Bitmap *named = bitmap_new(search->cluster->hosts.len);
    cluster_match_queue(search->cluster, search->queue, demand->value.text, named);
    bitmap_keep_only(hosts, named);
    return !bitmap_is_empty(hosts);
}

static bool meet_demand(Search *search, const Demand *demand)
{
    Bitmap *hosts = search->route->hosts;
    const Complex *complex = demand->complex;
    g_autofree char *value = value_format(complex->type, demand->value);
    int64_t limit = queue_rules_limit(rules_on(search, bitmap_next(hosts, hosts, 0)), complex);
    g_autofree char *most =
        value_type_is_text(complex->type) ? NULL : value_format(complex->type, (Value){limit});
    bool is_for_each_slot = complex->role == ROLE_MEMORY && demand->scope != SCOPE_HOST;
    return step(search,
                !(complex_is_limit(complex) || is_for_each_slot) ||
                    sift(search, allows, demand, "whose queues allow less "),
                demand->name, "its %s of %s is over queue %s's limit of %s", demand->name, value,
                search->queue->name, most) &&
           step(search, keep_offering(search, hosts, demand), demand->name,
                "no host that it may use offers %s=%s", demand->name, value) &&
           step(search, sift(search, is_within_quotas, demand, "where a quota allows less "),
                demand->name, "a quota does not let it ask for %s=%s", demand->name, value);
}

static bool meet_demands(Search *search)
{
    WIRE_EACH (demand, &search->profile->demands) {
        if (!demand->soft && !demand->implicit && !meet_demand(search, demand)) {
            return false;
        }
    }
    Bitmap *hosts = search->route->hosts;
    const Complex *forced = find_forced(search, bitmap_next(hosts, hosts, 0));
    const char *name = forced ? forced->name : "";
    return step(search,
                sift(search, forces_nothing, NULL, "only for jobs that ask for a forced resource"),
                name, "the hosts that it may use take only jobs that ask for %s", name);
}

static bool narrow_hosts(Search *search)
{
    const Profile *profile = search->profile;
    const Needs *needs = &profile->needs;
    const char *queue = search->queue->name;
    Bitmap *hosts = search->route->hosts;
    return step(search, !bitmap_is_empty(hosts), NULL, "queue %s has no hosts%s", queue,
                profile->window ? " in its reservation that it asks for" : "") &&
           step(search, sift(search, gives_access, NULL, "closed to its owner or project"),
                "access", "its owner%s has no access to queue %s",
                text_is_set(profile->applicant.project) ? " or project" : "", queue) &&
           step(search,
                sift(search, offers_pe, NULL, "without its parallel environment") &&
                    (!search->pe || access_admits(&search->pe->access, &profile->applicant)),
                NULL, "no queue that it may use offers its owner the parallel environment %s",
                needs->pe) &&
           step(search, sift(search, takes_its_type, NULL, "closed to its type of job"), NULL,
                "queue %s takes no %s jobs", queue, needs->immediate ? "interactive" : "batch") &&
           step(search, sift(search, suits_class, NULL, "closed to its class"), NULL,
                "class %s may use none of the hosts that it asks for",
                text_or(profile->terms.class_name, "")) &&
           step(search, sift(search, is_not_excluded, NULL, "that it excludes"), NULL,
                "it excludes every host that it may use") &&
           step(search, sift(search, has_features, NULL, "without its features"), "constraint",
                "no host that it may use has the features %s", needs->constraint) &&
           meet_demands(search) &&
           step(search,
                bitmap_count(hosts, profile->required_hosts) ==
                    bitmap_count(profile->required_hosts, profile->required_hosts),
                NULL, "its queue, class or requests rule out a host that it requires");
}

/* ---- Routes ---- */

static Bitmap *find_preferred(const Search *search, const Bitmap *hosts)
{
    Bitmap *preferred = NULL;
    if (text_is_set(search->profile->needs.preference)) {
        preferred = bitmap_copy(hosts);
        keep_hosts(search, preferred, is_preferred, NULL);
    }
    WIRE_EACH (demand, &search->profile->demands) {
        if (demand->soft) {
            preferred = preferred ? preferred : bitmap_copy(hosts);
            keep_offering(search, preferred, demand);
        }
    }
    return preferred;
}

/* A counter that is the same on all of a route's hosts bounds the job as a whole. */
static void find_common_counters(const Search *search, Route *route)
{
    const QuotaUser user = route_quota_user(search->profile, route);
    guint hosts = bitmap_count(route->hosts, route->hosts);
    guint first = bitmap_next(route->hosts, route->hosts, 0);
    WIRE_EACH (quota, &route->quotas) {
        WIRE_EACH (rule, &quota->match.rules) {
            guint covered = bitmap_count((*rule)->hosts, route->hosts);
            if (covered == hosts && (hosts == 1 || !(*rule)->filters[FACET_HOST].each)) {
                quota->common = quota_counter(search->cluster, &quota->match, &user, first);
            }
            if (covered > 0) {
                break;
            }
        }
    }
}

static Route start_route(const Search *search, const Bitmap *hosts, const Bitmap *leaders)
{
    const Profile *profile = search->profile;
    Route route = {search->queue, search->pe,
                   shape_of(&profile->needs, search->pe ? &search->pe->pe : NULL),
                   .hosts = bitmap_copy(hosts), .leaders = leaders ? bitmap_copy(leaders) : NULL};
    route.shape.required_hosts = bitmap_count(profile->required_hosts, profile->required_hosts);
    const QuotaUser user = route_quota_user(profile, &route);
    const GPtrArray *quotas = profile->quotas;
    for (guint i = 0; i < quotas->len; i++) {
        RouteQuota quota = {quota_match(search->cluster, quotas->pdata[i], &user)};
        if (quota.match.rules.len > 0) {
            *WIRE_PUSH(&route.quotas) = quota;
        }
    }
    return route;
}

static int64_t sequence_on(const Search *search, guint host)
{
    return value_from_limit(rules_on(search, host)->sequence);
}

/* Adds a route over the hosts whose sequence number is at most this. Returns the next, or -1. */
static int64_t add_route(const Search *search, int64_t sequence)
{
    Profile *profile = search->profile;
    Route route = start_route(search, search->route->hosts, search->route->leaders);
    route.sequence = sequence;
    int64_t next = -1;
    BITMAP_EACH (host, route.hosts, route.hosts) {
        int64_t own = sequence_on(search, host);
        if (own > sequence) {
            bitmap_put(route.hosts, host, false);
            next = next < 0 ? own : MIN(next, own);
        } else {
            route.runtime_s =
                MAX(route.runtime_s, profile_runtime_s(profile, rules_on(search, host)));
        }
    }
    if (bitmap_is_empty(route.hosts)) {
        route_clear(&route);
        return next;
    }
    route.preferred = find_preferred(search, route.hosts);
    find_common_counters(search, &route);
    bitmap_add_all(profile->hosts, route.hosts);
    *WIRE_PUSH(&profile->routes) = route;
    return next;
}

static void search_pe(Search *search, PeOffer *pe, const Bitmap *hosts, const Bitmap *leaders)
{
    search->pe = pe;
    search->steps = 0;
    Route candidate = start_route(search, hosts, leaders);
    search->route = &candidate;
    for (int64_t sequence = narrow_hosts(search) ? 0 : -1; sequence >= 0;) {
        sequence = add_route(search, sequence);
    }
    route_clear(&candidate);
    search->route = NULL;
}

static bool match_any(const Search *search, const TextList *patterns, Bitmap *hosts)
{
    bool named = false;
    WIRE_EACH (pattern, patterns) {
        named = cluster_match_queue(search->cluster, search->queue, *pattern, hosts) || named;
    }
    return named;
}

/* Returns false if the job does not ask for the queue at all. */
static bool pick_hosts(const Search *search, Bitmap *hosts)
{
    const Needs *needs = &search->profile->needs;
    const Window *window = search->profile->window;
    bool any_default = false;
    WIRE_EACH (queue, &search->cluster->queues) {
        any_default = any_default || queue->rules->is_default;
    }
    bool picked = needs->queues.len > 0 ? match_any(search, &needs->queues, hosts)
                                        : search->queue->rules->is_default ||
                                              !(needs->default_queue && any_default) || window;
    if (needs->queues.len == 0) {
        bitmap_add_all(hosts, search->queue->hosts);
    }
    picked = match_any(search, &needs->lead_queues, hosts) || picked;
    if (window) {
        bitmap_keep_only(hosts, window->hosts);
    }
    return picked && (!window || window->exclusive ||
                      g_str_equal(window->reservation->placement.queue, search->queue->name));
}

static void search_queue(Search *search)
{
    const Needs *needs = &search->profile->needs;
    guint size = search->cluster->hosts.len;
    g_autofree Bitmap *hosts = bitmap_new(size);
    g_autofree Bitmap *leaders = needs->lead_queues.len > 0 ? bitmap_new(size) : NULL;
    if (!pick_hosts(search, hosts)) {
        return;
    }
    match_any(search, &needs->lead_queues, leaders);
    if (!text_is_set(needs->pe)) {
        search_pe(search, NULL, hosts, leaders);
    }
    WIRE_EACH (offer, &search->cluster->pes) {
        if (text_is_set(needs->pe) && pattern_match(needs->pe, offer->pe.name)) {
            search_pe(search, offer, hosts, leaders);
        }
    }
}

static int by_sequence(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    int64_t one = ((const Route *)left)->sequence;
    int64_t other = ((const Route *)right)->sequence;
    return (one > other) - (one < other);
}

static bool can_lead(const Profile *profile)
{
    WIRE_EACH (route, &profile->routes) {
        if (!route->leaders || bitmap_overlaps(route->hosts, route->leaders)) {
            return true;
        }
    }
    return false;
}

/* An advance reservation keeps to one queue. */
static void mark_spans(Profile *profile)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    WIRE_EACH (route, &profile->routes) {
        Route *first = g_hash_table_lookup(firsts, route->pe);
        if (!first) {
            g_hash_table_insert(firsts, route->pe, route);
        } else if (route->pe && first->queue != route->queue) {
            first->spans = route->shape.max_hosts > 1 && !profile->is_reservation;
        }
    }
}

bool routes_find(Profile *profile, const Cluster *cluster, GError **error)
{
    const Needs *needs = &profile->needs;
    g_autofree Bitmap *excluded = bitmap_new(cluster->hosts.len);
    if (!check_queues(cluster, &needs->queues, error) ||
        !check_queues(cluster, &needs->lead_queues, error) ||
        !check_pe(cluster, needs->pe, error) ||
        !resolve_hosts(cluster, &needs->required_hosts, profile->required_hosts, error) ||
        !resolve_hosts(cluster, &needs->excluded_hosts, excluded, error)) {
        return false;
    }

    Search search = {profile, cluster, excluded};
    WIRE_EACH (queue, &cluster->queues) {
        search.queue = queue;
        search_queue(&search);
    }
    if (profile->routes.len == 0) {
        step(&search, search.reason != NULL, NULL, "no queue is left for it");
        g_propagate_error(error, search.reason);
        return false;
    }
    g_clear_error(&search.reason);
    g_qsort_with_data(profile->routes.val, (int)profile->routes.len, sizeof(Route), by_sequence,
                      NULL);
    mark_spans(profile);
    return can_lead(profile) ||
           error_set(error, ROTA_ERROR_IMPOSSIBLE,
                     "its access, class or requests rule out its master queue");
}

Exclusion *routes_explain(const Profile *profile, const Cluster *cluster)
{
    Exclusion *exclusions = g_new(Exclusion, cluster->hosts.len);
    for (guint host = 0; host < cluster->hosts.len; host++) {
        exclusions[host] = (Exclusion){"in no queue that it asks for"};
    }
    g_autofree Bitmap *excluded = bitmap_new(cluster->hosts.len);
    g_autofree Bitmap *hosts = bitmap_new(cluster->hosts.len);
    resolve_hosts(cluster, &profile->needs.excluded_hosts, excluded, NULL);
    Profile scratch = *profile;
    scratch.hosts = hosts;
    scratch.routes.val = NULL;
    scratch.routes.len = 0;
    Search search = {&scratch, cluster, excluded, .exclusions = exclusions};
    WIRE_EACH (queue, &cluster->queues) {
        search.queue = queue;
        search_queue(&search);
    }
    g_clear_error(&search.reason);
    WIRE_EACH (route, &scratch.routes) {
        route_clear(route);
    }
    g_free(scratch.routes.val);
    return exclusions;
}
