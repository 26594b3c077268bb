#include "qmaster/reconfigure.h"

#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/config/compile.h"
#include "qmaster/config/edit.h"
#include "qmaster/figures/census.h"
#include "qmaster/figures/notices.h"
#include "qmaster/fleets/fleets.h"
#include "qmaster/hosts/instances.h"
#include "qmaster/hosts/loads.h"
#include "qmaster/jobs/settle.h"
#include "qmaster/reservations.h"
#include "qmaster/runs/launch.h"
#include "qmaster/runs/runs.h"

static uint64_t count_ready(const Ticket *ticket, void *qmaster)
{
    const Job *job = (const Job *)ticket;
    uint64_t limit = qmaster_task_limit(qmaster, job);
    return MIN(task_map_count_ready(&job->tasks), limit - MIN(limit, job->runs.length));
}

/* The youngest go first, so that no lane gets a new first job. */
static void dismiss_scheduler(Qmaster *qmaster, const GPtrArray *jobs, int64_t now_ms)
{
    for (guint i = jobs->len; i-- > 0;) {
        Job *job = jobs->pdata[i];
        settle_withdraw(qmaster, job);
        for (const GList *link = job->runs.head; link; link = link->next) {
            Run *run = link->data;
            if (run->booking) {
                scheduler_unbook(qmaster->scheduler, g_steal_pointer(&run->booking), now_ms);
            }
        }
    }
    g_clear_pointer(&qmaster->scheduler, scheduler_free);
}

static void enrol_jobs(Qmaster *qmaster, const GPtrArray *jobs, int64_t now_ms)
{
    enum { AHEAD = 4, MODELS = 1021 };
    const Job *models[MODELS] = {0};
    for (guint i = 0; i < jobs->len; i++) {
        job_prefetch(jobs->pdata[MIN(i + AHEAD, jobs->len - 1)]);
        Job *job = jobs->pdata[i];
        const Job **model = &models[job->spec->serial % MODELS];
        settle_enrol(qmaster, job, *model, now_ms);
        *model = job;
        for (const GList *link = job->runs.head; link; link = link->next) {
            runs_book(qmaster, link->data, now_ms);
        }
    }
}

void reconfigure_scheduler(Qmaster *qmaster, Cluster *cluster)
{
    int64_t now_ms = units_now_ms();
    g_autoptr(GPtrArray) jobs = job_table_by_user(qmaster->jobs);
    if (qmaster->scheduler) {
        dismiss_scheduler(qmaster, jobs, now_ms);
    }
    if (!cluster) {
        return;
    }

    qmaster->scheduler = scheduler_new(cluster, qmaster->past, count_ready, qmaster, now_ms);
    nodes_adopt_cluster(qmaster->nodes, qmaster->journal, scheduler_ledger(qmaster->scheduler));
    fleets_adopt_cluster(qmaster);
    census_forget_runs(qmaster, now_ms);
    notices_add(qmaster, (Notice){.kind = NOTICE_CLUSTER});
    reservations_set_aside(qmaster, now_ms);
    enrol_jobs(qmaster, jobs, now_ms);
    WIRE_EACH (host, &cluster->hosts) {
        Node *node = nodes_get(qmaster->nodes, host->name);
        loads_apply(qmaster, node);
        launch_configure(qmaster, node);
    }
    instances_refresh_all(qmaster);
}

void reconfigure_anew(Qmaster *qmaster)
{
    Cluster *cluster =
        config_compile(&qmaster->config.objects, nodes_hardware, qmaster->nodes, NULL);
    g_assert(cluster);
    reconfigure_scheduler(qmaster, cluster);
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

static bool check_placement(const Placement *placement, const Cluster *next, const char *holder,
                            uint32_t id, GError **error)
{
    WIRE_EACH (share, &placement->shares) {
        const char *queue = placement_queue(placement, share);
        if (!CLUSTER_FIND(&next->queues, queue)) {
            return error_set(error, ROTA_ERROR_WRONG_STATE,
                             "queue %s can't be removed while %s %u is in it", queue, holder, id);
        }
    }
    return !text_is_set(placement->pe) || CLUSTER_FIND(&next->pes, placement->pe) ||
           error_set(error, ROTA_ERROR_WRONG_STATE, "pe %s can't be removed while %s %u is in it",
                     placement->pe, holder, id);
}

static bool check_runs(const Job *job, const Cluster *next, GError **error)
{
    for (const GList *link = job->runs.head; link; link = link->next) {
        if (!check_placement(&((const Run *)link->data)->record.placement, next, "job", job_id(job),
                             error)) {
            return false;
        }
    }
    return true;
}

static bool check_reservations(const Qmaster *qmaster, const Cluster *next, GError **error)
{
    EACH_RESERVATION (record, qmaster) {
        if (!check_placement(&record->reservation.placement, next, "reservation",
                             record->reservation.id, error)) {
            return false;
        }
    }
    return true;
}

static bool names_something_missing(const GError *problem)
{
    ErrorCode code = problem ? (ErrorCode)problem->code : ROTA_ERROR_IMPOSSIBLE;
    return code == ROTA_ERROR_NO_RESOURCE || code == ROTA_ERROR_BAD_REQUEST ||
           code == ROTA_ERROR_NO_QUEUE || code == ROTA_ERROR_NO_PE || code == ROTA_ERROR_NO_CLASS ||
           (code == ROTA_ERROR_NO_PROJECT && text_is_set(error_subject(problem)));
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
        g_autoptr(Profile) profile = profile_new(
            next, &job_spec(job)->needs,
            &(Applicant){submitter->owner.user, job_spec(job)->project, membership}, NULL);
        /* GPUs may fail at any time, and their complexes go with them. */
        const Complex *named = profile->problem
                                   ? complex_set_find(qmaster_cluster(qmaster)->complexes,
                                                      error_subject(profile->problem), NULL)
                                   : NULL;
        if (names_something_missing(profile->problem) && !(named && named->is_implied)) {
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
    if (!cluster && edit->objects.len == 0) {
        g_prefix_error(error, "it is still in use; without it, ");
    }
    if (!cluster || !check_reservations(qmaster, cluster, error) ||
        !check_size(&cluster->objects, error) || !check_hosts(qmaster, cluster, error) ||
        !check_jobs(qmaster, cluster, error)) {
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
