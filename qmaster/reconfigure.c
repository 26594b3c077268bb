#include "qmaster/reconfigure.h"

#include "common/text.h"
#include "common/units.h"
#include "qmaster/config/compile.h"
#include "qmaster/config/edit.h"
#include "qmaster/runs.h"
#include "qmaster/settle.h"

void reconfigure_scheduler(Qmaster *qmaster, Cluster *cluster)
{
    EACH_JOB (job, qmaster->jobs) {
        settle_withdraw(qmaster, job);
        for (const GList *link = job->runs.head; link; link = link->next) {
            Run *run = link->data;
            if (run->booking) {
                ledger_release(scheduler_ledger(qmaster->scheduler),
                               g_steal_pointer(&run->booking));
            }
        }
    }
    g_clear_pointer(&qmaster->scheduler, scheduler_free);
    if (!cluster) {
        return;
    }

    qmaster->scheduler = scheduler_new(cluster);
    nodes_adopt_cluster(qmaster->nodes, qmaster->journal, scheduler_ledger(qmaster->scheduler));
    int64_t now_ms = units_now_ms();
    EACH_JOB (job, qmaster->jobs) {
        settle_enrol(qmaster, job, now_ms);
        for (const GList *link = job->runs.head; link; link = link->next) {
            runs_book(qmaster, link->data);
        }
    }
}

static bool check_hosts(const Qmaster *qmaster, const Cluster *next, GError **error)
{
    const Ledger *ledger = scheduler_ledger(qmaster->scheduler);
    WIRE_EACH (host, &ledger->cluster->hosts) {
        if (cluster_host(next, host->name)) {
            continue;
        }
        const Node *node = nodes_find(qmaster->nodes, host->name);
        if (node && node->connection) {
            return error_set(error, ROTA_ERROR_WRONG_STATE,
                             "host %s can't be removed while its execd runs; stop that first, or "
                             "keep <host name=\"%s\"/>",
                             host->name, host->name);
        }
        if (ledger->bookings[cluster_host_number(ledger->cluster, host)].length > 0) {
            return error_set(error, ROTA_ERROR_WRONG_STATE,
                             "host %s can't be removed while it has jobs; delete them first",
                             host->name);
        }
    }
    return true;
}

static bool check_runs(const Job *job, const Cluster *next, GError **error)
{
    for (const GList *link = job->runs.head; link; link = link->next) {
        const Placement *placement = &((const Run *)link->data)->record.placement;
        bool has_queue = cluster_queue(next, placement->queue);
        if (!has_queue || (text_is_set(placement->pe) && !cluster_pe(next, placement->pe))) {
            return error_set(error, ROTA_ERROR_WRONG_STATE,
                             "%s %s can't be removed while job %u runs in it",
                             has_queue ? "pe" : "queue",
                             has_queue ? placement->pe : placement->queue, job_id(job));
        }
    }
    return true;
}

static bool names_something_missing(const GError *problem)
{
    return problem && problem->code != ROTA_ERROR_IMPOSSIBLE &&
           problem->code != ROTA_ERROR_NOT_ADMITTED && problem->code != ROTA_ERROR_NO_HOST;
}

/* A job may be left with nowhere to run, and then it says so. It may not be left naming something
 * that is gone. */
static bool check_jobs(const Qmaster *qmaster, const Cluster *next, GError **error)
{
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    EACH_JOB (job, qmaster->jobs) {
        if (!check_runs(job, next, error)) {
            return false;
        }
        if (!g_hash_table_add(checked, job->ticket.group) ||
            names_something_missing(group_problem(job->ticket.group))) {
            continue;
        }
        const Submitter *submitter = job_submitter(job);
        g_autofree Bitmap *membership =
            cluster_membership(next, submitter->owner.user, &submitter->groups);
        g_autoptr(Profile) profile = profile_new(next, &job_spec(job)->needs, membership);
        if (names_something_missing(profile->problem)) {
            return error_set(error, ROTA_ERROR_WRONG_STATE,
                             "job %u needs what this would take away (%s); change or delete the "
                             "job first",
                             job_id(job), profile->problem->message);
        }
    }
    return true;
}

static bool check_size(const ConfigObjectList *complete, GError **error)
{
    enum { MAX_MEBIBYTES = 15 };
    return xdr_sizeof(WIRE(ConfigObjectList).code, (void *)complete) - 1 < MAX_MEBIBYTES << 20 ||
           error_set(error, ROTA_ERROR_LIMIT, "the configuration passes the limit of %d MiB",
                     MAX_MEBIBYTES);
}

bool reconfigure_edit(Qmaster *qmaster, const ConfigEdit *edit, ConfigChangeList *changes,
                      GError **error)
{
    Config *config = &qmaster->config;
    if (edit->generation != 0 && edit->generation != config->generation) {
        return error_set(error, ROTA_ERROR_CONFLICT,
                         "the configuration has changed since it was read; read it again");
    }
    g_auto(ConfigObjectList) objects = {0};
    if (!config_edit(&config->objects, edit, &objects, error)) {
        return false;
    }
    g_autoptr(Cluster) cluster = config_compile(&objects, nodes_hardware, qmaster->nodes, error);
    if (!cluster || !check_size(&cluster->objects, error) ||
        !check_hosts(qmaster, cluster, error) || !check_jobs(qmaster, cluster, error)) {
        return false;
    }
    config_forget_origins(&objects);
    config_compare(&config->objects, &objects, changes);
    if (edit->dry_run) {
        return true;
    }

    if (changes->len > 0) {
        ConfigObjectList before = config->objects;
        *config = (Config){config->generation + 1, objects};
        objects = before;
        spool_batch_put(journal_batch(qmaster->journal), TABLE_CONFIG, (SpoolKey){0}, WIRE(Config),
                        config);
    }
    if (changes->len > 0 || qmaster->hardware_changed) {
        reconfigure_scheduler(qmaster, g_steal_pointer(&cluster));
    }
    return true;
}

void reconfigure_for_hardware(Qmaster *qmaster)
{
    g_auto(TextList) joined = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, qmaster->nodes);
    for (Node *node = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&node);) {
        if (node->connection && !cluster_host(qmaster_cluster(qmaster), node->record.name)) {
            text_list_add(&joined, node->record.name);
        }
    }

    g_auto(ConfigEdit) edit = {0};
    if (joined.len > 0) {
        config_join_hosts(&qmaster->config.objects, &joined, &edit);
    }
    g_auto(ConfigChangeList) changes = {0};
    g_autoptr(GError) error = NULL;
    if (!reconfigure_edit(qmaster, &edit, &changes, &error)) {
        g_warning("can't take in new hosts: %s", error->message);
    }
    qmaster->hardware_changed = false;
}
