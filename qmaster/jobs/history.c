#include "qmaster/jobs/history.h"

#include "common/pattern.h"
#include "qmaster/jobs/history_index.h"
#include "qmaster/jobs/view.h"

typedef struct {
    Spool *spool;
    const JobQuery *query;
    JobPage *page;
    SpoolCursor *parts;
    GHashTable *specs; /* serial -> 1 + its index in the page */
    guint records;
    size_t bytes;
} Reader;

void history_put(SpoolBatch *batch, uint64_t number, const HistoryRecord *record)
{
    spool_batch_put(batch, TABLE_HISTORY, (SpoolKey){number}, WIRE(HistoryRecord), record);
    history_index_add(batch, number, &record->view);
}

void history_remove(SpoolBatch *batch, uint64_t number, const HistoryRecord *record)
{
    spool_batch_delete(batch, TABLE_HISTORY, (SpoolKey){number});
    history_index_remove(batch, number, &record->view);
}

void history_add(Journal *journal, const Job *job, const JobView *view)
{
    uint64_t *last = &journal_counters(journal)->last_history;
    *last = MAX(*last + 1, (uint64_t)view->ending->outcome.end_ms * 1000);
    history_put(journal_batch(journal), *last, &(HistoryRecord){job->spec->serial, *view});
}

void history_add_fate(Journal *journal, uint32_t job, const FateRecord *fate)
{
    spool_batch_put(journal_batch(journal), TABLE_FATES, (SpoolKey){job}, WIRE(FateRecord), fate);
}

static bool add_row(Reader *reader, HistoryRecord *record, GError **error)
{
    JobPage *page = reader->page;
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(reader->specs, &record->spec));
    if (index == 0) {
        JobSpec *spec = WIRE_PUSH(&page->specs);
        if (!spool_cursor_get(reader->parts, (SpoolKey){record->spec}, WIRE(JobSpec), spec,
                              error)) {
            return false;
        }
        reader->bytes += xdr_sizeof(WIRE(JobSpec).code, spec);
        index = page->specs.len;
        g_hash_table_insert(reader->specs, g_memdup2(&record->spec, sizeof record->spec),
                            GUINT_TO_POINTER(index));
    }
    record->view.spec = index - 1;
    reader->bytes += xdr_sizeof(WIRE(JobView).code, &record->view);
    *WIRE_PUSH(&page->rows) = record->view;
    record->view = (JobView){0};
    return true;
}

static ScanStep take_record(SpoolKey key, void *value, void *data, GError **error)
{
    Reader *reader = data;
    const JobQuery *query = reader->query;
    HistoryRecord *record = value;
    if (reader->records++ == PAGE_MAX_ROWS || reader->bytes > PAGE_MAX_BYTES) {
        reader->page->cursor = key.major;
        return SCAN_STOP;
    }
    reader->page->cursor = query->follow ? key.major + 1 : 0;
    bool wanted =
        !(query->follow && record->former_job) &&
        (query->steps || !record->view.running || record->view.running->step == 0) &&
        record->view.ending && record->view.ending->outcome.end_ms >= query->since_ms &&
        (query->users.len == 0 || pattern_match_list(&query->users, record->view.owner.user));
    return !wanted || add_row(reader, record, error) ? SCAN_GO_ON : SCAN_FAILED;
}

static bool read_numbered(Reader *reader, const GArray *numbers, GError **error)
{
    g_autoptr(SpoolCursor) history = spool_cursor_new(reader->spool, TABLE_HISTORY);
    ScanStep step = SCAN_GO_ON;
    for (guint i = 0; i < numbers->len && step == SCAN_GO_ON; i++) {
        const SpoolKey key = {g_array_index(numbers, uint64_t, i)};
        HistoryRecord record = {0};
        step = spool_cursor_get(history, key, WIRE(HistoryRecord), &record, error)
                   ? take_record(key, &record, reader, error)
                   : SCAN_FAILED;
        wire_clear(WIRE(HistoryRecord), &record);
    }
    return step != SCAN_FAILED;
}

