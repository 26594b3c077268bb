/* PROC_READ_ARCHIVE and PROC_MOVE_ARCHIVE: old history goes to a manager's file, and comes back.
 *
 * What is taken out is what the command reads back from its file, so nothing goes that is not
 * there.
 */
#include "qmaster/audit.h"
#include "qmaster/jobs/history.h"
#include "qmaster/requests/requests.h"
#include "spool/changes.h"
#include "spool/dump.h"

WIRE_DEFINE_AUTO(HistoryRecord)

typedef struct {
    Call *call;
    SpoolCursor *parts;
    GHashTable *specs; /* the serials of those in the batch */
    SpoolBatch *batch;
    uint64_t cursor;
} Gathering;

static ScanStep gather(SpoolKey key, void *value, void *data, GError **error)
{
    Gathering *gathering = data;
    const HistoryRecord *record = value;
    const int64_t before_ms = ((const ArchiveQuery *)gathering->call->arguments)->before_ms;
    /* A record's number is at least its time. */
    if (before_ms <= 0 || key.major / 1000 >= (uint64_t)before_ms ||
        spool_batch_size(gathering->batch) > BUNDLE_BYTES) {
        return SCAN_STOP;
    }
    if (g_hash_table_add(gathering->specs, g_memdup2(&record->spec, sizeof record->spec))) {
        g_auto(JobSpec) spec = {0};
        if (!spool_cursor_get(gathering->parts, (SpoolKey){record->spec}, WIRE(JobSpec), &spec,
                              error)) {
            return SCAN_FAILED;
        }
        spool_batch_put(gathering->batch, TABLE_PARTS, (SpoolKey){record->spec}, WIRE(JobSpec),
                        &spec);
    }
    spool_batch_put(gathering->batch, TABLE_HISTORY, key, WIRE(HistoryRecord), record);
    gathering->cursor = key.major + 1;
    return SCAN_GO_ON;
}

static bool read_page(Spool *spool, void *data, GError **error)
{
    Gathering *gathering = data;
    g_autoptr(SpoolCursor) parts = spool_cursor_new(spool, TABLE_PARTS);
    g_autoptr(GHashTable) specs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    gathering->parts = parts;
    gathering->specs = specs;
    return spool_scan(spool, TABLE_HISTORY, (SpoolKey){gathering->cursor}, WIRE(HistoryRecord),
                      gather, data, error);
}

static void on_page(void *data, const GError *error)
{
    g_autofree Gathering *gathering = data;
    g_autoptr(SpoolBatch) batch = gathering->batch;
    if (error) {
        call_refuse(gathering->call, error);
        return;
    }
    g_autoptr(GBytes) bytes = spool_batch_copy_bytes(batch);
    size_t size = 0;
    const void *changes = g_bytes_get_data(bytes, &size);
    g_autoptr(GBytes) bundle = size > 0 ? changes_pack(changes, size) : g_bytes_new(NULL, 0);
    call_answer(gathering->call,
                &(ArchivePage){{g_bytes_get_size(bundle), (char *)g_bytes_get_data(bundle, NULL)},
                               gathering->cursor});
}

bool handle_read_archive(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    const ArchiveQuery *query = request->call->arguments;
    const Gathering gathering = {request->call, .batch = spool_batch_new(),
                                 .cursor = query->cursor};
    journal_read(request->qmaster->journal, read_page, on_page,
                 g_memdup2(&gathering, sizeof gathering));
    return true;
}

/* ---- Taking out, and bringing back ---- */

typedef struct {
    Journal *journal;
    Call *call;
    SpoolBatch *batch;
    AuditEntry caller;
    uint32_t records;
} Move;

static bool refuse_foreign(GError **error)
{
    return error_set(error, ROTA_ERROR_INVALID, "the archive is not of this cluster's history");
}

/* Specs never leave the spool, so they tell whose archive it is. */
static bool check_spec(SpoolCursor *parts, ChangeList changes, uint64_t serial, GError **error)
{
    const ChangeList found =
        changes_between(changes, TABLE_PARTS, (SpoolKey){serial}, (SpoolKey){serial});
    g_auto(JobSpec) theirs = {0};
    g_auto(JobSpec) ours = {0};
    return (found.len == 1 && change_decode(found.val, WIRE(JobSpec), &theirs) &&
            spool_cursor_get(parts, (SpoolKey){serial}, WIRE(JobSpec), &ours, NULL) &&
            wire_equal(WIRE(JobSpec), &theirs, &ours)) ||
           refuse_foreign(error);
}

static bool plan_move(Spool *spool, void *data, GError **error)
{
    Move *move = data;
    const ArchiveOrder *order = move->call->arguments;
    g_autoptr(GBytes) bundle = g_bytes_new_static(order->bundle.val, order->bundle.len);
    g_auto(ChangeList) changes = {0};
    g_autoptr(GBytes) bytes = changes_open(bundle, &changes, error);
    g_autoptr(SpoolCursor) parts = spool_cursor_new(spool, TABLE_PARTS);
    Counters counters = {0};
    if (!bytes ||
        !spool_get(spool, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), &counters, NULL, error)) {
        return false;
    }
    const ChangeList records = changes_between(changes, TABLE_HISTORY, (SpoolKey){0}, HIGHEST_KEY);
    WIRE_EACH (change, &records) {
        g_auto(HistoryRecord) record = {0};
        if (change->key.major > counters.last_history ||
            !change_decode(change, WIRE(HistoryRecord), &record) || !record.view.ending) {
            return refuse_foreign(error);
        }
        if (!check_spec(parts, changes, record.spec, error)) {
            return false;
        }
        (order->brings_back ? history_put : history_remove)(move->batch, change->key.major,
                                                            &record);
    }
    move->records = records.len;
    return true;
}

static void on_planned(void *data, const GError *error)
{
    g_autofree Move *move = data;
    g_autoptr(SpoolBatch) batch = move->batch;
    g_auto(AuditEntry) caller = move->caller;
    if (error) {
        call_refuse(move->call, error);
    } else {
        const ArchiveOrder *order = move->call->arguments;
        g_autofree char *detail = g_strdup_printf("%u records", move->records);
        audit_add(move->journal, &caller, order->brings_back ? "unarchive" : "archive", "history",
                  detail);
        spool_batch_join(journal_batch(move->journal), batch);
        journal_answer(move->journal, move->call, &move->records);
    }
}

bool handle_move_archive(const Incoming *request, GError **error)
{
    Journal *journal = request->qmaster->journal;
    const ArchiveOrder *order = request->call->arguments;
    if (order->brings_back && !journal_check_room(journal, error)) {
        return false;
    }
    /* It would index what is taken out behind its back. */
    if (!journal_counters(journal)->has_user_index) {
        return error_set(error, ROTA_ERROR_WRONG_STATE,
                         "the history is still being indexed by user; try again later");
    }
    const Move move = {journal, request->call, spool_batch_new(), audit_caller(request)};
    journal_read(journal, plan_move, on_planned, g_memdup2(&move, sizeof move));
    return true;
}
