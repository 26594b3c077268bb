/* The procedures that give figures and notices. */
#include "common/host_condition.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/audit.h"
#include "qmaster/figures/census.h"
#include "qmaster/figures/notices.h"
#include "qmaster/figures/tallies.h"
#include "qmaster/fleets/fleets.h"

bool handle_get_notices(const Incoming *request, GError **error)
{
    const NoticeQuery *query = request->call->arguments;
    if (!request_check_query(&(JobQuery){.users = query->users}, error)) {
        return false;
    }
    notices_serve(request->qmaster, request->call);
    return true;
}

bool handle_get_census(const Incoming *request, GError **error)
{
    return census_serve(request->qmaster, request->call, error);
}

static void add_calls(GHashTable *table, CallFiguresList *list)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *figures = NULL; g_hash_table_iter_next(&iterator, NULL, &figures);) {
        wire_copy(WIRE(CallFigures), figures, WIRE_PUSH(list));
    }
}

/* The jobs with no class come last. */
static void add_classes(const Qmaster *qmaster, Statistics *statistics)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    for (guint i = 0; i <= cluster->classes.len; i++) {
        const char *name = i < cluster->classes.len ? cluster->classes.val[i].name : "";
        const Spread *waits = g_hash_table_lookup(qmaster->tallies->waits, name);
        *WIRE_PUSH(&statistics->classes) =
            (ClassFigures){g_strdup(name), .slots = census_slots_of_class(qmaster, name),
                           waits ? *waits : (Spread){{0}}};
    }
}

static void add_hosts(const Qmaster *qmaster, Statistics *statistics)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    const Complex *slots = complex_set_role(cluster->complexes, ROLE_SLOTS);
    statistics->queues.len = cluster->queues.len;
    statistics->queues.val = g_new0(QueueFigures, cluster->queues.len);
    for (guint i = 0; i < cluster->queues.len; i++) {
        statistics->queues.val[i].name = g_strdup(cluster->queues.val[i].name);
    }
    WIRE_EACH (host, &cluster->hosts) {
        const Node *node = nodes_get(qmaster->nodes, host->name);
        const Resource *own = pool_find(&host->pool, slots);
        const SetAside aside = scheduler_set_aside(qmaster->scheduler, own);
        const HostView view = {.up = node->connection != NULL,
                               .drain = node->record.drain,
                               .slots = host_slots(cluster, host),
                               .slots_used = own->used,
                               .slots_aside = aside.amount - aside.used,
                               .power = node->record.power};
        statistics->hosts[host_condition(&view)]++;
        statistics->slots += view.up ? view.slots : 0;
        for (guint i = 0; view.up && i < cluster->queues.len; i++) {
            const Instance *instance = &cluster->queues.val[i].instances[host - cluster->hosts.val];
            const Resource *offered = instance->rules ? pool_find(&instance->pool, slots) : NULL;
            statistics->queues.val[i].slots += offered ? MIN(offered->offer.number, view.slots) : 0;
            statistics->queues.val[i].slots_used += offered ? offered->used : 0;
        }
    }
}

static void add_group(const Cluster *cluster, const Group *group, Statistics *statistics)
{
    const Profile *profile = group_profile(group);
    ClassFigures *class =
        &statistics->classes
             .val[profile->class ? profile->class - cluster->classes.val : cluster->classes.len];
    class->blocked_tasks += group->waiting[false];
    class->ready_tasks += group->waiting[true];
    if (group->oldest && (!class->oldest_ms || group->oldest->since_ms < class->oldest_ms)) {
        class->oldest_ms = group->oldest->since_ms;
    }
    g_autofree Bitmap *counted = bitmap_new(cluster->queues.len);
    WIRE_EACH (route, &profile->routes) {
        const guint queue = route->queue - cluster->queues.val;
        statistics->queues.val[queue].ready_tasks +=
            bitmap_has(counted, queue) ? 0 : group->waiting[true];
        bitmap_put(counted, queue, true);
    }
}

bool handle_get_statistics(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    Qmaster *qmaster = request->qmaster;
    Tallies *tallies = qmaster->tallies;
    const int64_t now_ms = units_now_ms();
    if (request->call->procedure == PROC_RESET_STATISTICS) {
        tallies_reset(tallies, now_ms);
        *journal_commit_times(qmaster->journal) = (Spread){{0}};
        audit_note(request, "clear", "statistics", NULL);
    }
    g_auto(Statistics) statistics = {
        now_ms,
        tallies->since_ms,
        tallies->counts,
        .connections = tallies->connections,
        .jobs = id_map_size(qmaster->jobs->by_id),
        .running_tasks = scheduler_count_runs(qmaster->scheduler),
    };
    statistics.counts.commits = *journal_commit_times(qmaster->journal);
    add_calls(tallies->procedures, &statistics.procedures);
    add_calls(tallies->users, &statistics.users);
    add_classes(qmaster, &statistics);
    add_hosts(qmaster, &statistics);
    g_autoptr(GList) groups = scheduler_groups(qmaster->scheduler);
    for (const GList *link = groups; link; link = link->next) {
        add_group(qmaster_cluster(qmaster), link->data, &statistics);
    }
    fleets_view(qmaster, &statistics.fleets);
    return request_answer(request, &statistics);
}
