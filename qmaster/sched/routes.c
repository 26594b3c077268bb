#include "qmaster/sched/routes.h"

#include "common/pattern.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/sched/classes.h"

#include <string.h>

typedef struct {
    Profile *profile;
    const Cluster *cluster;
    const Bitmap *membership;
    Bitmap *excluded_hosts;

    /* The queue under test, and the hosts that it has left. */
    Queue *queue;
    Bitmap *hosts;

    /* The queue that got furthest tells best why there is no route. */
    int steps;
    int most_steps;
    GError *reason;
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

/* Adds the queue's hosts that QUEUE, QUEUE@HOST or QUEUE@@HOSTGROUP names. Returns false if the
 * pattern names neither the queue nor, where it has a second part, any of its hosts. */
static bool add_named_hosts(const Cluster *cluster, const Queue *queue, const char *pattern,
                            Bitmap *hosts)
{
    const char *at = strchr(pattern, '@');
    g_autofree char *queue_pattern = g_strndup(pattern, strcspn(pattern, "@"));
    if (!pattern_match(text_or(queue_pattern, "*"), queue->name)) {
        return false;
    }
    g_autofree Bitmap *named = at ? bitmap_new(cluster->hosts.len) : bitmap_copy(queue->hosts);
    if (at && at[1] == '@') {
        WIRE_EACH (group, &cluster->host_groups) {
            if (pattern_match(at + 2, group->name)) {
                bitmap_add_all(named, group->hosts);
            }
        }
    } else if (at) {
        BITMAP_EACH (host, queue->hosts, queue->hosts) {
            bitmap_put(named, host, pattern_match_any_case(at + 1, cluster->hosts.val[host].name));
        }
    }
    bitmap_keep_only(named, queue->hosts);
    bitmap_add_all(hosts, named);
    return !at || !bitmap_is_empty(named);
}

static bool check_names(const Cluster *cluster, const Needs *needs, GError **error)
{
    g_autofree Bitmap *hosts = bitmap_new(cluster->hosts.len);
    WIRE_EACH (pattern, &needs->queues) {
        bool known = false;
        WIRE_EACH (queue, &cluster->queues) {
            known = known || add_named_hosts(cluster, queue, *pattern, hosts);
        }
        if (!known) {
            return error_set_about(error, ROTA_ERROR_NO_QUEUE, *pattern, "there is no queue \"%s\"",
                                   *pattern);
        }
    }
    bool known = !text_is_set(needs->pe);
    WIRE_EACH (offer, &cluster->pes) {
        known = known || pattern_match(needs->pe, offer->pe.name);
    }
    return known || error_set_about(error, ROTA_ERROR_NO_PE, needs->pe,
                                    "there is no parallel environment \"%s\"", needs->pe);
}

static bool pick_queue(Search *search)
{
    const Needs *needs = &search->profile->needs;
    bool any_default = false;
    WIRE_EACH (queue, &search->cluster->queues) {
        any_default = any_default || queue->is_default;
    }
    if (needs->queues.len == 0) {
        bitmap_add_all(search->hosts, search->queue->hosts);
        return search->queue->is_default || !(needs->default_queue && any_default);
    }
    bool named = false;
    WIRE_EACH (pattern, &needs->queues) {
        named = add_named_hosts(search->cluster, search->queue, *pattern, search->hosts) || named;
    }
    return named;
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

static bool suits_class(const Search *search, guint host, G_GNUC_UNUSED const Demand *demand)
{
    return class_may_use(search->profile->class, &search->cluster->hosts.val[host],
                         search->membership);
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

static bool offers(const Search *search, guint host, const Demand *demand)
{
    const Pool *pools[ROUTE_LEVELS];
    route_pools(search->cluster, search->queue, host, pools);
    return pools_satisfy(pools, ROUTE_LEVELS, demand);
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
        return keep_hosts(search, hosts, offers, demand);
    }
    g_autofree Bitmap *named = bitmap_new(search->cluster->hosts.len);
    add_named_hosts(search->cluster, search->queue, demand->value.text, named);
    bitmap_keep_only(hosts, named);
    return !bitmap_is_empty(hosts);
}

static bool meet_demands(Search *search)
{
    WIRE_EACH (demand, &search->profile->demands) {
        bool is_test = !demand->soft && !demand->implicit && demand->value.text &&
                       demand->complex->role != ROLE_RUNTIME;
        if (is_test &&
            !step(search, keep_offering(search, search->hosts, demand), demand->name,
                  "no host that it may use offers %s=%s", demand->name, demand->value.text)) {
            return false;
        }
    }
    const Complex *forced = find_forced(search, bitmap_next(search->hosts, search->hosts, 0));
    const char *name = forced ? forced->name : "";
    return step(search, keep_hosts(search, search->hosts, forces_nothing, NULL), name,
                "the hosts that it may use take only jobs that ask for %s", name);
}

static bool narrow_hosts(Search *search)
{
    const Profile *profile = search->profile;
    const char *queue = search->queue->name;
    Bitmap *hosts = search->hosts;
    return step(search, !bitmap_is_empty(hosts), NULL, "queue %s has no hosts", queue) &&
           step(search, keep_hosts(search, hosts, suits_class, NULL), NULL,
                "class %s may use none of the hosts that it asks for",
                text_or(profile->terms.class_name, "")) &&
           step(search, keep_hosts(search, hosts, is_not_excluded, NULL), NULL,
                "it excludes every host that it may use") &&
           step(search, keep_hosts(search, hosts, has_features, NULL), "constraint",
                "no host that it may use has the features %s", profile->needs.constraint) &&
           meet_demands(search) &&
           step(search,
                bitmap_count(hosts, profile->required_hosts) ==
                    bitmap_count(profile->required_hosts, profile->required_hosts),
                NULL, "its queue, class or requests rule out a host that it requires");
}

static Bitmap *find_preferred(const Search *search)
{
    Bitmap *preferred = NULL;
    WIRE_EACH (demand, &search->profile->demands) {
        if (demand->soft) {
            preferred = preferred ? preferred : bitmap_copy(search->hosts);
            keep_offering(search, preferred, demand);
        }
    }
    return preferred;
}

/* ---- Queues ---- */

/* A job that asks for no run time gets the first default, within every limit. */
static bool choose_runtime(Search *search, int64_t *runtime_s)
{
    const Profile *profile = search->profile;
    const Queue *queue = search->queue;
    const Demand *demand =
        demands_find(&profile->demands, complex_set_role(search->cluster->complexes, ROLE_RUNTIME));
    int64_t limit_s = value_from_limit(queue->max_runtime_s);
    if (demand && !demand->implicit) {
        *runtime_s = demand->value.number;
    } else {
        int64_t class_s =
            value_from_limit(profile->class ? profile->class->max_runtime_s : UNLIMITED);
        int64_t default_s = queue->default_runtime_s == UNLIMITED && demand
                                ? demand->value.number
                                : value_from_limit(queue->default_runtime_s);
        *runtime_s = MIN(default_s, MIN(limit_s, class_s));
    }
    return step(search, *runtime_s <= limit_s, "h_rt",
                "its run time of %s is over queue %s's limit of %s",
                units_time(value_to_limit(*runtime_s)).text, queue->name,
                units_time(queue->max_runtime_s).text);
}

static void add_route(const Search *search, PeOffer *offer, int64_t runtime_s)
{
    Profile *profile = search->profile;
    Shape shape = shape_of(&profile->needs, offer ? &offer->pe : NULL);
    shape.required_hosts = bitmap_count(profile->required_hosts, profile->required_hosts);
    *WIRE_PUSH(&profile->routes) = (Route){
        search->queue, offer, shape, runtime_s, bitmap_copy(search->hosts), find_preferred(search)};
    bitmap_add_all(profile->hosts, search->hosts);
}

static void search_queue(Search *search)
{
    const Queue *queue = search->queue;
    const char *pe = search->profile->needs.pe;
    g_autofree Bitmap *pes = bitmap_copy(queue->pes);
    BITMAP_EACH (number, pes, pes) {
        const PeOffer *offer = &search->cluster->pes.val[number];
        bitmap_put(pes, number,
                   text_is_set(pe) && pattern_match(pe, offer->pe.name) &&
                       access_admits(&offer->access, search->membership));
    }

    int64_t runtime_s = 0;
    if (!pick_queue(search) ||
        !step(search, access_admits(&queue->access, search->membership), NULL,
              "its owner has no access to queue %s", queue->name) ||
        !step(search, !text_is_set(pe) || !bitmap_is_empty(pes), NULL,
              "no queue that it may use offers its owner the parallel environment %s", pe) ||
        !choose_runtime(search, &runtime_s) || !narrow_hosts(search)) {
        return;
    }
    if (!text_is_set(pe)) {
        add_route(search, NULL, runtime_s);
    }
    BITMAP_EACH (number, pes, pes) {
        add_route(search, &search->cluster->pes.val[number], runtime_s);
    }
}

bool routes_find(Profile *profile, const Cluster *cluster, const Bitmap *membership, GError **error)
{
    const Needs *needs = &profile->needs;
    g_autofree Bitmap *excluded = bitmap_new(cluster->hosts.len);
    if (!check_names(cluster, needs, error) ||
        !resolve_hosts(cluster, &needs->required_hosts, profile->required_hosts, error) ||
        !resolve_hosts(cluster, &needs->excluded_hosts, excluded, error)) {
        return false;
    }

    g_autofree Bitmap *hosts = bitmap_new(cluster->hosts.len);
    Search search = {profile, cluster, membership, excluded, .hosts = hosts};
    step(&search, cluster->queues.len > 0, NULL, "the cluster has no queues");
    WIRE_EACH (queue, &cluster->queues) {
        search.queue = queue;
        search.steps = 0;
        bitmap_clear(hosts);
        search_queue(&search);
    }
    if (profile->routes.len == 0) {
        g_propagate_error(error, search.reason);
        return false;
    }
    g_clear_error(&search.reason);
    return true;
}
