#include "spool/verify.h"

#include "spool/layers.h"

#include <inttypes.h>

typedef struct {
    Spool *spool;
    Verdicts *verdicts;
    SpoolCursor *cursors[TABLE_COUNT];
    const Change *record; /* that is being checked */
} Inspection;

typedef void FollowFunc(Inspection *inspection, const void *value);
static FollowFunc follow_job, follow_run, follow_history, follow_index;

static const struct {
    const char *name;
    WireType types[4]; /* only what names a part knows its type */
    FollowFunc *follow;
} tables[TABLE_COUNT] = {
    [TABLE_COUNTERS] = {"counters", {WIRE_INIT(Counters)}},
    [TABLE_CONFIG] = {"configuration", {WIRE_INIT(Config), WIRE_INIT(FleetRecordList)}},
    [TABLE_HOSTS] = {"host", {WIRE_INIT(HostRecord)}},
    [TABLE_PARTS] = {"part",
                     {WIRE_INIT(JobSpec), WIRE_INIT(Submitter), WIRE_INIT(Script),
                      WIRE_INIT(Environment)}},
    [TABLE_JOBS] = {"job", {WIRE_INIT(JobRecord)}, follow_job},
    [TABLE_RUNS] = {"run", {WIRE_INIT(RunRecord)}, follow_run},
    [TABLE_TOKENS] = {"token", {WIRE_INIT(TokenRecord)}},
    [TABLE_HISTORY] = {"history record", {WIRE_INIT(HistoryRecord)}, follow_history},
    [TABLE_HISTORY_INDEX] = {"index entry", {WIRE_INIT(uint32_t)}, follow_index},
    [TABLE_FATES] = {"fate", {WIRE_INIT(FateRecord)}},
    [TABLE_RESERVATIONS] = {"reservation", {WIRE_INIT(ReservationRecord)}},
    [TABLE_USAGE] = {"usage", {WIRE_INIT(UsageRecord)}},
    [TABLE_HISTORY_BY_USER] = {"user's index entry", {WIRE_INIT(uint32_t)}, follow_index},
    [TABLE_AUDIT] = {"audit entry", {WIRE_INIT(AuditEntry)}},
    [TABLE_REPLICA] = {"replica's record",
                       {WIRE_INIT(uint64_t), WIRE_INIT(Ballot), WIRE_INIT(LogEntry)}},
    [TABLE_PASSES] = {"pass", {WIRE_INIT(PassRecord)}},
    [TABLE_TIMETABLES] = {"timetable", {WIRE_INIT(TimetableRecord)}},
    [TABLE_CENSUS] = {"period of the census", {WIRE_INIT(CensusRecord)}},
};

static void report(Verdicts *verdicts, const char *damage)
{
    verdicts->faults++;
    verdicts->found(damage);
}

static void report_record(const Inspection *inspection, const char *fault)
{
    const Change *record = inspection->record;
    g_autofree char *damage =
        g_strdup_printf("%s %" PRIu64 ".%" PRIu64 ": %s", tables[record->table].name,
                        record->key.major, record->key.minor, fault);
    report(inspection->verdicts, damage);
}

static void need(Inspection *inspection, Table table, SpoolKey key, WireType type)
{
    g_autofree void *value = g_malloc0(type.size);
    g_autoptr(GError) error = NULL;
    if (!spool_cursor_get(inspection->cursors[table], key, type, value, &error)) {
        report_record(inspection, error->message);
    }
    wire_clear(type, value);
}

static void follow_job(Inspection *inspection, const void *value)
{
    const JobRecord *job = value;
    need(inspection, TABLE_PARTS, (SpoolKey){job->spec}, WIRE(JobSpec));
    need(inspection, TABLE_PARTS, (SpoolKey){job->submitter}, WIRE(Submitter));
    need(inspection, TABLE_PARTS, (SpoolKey){job->script}, WIRE(Script));
    need(inspection, TABLE_PARTS, (SpoolKey){job->environment}, WIRE(Environment));
}

static void follow_run(Inspection *inspection, const void *value)
{
    const RunRecord *run = value;
    need(inspection, TABLE_JOBS, (SpoolKey){run->id.job}, WIRE(JobRecord));
    need(inspection, TABLE_PARTS, (SpoolKey){run->spec}, WIRE(JobSpec));
}