bool history_read(Spool *spool, const JobQuery *query, JobPage *page, GError **error)
{
    g_autoptr(GHashTable) specs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(SpoolCursor) parts = spool_cursor_new(spool, TABLE_PARTS);
    Reader reader = {spool, query, page, parts, specs};
    uint64_t from =
        MAX(query->cursor, (uint64_t)CLAMP(query->since_ms, 0, INT64_MAX / 1000) * 1000);
    page->cursor = query->follow ? MAX(from, 1) : 0;
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    bool is_narrowed = false;
    /* One more than a page holds tells that there is a next page. */
    if (!history_index_find(spool, query, from, PAGE_MAX_ROWS + 1, numbers, &is_narrowed, error)) {
        return false;
    }
    return is_narrowed ? read_numbered(&reader, numbers, error)
                       : spool_scan(spool, TABLE_HISTORY, (SpoolKey){from}, WIRE(HistoryRecord),
                                    take_record, &reader, error);
}

/* ---- Imported runs ---- */

static bool is_same_run(const PastRun *run, uint32_t former_job, const JobView *other)
{
    const JobView *view = &run->view;
    return former_job == run->former_job && other->submit_ms == view->submit_ms &&
           other->tasks.val->first == view->tasks.val->first &&
           other->running->step == view->running->step &&
           other->running->start_ms == view->running->start_ms &&
           g_str_equal(other->running->placement.shares.val->host,
                       view->running->placement.shares.val->host);
}

/* The microseconds of its last second are a hash table, so a run is found where it was put. */
bool history_find_place(Spool *spool, GHashTable *claimed, const PastRun *run, uint64_t *number,
                        bool *is_known, GError **error)
{
    const JobView *view = &run->view;
    const uint32_t traits[] = {run->former_job, view->tasks.val->first, view->running->step};
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++) {
        hash = (hash + traits[i]) * 2654435761U % G_USEC_PER_SEC;
    }
    uint64_t second = (uint64_t)view->ending->outcome.end_ms / 1000 * G_USEC_PER_SEC;
    for (guint i = 0; i < G_USEC_PER_SEC; i++) {
        *number = second + (hash + i) % G_USEC_PER_SEC;
        const PastRun *claimant = g_hash_table_lookup(claimed, number);
        HistoryRecord record = {0};
        bool found = true;
        if (!claimant && !spool_get(spool, TABLE_HISTORY, (SpoolKey){*number}, WIRE(HistoryRecord),
                                    &record, &found, error)) {
            return false;
        }
        *is_known = claimant ? is_same_run(run, claimant->former_job, &claimant->view)
                             : is_same_run(run, record.former_job, &record.view);
        wire_clear(WIRE(HistoryRecord), &record);
        if (*is_known || !found) {
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_LIMIT, "more than a million runs end in one second");
}

bool history_id_is_taken(Spool *spool, const PastRun *run, bool *is_taken, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    HistoryRecord record = {0};
    const JobQuery query = {{1, &(uint32_t){run->view.job}}};
    bool read = history_index_find(spool, &query, 0, 1, numbers, &(bool){false}, error) &&
                (numbers->len == 0 ||
                 spool_get(spool, TABLE_HISTORY, (SpoolKey){g_array_index(numbers, uint64_t, 0)},
                           WIRE(HistoryRecord), &record, NULL, error));
    *is_taken = numbers->len > 0 && record.former_job != run->former_job;
    wire_clear(WIRE(HistoryRecord), &record);
    return read;
}

void history_import(Journal *journal, uint64_t number, const Part *spec, const PastRun *run)
{
    uint64_t *last = &journal_counters(journal)->last_history;
    *last = MAX(*last, number);
    history_put(journal_batch(journal), number,
                &(HistoryRecord){spec->serial, run->view, run->former_job});
}
