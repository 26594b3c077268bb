#include "qmaster/recovery.h"

#include "common/units.h"
#include "qmaster/config/compile.h"
#include "qmaster/config/edit.h"
#include "qmaster/figures/census.h"
#include "qmaster/figures/notices.h"
#include "qmaster/figures/tallies.h"
#include "qmaster/fleets/fleets.h"
#include "qmaster/heap.h"
#include "qmaster/jobs/history_index.h"
#include "qmaster/jobs/links.h"
#include "qmaster/jobs/settle.h"
#include "qmaster/jobs/timetables.h"
#include "qmaster/reconfigure.h"
#include "qmaster/requests/requests.h"
#include "qmaster/reservations.h"
#include "qmaster/runs/runs.h"
#include "qmaster/runs/yield.h"
#include "qmaster/soundness.h"
#include "qmaster/usage.h"

typedef struct {
    Qmaster *qmaster;
    Spool *spool;
    SpoolCursor *stored_parts; /* serials rise with the first job that has them */
    GHashTable *parts;         /* by serial */
    GHashTable *links;         /* Job -> LinkRecordList, until every job is there */
} Loader;

static ScanStep load_host(G_GNUC_UNUSED SpoolKey key, void *record, void *data, GError **error)
{
    if (!soundness_of_host(record, error)) {
        return SCAN_FAILED;
    }
    nodes_restore(((Loader *)data)->qmaster->nodes, record);
    return SCAN_GO_ON;
}

static ScanStep load_token(SpoolKey key, void *record, void *data, G_GNUC_UNUSED GError **error)
{
    tokens_restore(((Loader *)data)->qmaster->tokens, record, key.major, g_get_monotonic_time());
    return SCAN_GO_ON;
}

static ScanStep load_reservation(G_GNUC_UNUSED SpoolKey key, void *record, void *data,
                                 GError **error)
{
    if (!soundness_of_reservation(&((ReservationRecord *)record)->reservation, error)) {
        return SCAN_FAILED;
    }
    reservations_restore(((Loader *)data)->qmaster, record);
    return SCAN_GO_ON;
}

static ScanStep load_usage(G_GNUC_UNUSED SpoolKey key, void *record, void *data,
                           G_GNUC_UNUSED GError **error)
{
    usage_restore(((Loader *)data)->qmaster, record);
    return SCAN_GO_ON;
}

static ScanStep load_pass(G_GNUC_UNUSED SpoolKey key, void *record, void *data,
                          G_GNUC_UNUSED GError **error)
{
    passes_restore(((Loader *)data)->qmaster->passes, record);
    return SCAN_GO_ON;
}

static ScanStep load_timetable(G_GNUC_UNUSED SpoolKey key, void *record, void *data, GError **error)
{
    if (!soundness_of_timetable(&((TimetableRecord *)record)->timetable, error)) {
        return SCAN_FAILED;
    }
    timetables_restore(((Loader *)data)->qmaster, record);
    return SCAN_GO_ON;
}

static bool load_part(Loader *loader, PartKind kind, uint64_t serial, Part **part, GError **error)
{
    *part = parts_load(loader->qmaster->parts, loader->stored_parts, loader->parts, kind, serial,
                       error);
    return *part != NULL;
}

static ScanStep load_job(SpoolKey key, void *value, void *data, GError **error)
{
    Loader *loader = data;
    JobRecord *record = value;
    Job *job = g_new(Job, 1);
    *job = (Job){.ticket.job = key.major,
                 .revision = record->revision,
                 .attempts = record->attempts,
                 .submit_ms = record->submit_ms,
                 .error_reason = record->error_reason[0] ? g_strdup(record->error_reason) : NULL};
    if (!load_part(loader, PART_SPEC, record->spec, &job->spec, error) ||
        !load_part(loader, PART_SUBMITTER, record->submitter, &job->submitter, error) ||
        !load_part(loader, PART_SCRIPT, record->script, &job->script, error) ||
        !load_part(loader, PART_ENVIRONMENT, record->environment, &job->environment, error) ||
        !soundness_of_job(job, record, error) ||
        !task_map_restore(&job->tasks, &job_spec(job)->tasks, &record->spans, error)) {
        g_prefix_error(error, "job %u: ", job_id(job));
        job_free(job);
        return SCAN_FAILED;
    }
    job_table_add(loader->qmaster->jobs, job);
    heap_follow_queue(id_map_size(loader->qmaster->jobs->by_id));
    if (record->links.len > 0) {
        g_hash_table_insert(loader->links, job, g_memdup2(&record->links, sizeof record->links));
        record->links = (LinkRecordList){0};
    }
    return SCAN_GO_ON;
}

