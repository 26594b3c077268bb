#include "qmaster/fleets/fleets.h"

#include "common/text.h"
#include "qmaster/fleets/departures.h"
#include "qmaster/fleets/errands.h"

enum {
    MINUTE_MS = 60000,
    LEAST_REST_US = 20000, /* between two looks, which take a twentieth of the time at most */
    REST_FACTOR = 20,
    RETURN_S = 5, /* in which execds find a new qmaster */
};

static const SpoolKey stored_key = {1};

static void fleet_free(void *data)
{
    Fleet *fleet = data;
    wire_clear(WIRE(FleetRecord), &fleet->record);
    g_free(fleet);
}

Fleets *fleets_new(void)
{
    Fleets *fleets = g_new0(Fleets, 1);
    fleets->all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, fleet_free);
    return fleets;
}

void fleets_free(Fleets *fleets)
{
    g_hash_table_unref(fleets->all);
    g_free(fleets);
}

/* Takes over the record. */
static Fleet *add_fleet(Fleets *fleets, FleetRecord record)
{
    Fleet *fleet = g_memdup2(&(Fleet){record}, sizeof *fleet);
    g_hash_table_insert(fleets->all, g_strdup(record.group), fleet);
    return fleet;
}

bool fleets_load(Fleets *fleets, Spool *spool, GError **error)
{
    FleetRecordList records = {0};
    const bool read = spool_get(spool, TABLE_CONFIG, stored_key, WIRE(FleetRecordList), &records,
                                &(bool){false}, error);
    WIRE_EACH (record, &records) {
        add_fleet(fleets, *record);
    }
    g_free(records.val);
    return read;
}

static void save(Qmaster *qmaster)
{
    FleetRecordList records = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, qmaster->fleets->all);
    for (const Fleet *fleet = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&fleet);) {
        *WIRE_PUSH(&records) = fleet->record;
    }
    spool_batch_put(journal_batch(qmaster->journal), TABLE_CONFIG, stored_key,
                    WIRE(FleetRecordList), &records);
    g_free(records.val);
    qmaster->fleets->is_unsaved = false;
}

void fleets_start(Qmaster *qmaster, uv_loop_t *loop)
{
    qmaster->fleets->loop = loop;
    qmaster->fleets->started_us = g_get_monotonic_time();
}

void fleets_stop(Qmaster *qmaster)
{
    qmaster->fleets->loop = NULL;
    errands_abandon(qmaster->fleets);
}

Fleet *fleets_find(const Qmaster *qmaster, const char *host)
{
    const Host *found = cluster_host(qmaster_cluster(qmaster), host);
    return found && found->fleet ? g_hash_table_lookup(qmaster->fleets->all, found->fleet) : NULL;
}

void fleets_stir(Qmaster *qmaster)
{
    qmaster->fleets->is_stirred = true;
}

void fleets_remind(Fleets *fleets, int64_t due_us)
{
    fleets->due_us = fleets->due_us ? MIN(fleets->due_us, due_us) : due_us;
}

bool fleets_is_over(Fleets *fleets, int64_t since_us, int64_t length_s)
{
    if (length_s == UNLIMITED) {
        return false;
    }
    const int64_t due_us = since_us + length_s * G_TIME_SPAN_SECOND;
    if (g_get_monotonic_time() < due_us) {
        fleets_remind(fleets, due_us);
        return false;
    }
    return true;
}

static Node *node_of(const Qmaster *qmaster, guint host)
{
    return nodes_get(qmaster->nodes, qmaster_cluster(qmaster)->hosts.val[host].name);
}

static void tell_ledger(const Qmaster *qmaster, const Fleet *fleet, guint host)
{
    Ledger *ledger = scheduler_ledger(qmaster->scheduler);
    const HostRecord *record = &node_of(qmaster, host)->record;
    const bool rests = record->power == POWER_OFF || record->power == POWER_STOPPING;
    const bool barred =
        rests && fleet_is_protected(fleet) && (!record->drain || record->has_failed);
    ledger_set_on_call(ledger, host,
                       record->power != POWER_ON && !record->drain && !barred &&
                           !bitmap_has(ledger->available, host),
                       barred);
}

/* ---- A new configuration ---- */

static gboolean is_gone(void *name, G_GNUC_UNUSED void *fleet, void *data)
{
    const HostGroup *group = CLUSTER_FIND(&((Cluster *)data)->host_groups, name);
    return !group || !group->dynamic;
}