static void follow_history(Inspection *inspection, const void *value)
{
    const HistoryRecord *record = value;
    need(inspection, TABLE_PARTS, (SpoolKey){record->spec}, WIRE(JobSpec));
    need(inspection, TABLE_HISTORY_INDEX,
         (SpoolKey){record->view.job, inspection->record->key.major}, WIRE(uint32_t));
}

static void follow_index(Inspection *inspection, G_GNUC_UNUSED const void *value)
{
    need(inspection, TABLE_HISTORY, (SpoolKey){inspection->record->key.minor}, WIRE(HistoryRecord));
}

static bool check_as(Inspection *inspection, WireType type)
{
    g_autofree void *value = g_malloc0(type.size);
    const bool decodes = type.code && change_decode(inspection->record, type, value);
    FollowFunc *follow = tables[inspection->record->table].follow;
    if (decodes) {
        if (follow && inspection->spool) {
            follow(inspection, value);
        }
        wire_clear(type, value);
    }
    return decodes;
}

static void check_records(Inspection *inspection, ChangeList records)
{
    WIRE_EACH (record, &records) {
        bool is_sound = record->size == 0;
        inspection->record = record;
        inspection->verdicts->records += !is_sound;
        for (size_t i = 0; i < G_N_ELEMENTS(tables->types) && !is_sound; i++) {
            is_sound = check_as(inspection, tables[record->table].types[i]);
        }
        if (!is_sound) {
            report_record(inspection, "it can't be decoded");
        }
    }
}

bool verify_bundle(GBytes *bundle, Verdicts *verdicts, GError **error)
{
    g_auto(ChangeList) records = {0};
    g_autoptr(GBytes) bytes = changes_open(bundle, &records, error);
    check_records(&(Inspection){.verdicts = verdicts}, records);
    return bytes != NULL;
}

/* Moves the key to the last of the block in which it belongs. */
static bool pass_block(Store *store, Table table, SpoolKey *key)
{
    g_autoptr(GBytes) block = NULL;
    return store_find(store, table, key, &block, NULL) && block;
}

static void check_table(Inspection *inspection, Table table)
{
    SpoolKey key = {0};
    for (bool goes_on = true; goes_on;) {
        g_auto(Piece) piece = {0};
        g_autoptr(GError) error = NULL;
        if (sweeper_read(inspection->spool->sweeper, table, key, HIGHEST_KEY, &piece, &error)) {
            check_records(inspection, piece.records);
            key = piece.last;
        } else {
            report(inspection->verdicts, error->message);
            goes_on = pass_block(inspection->spool->store, table, &key);
        }
        goes_on = goes_on && key_advance(&key);
    }
}

static Spool *open_or_report(const char *folder, Verdicts *verdicts)
{
    g_autoptr(GError) error = NULL;
    Spool *spool = spool_open(folder, &error);
    if (!spool) {
        report(verdicts, error->message);
    }
    return spool;
}

/* Berkeley DB reads nothing more after one bad page, so the files come first, each by itself. */
bool verify_folder(const char *folder, Verdicts *verdicts, GError **error)
{
    if (!store_exists(folder, error)) {
        return false;
    }
    spool_close(open_or_report(folder, verdicts));
    for (Tree tree = 0; tree < TREE_COUNT; tree++) {
        g_autoptr(GError) damage = NULL;
        if (!store_verify_file(folder, tree, &damage)) {
            report(verdicts, damage->message);
        }
    }
    g_autoptr(Spool) spool = verdicts->faults == 0 ? open_or_report(folder, verdicts) : NULL;
    if (!spool) {
        return true;
    }
    Inspection inspection = {spool, verdicts};
    for (Table table = 0; table < TABLE_COUNT; table++) {
        inspection.cursors[table] = spool_cursor_new(spool, table);
    }
    for (Table table = 0; table < TABLE_COUNT; table++) {
        check_table(&inspection, table);
    }
    for (Table table = 0; table < TABLE_COUNT; table++) {
        spool_cursor_free(inspection.cursors[table]);
    }
    return true;
}