static ScanStep load_run(SpoolKey key, void *record, void *data, GError **error)
{
    Loader *loader = data;
    Job *job = job_table_find(loader->qmaster->jobs, key.major);
    RunRecord *stored = record;
    Run *parent = job_table_find_run(
        loader->qmaster->jobs, (RunId){stored->id.job, stored->id.task,
                                       stored->step_info ? stored->step_info->job_attempt : 0});
    const bool is_its_own = job && stored->id.job == key.major && stored->id.attempt == key.minor;
    Run *run = is_its_own ? job_restore_run(job, parent, stored) : NULL;
    if (!run) {
        error_fill(error, ROTA_ERROR_SYSTEM, NULL, "the spool has a stray run of job %u",
                   (uint32_t)key.major);
        return SCAN_FAILED;
    }
    runs_enter(loader->qmaster, run);
    return load_part(loader, PART_SPEC, run->record.spec, &run->spec, error) ? SCAN_GO_ON
                                                                             : SCAN_FAILED;
}

static bool load_links(Loader *loader, Job *job, LinkRecordList *records, GError **error)
{
    JobTable *jobs = loader->qmaster->jobs;
    g_autoptr(GHashTable) fates = fates_new();
    WIRE_EACH (record, records) {
        if (fates_lack(fates, jobs, record->job) &&
            !fates_load(fates, loader->spool, record->job, true, error)) {
            return false;
        }
    }
    links_attach(jobs, job, records, fates);
    return true;
}

static void free_links(void *records)
{
    wire_clear(WIRE(LinkRecordList), records);
    g_free(records);
}

static bool load_tables(Qmaster *qmaster, Spool *spool, GError **error)
{
    static const struct {
        Table table;
        WireType type;
        ScanFunc load;
    } tables[] = {
        {TABLE_HOSTS, WIRE_INIT(HostRecord), load_host},
        {TABLE_TOKENS, WIRE_INIT(TokenRecord), load_token},
        {TABLE_RESERVATIONS, WIRE_INIT(ReservationRecord), load_reservation},
        {TABLE_USAGE, WIRE_INIT(UsageRecord), load_usage},
        {TABLE_JOBS, WIRE_INIT(JobRecord), load_job},
        {TABLE_RUNS, WIRE_INIT(RunRecord), load_run},
        {TABLE_PASSES, WIRE_INIT(PassRecord), load_pass},
        {TABLE_TIMETABLES, WIRE_INIT(TimetableRecord), load_timetable},
    };
    g_autoptr(GHashTable) parts = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) links = g_hash_table_new_full(NULL, NULL, NULL, free_links);
    g_autoptr(SpoolCursor) stored_parts = spool_cursor_new(spool, TABLE_PARTS);
    Loader loader = {qmaster, spool, stored_parts, parts, links};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (!spool_scan(spool, tables[i].table, (SpoolKey){0}, tables[i].type, tables[i].load,
                        &loader, error)) {
            return false;
        }
    }
    EACH_JOB (job, qmaster->jobs) {
        LinkRecordList *records = g_hash_table_lookup(links, job);
        if (records && !load_links(&loader, job, records, error)) {
            return false;
        }
    }
    return true;
}