static void adopt_host(Qmaster *qmaster, guint host)
{
    Node *node = node_of(qmaster, host);
    const Fleet *fleet = fleets_find(qmaster, node->record.name);
    const Power power = node->record.power;
    if (!fleet && power != POWER_STATIC) {
        power_forgive(qmaster, node);
        power_set(qmaster, node, POWER_STATIC);
    } else if (fleet && power == POWER_STATIC) {
        power_set(qmaster, node, node->connection || power_has_jobs(node) ? POWER_ON : POWER_OFF);
    } else if (fleet && node->switched_monotonic_us == 0) {
        /* It comes from the spool, and the last qmaster's program may not have run. */
        node->switched_monotonic_us = node->needed_monotonic_us = g_get_monotonic_time();
        node->program =
            power == POWER_STARTING || power == POWER_STOPPING ? PROGRAM_OWED : PROGRAM_DONE;
    }
    if (fleet) {
        tell_ledger(qmaster, fleet, host);
    }
}

void fleets_adopt_cluster(Qmaster *qmaster)
{
    Fleets *fleets = qmaster->fleets;
    Cluster *cluster = qmaster_cluster(qmaster);
    if (g_hash_table_foreach_remove(fleets->all, is_gone, cluster) > 0) {
        save(qmaster);
    }
    WIRE_EACH (group, &cluster->host_groups) {
        if (group->dynamic) {
            Fleet *fleet = g_hash_table_lookup(fleets->all, group->name);
            fleet = fleet ? fleet : add_fleet(fleets, (FleetRecord){g_strdup(group->name)});
            fleet->group = group;
        }
    }
    for (guint host = 0; host < cluster->hosts.len; host++) {
        adopt_host(qmaster, host);
    }
    fleets_stir(qmaster);
}

/* ---- Tending ---- */

/* So many hosts may go at once, and then so many in each minute. */
static bool take_turn(Fleets *fleets, Allowance *allowance, int64_t per_minute)
{
    const int64_t now_us = g_get_monotonic_time();
    const int64_t rate = MIN(value_from_limit(per_minute), G_MAXINT32);
    /* What went at a high rate must not be paid off at a low one. */
    if (allowance->per_ms != rate) {
        *allowance = (Allowance){rate, (rate - 1) * MINUTE_MS + 1};
    }
    if (!allowance_is_left(allowance, now_us / 1000)) {
        fleets_remind(
            fleets, now_us + ((allowance->spent - allowance->most) / allowance->per_ms + 1) * 1000);
        return false;
    }
    allowance->spent += MINUTE_MS;
    return true;
}

/* One that went away may still count as part of a job, which is ending. */
static bool may_start(const Fleet *fleet, const Node *node)
{
    return node->record.power == POWER_OFF && !node->record.drain && !power_has_jobs(node) &&
           !fleet_is_protected(fleet);
}

static bool is_to_stop(const Qmaster *qmaster, const HostGroup *group, guint host, bool is_wanted)
{
    Node *node = node_of(qmaster, host);
    if (!node->connection) {
        return fleets_is_over(qmaster->fleets,
                              MAX(node->heard_monotonic_us, node->switched_monotonic_us),
                              group->silence_s);
    }
    if (is_wanted || power_has_jobs(node) ||
        scheduler_ledger(qmaster->scheduler)->bookings[host].length > 0) {
        node->needed_monotonic_us = g_get_monotonic_time();
        return false;
    }
    return fleets_is_over(qmaster->fleets, node->needed_monotonic_us, group->idle_s);
}

static void switch_hosts(Qmaster *qmaster, Fleet *fleet, const Bitmap *wanted)
{
    const HostGroup *group = fleet->group;
    BITMAP_EACH (host, group->dynamic, group->dynamic) {
        Node *node = node_of(qmaster, host);
        const bool is_wanted = bitmap_has(wanted, host);
        if (is_wanted && may_start(fleet, node) &&
            take_turn(qmaster->fleets, &fleet->starts, group->resume.per_minute)) {
            power_set(qmaster, node, POWER_STARTING);
        } else if (node->record.power == POWER_ON && node->program != PROGRAM_RUNS &&
                   is_to_stop(qmaster, group, host, is_wanted) &&
                   take_turn(qmaster->fleets, &fleet->stops, group->suspend.per_minute)) {
            power_set(qmaster, node, POWER_STOPPING);
        }
        tell_ledger(qmaster, fleet, host);
    }
    errands_send(qmaster, fleet, POWER_STARTING);
    errands_send(qmaster, fleet, POWER_STOPPING);
}