static bool check_runs(const Qmaster *qmaster, const Cluster *cluster, GError **error)
{
    EACH_JOB (job, qmaster->jobs) {
        for (const GList *link = job->runs.head; link; link = link->next) {
            const Run *run = link->data;
            bool is_sound = soundness_of_run(&run->record, run->spec->value, cluster, error);
            for (const GList *step = run->steps.head; step && is_sound; step = step->next) {
                is_sound = soundness_of_run(&((const Run *)step->data)->record, run->spec->value,
                                            cluster, error);
            }
            if (!is_sound) {
                g_prefix_error(error, "job %u: ", job_id(job));
                return false;
            }
        }
    }
    return true;
}

static bool load(Qmaster *qmaster, uv_loop_t *loop, JournalSettings settings, GError **error)
{
    Spool *spool = settings.spool;
    Counters counters = {0};
    bool used = false;
    if (!spool_get(spool, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), &counters, &used, error) ||
        (used && !spool_get(spool, TABLE_CONFIG, (SpoolKey){0}, WIRE(Config), &qmaster->config,
                            NULL, error)) ||
        !load_tables(qmaster, spool, error) || !fleets_load(qmaster->fleets, spool, error) ||
        !census_load(qmaster->usages, spool, error)) {
        return false;
    }
    g_autoptr(Cluster) cluster =
        config_compile(&qmaster->config.objects, nodes_hardware, qmaster->nodes, error);
    if (!cluster || !check_runs(qmaster, cluster, error)) {
        return false;
    }
    qmaster->journal = journal_new(loop, settings, counters);
    history_index_catch_up(qmaster->journal);
    qmaster->verifier = verifier_new(loop);
    reconfigure_scheduler(qmaster, g_steal_pointer(&cluster));

    if (!used) {
        g_auto(ConfigEdit) seed = {0};
        g_auto(ConfigChangeList) changes = {0};
        config_seed(&seed);
        bool seeded = reconfigure_edit(qmaster, &seed, &changes, NULL);
        g_assert(seeded);
    }
    return true;
}

Qmaster *recovery_open(uv_loop_t *loop, JournalSettings settings, GError **error)
{
    const int64_t now_ms = units_now_ms();
    Qmaster *qmaster = g_new(Qmaster, 1);
    *qmaster = (Qmaster){
        .past = past_new(),
        .warned = yield_warned_new(),
        .nodes = nodes_new(),
        .jobs = job_table_new(),
        .parts = parts_new(),
        .deferred = settle_deferred_new(),
        .expiring = settle_expiring_new(),
        .reservations = reservations_new(),
        .tokens = tokens_new(),
        .waits = waits_new(),
        .fleets = fleets_new(),
        .timetables = timetables_new(),
        .passes = passes_new(),
        .notices = notices_new(now_ms),
        .tallies = tallies_new(now_ms),
        .usages = census_new(now_ms),
        .started_ms = now_ms,
    };
    if (!load(qmaster, loop, settings, error)) {
        recovery_close(qmaster);
        return NULL;
    }
    return qmaster;
}

void recovery_close(Qmaster *qmaster)
{
    reconfigure_scheduler(qmaster, NULL);
    EACH_JOB (job, qmaster->jobs) {
        links_detach(qmaster->jobs, job);
    }
    g_clear_pointer(&qmaster->journal, journal_free);
    backup_tend(qmaster);
    g_free(qmaster->verifier);
    g_queue_clear(&qmaster->immediate);
    g_tree_unref(qmaster->reservations);
    wire_clear(WIRE(AttributeList), &qmaster->global_load);
    census_free(qmaster->usages);
    tallies_free(qmaster->tallies);
    notices_free(qmaster->notices);
    passes_free(qmaster->passes);
    timetables_free(qmaster->timetables);
    fleets_free(qmaster->fleets);
    waits_free(qmaster->waits);
    tokens_free(qmaster->tokens);
    past_free(qmaster->past);
    g_tree_unref(qmaster->warned);
    g_tree_unref(qmaster->deferred);
    g_tree_unref(qmaster->expiring);
    g_queue_clear_full(&qmaster->step_rooms, g_free);
    job_table_free(qmaster->jobs);
    parts_free(qmaster->parts);
    g_hash_table_unref(qmaster->nodes);
    wire_clear(WIRE(Config), &qmaster->config);
    g_free(qmaster);
}