/* So that a restart does not start hosts in the place of those that are about to call. */
static void add_returning(const Qmaster *qmaster, Bitmap *coming)
{
    if (fleets_is_over(qmaster->fleets, qmaster->fleets->started_us, RETURN_S)) {
        return;
    }
    for (guint host = 0; host < qmaster_cluster(qmaster)->hosts.len; host++) {
        const Node *node = node_of(qmaster, host);
        if (node->heard_ms == 0 && text_is_set(node->record.incarnation) && !node->record.drain &&
            (node->record.power == POWER_STATIC || node->record.power == POWER_ON)) {
            bitmap_put(coming, host, true);
        }
    }
}

static void tend_hosts(Qmaster *qmaster, int64_t now_ms)
{
    const Ledger *ledger = scheduler_ledger(qmaster->scheduler);
    g_autofree Bitmap *coming = bitmap_new(ledger->cluster->hosts.len);
    g_autofree Bitmap *off = bitmap_new(ledger->cluster->hosts.len);
    g_autoptr(GList) all = g_hash_table_get_values(qmaster->fleets->all);
    for (const GList *link = all; link; link = link->next) {
        Fleet *fleet = link->data;
        BITMAP_EACH (host, fleet->group->dynamic, fleet->group->dynamic) {
            Node *node = node_of(qmaster, host);
            power_review(qmaster, fleet, node);
            bitmap_put(off, host, may_start(fleet, node));
            bitmap_put(coming, host, node->record.power == POWER_STARTING && !node->record.drain);
        }
    }
    add_returning(qmaster, coming);
    g_autofree Bitmap *wanted = scheduler_want_hosts(qmaster->scheduler, coming, off, now_ms);
    for (const GList *link = all; link; link = link->next) {
        switch_hosts(qmaster, link->data, wanted);
    }
}

/* Returns 0 if nothing is due. */
static int64_t next_look_us(const Qmaster *qmaster)
{
    const Fleets *fleets = qmaster->fleets;
    const bool has_news =
        fleets->is_stirred || (g_hash_table_size(fleets->all) > 0 &&
                               fleets->version != scheduler_version(qmaster->scheduler));
    return has_news              ? MAX(fleets->rested_us, 1)
           : fleets->due_us != 0 ? MAX(fleets->rested_us, fleets->due_us)
                                 : 0;
}

bool fleets_tend(Qmaster *qmaster, int64_t now_ms)
{
    Fleets *fleets = qmaster->fleets;
    const int64_t next_us = next_look_us(qmaster);
    const bool looks =
        next_us != 0 && !qmaster->hardware_changed && g_get_monotonic_time() >= next_us;
    if (looks) {
        const int64_t began_us = g_get_monotonic_time();
        fleets->is_stirred = false;
        fleets->due_us = 0;
        departures_tend(qmaster);
        fleets->version = scheduler_version(qmaster->scheduler);
        if (g_hash_table_size(fleets->all) > 0) {
            tend_hosts(qmaster, now_ms);
        }
        const int64_t ended_us = g_get_monotonic_time();
        fleets->rested_us = ended_us + CLAMP((ended_us - began_us) * REST_FACTOR, LEAST_REST_US,
                                             10 * G_TIME_SPAN_SECOND);
    }
    if (fleets->is_unsaved) {
        save(qmaster);
    }
    return looks;
}

int64_t fleets_due_ms(const Qmaster *qmaster, int64_t now_ms)
{
    const int64_t next_us = qmaster->hardware_changed ? 0 : next_look_us(qmaster);
    return next_us == 0 ? 0 : now_ms + MAX(next_us - g_get_monotonic_time(), 0) / 1000 + 1;
}

void fleets_view(const Qmaster *qmaster, FleetViewList *views)
{
    WIRE_EACH (group, &qmaster_cluster(qmaster)->host_groups) {
        if (!group->dynamic) {
            continue;
        }
        const Fleet *fleet = g_hash_table_lookup(qmaster->fleets->all, group->name);
        FleetView *view = WIRE_PUSH(views);
        wire_copy(WIRE(FleetRecord), &fleet->record, &view->record);
        BITMAP_EACH (host, group->dynamic, group->dynamic) {
            const HostRecord *record = &node_of(qmaster, host)->record;
            view->hosts[record->power]++;
            view->failed += record->has_failed != 0;
        }
    }
}
