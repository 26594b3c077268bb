#include "qmaster/jobs/history_index.h"
#include "common/pattern.h"

#include <sodium.h>
#include <string.h>

enum { RECORDS_PER_STEP = 500 };

/* Names with one hash only cost time, as the reader looks at each record's owner. */
static uint64_t hash_user(const char *user)
{
    const uint8_t fixed_key[crypto_shorthash_KEYBYTES] = {0};
    uint64_t hash = 0;
    G_STATIC_ASSERT(sizeof hash == crypto_shorthash_BYTES);
    crypto_shorthash((uint8_t *)&hash, (const uint8_t *)user, strlen(user), fixed_key);
    return GUINT64_FROM_LE(hash);
}

static void add_entry(SpoolBatch *batch, Table table, SpoolKey key, uint32_t job)
{
    spool_batch_put(batch, table, key, WIRE(uint32_t), &job);
}

static void remove_entry(SpoolBatch *batch, Table table, SpoolKey key, G_GNUC_UNUSED uint32_t job)
{
    spool_batch_delete(batch, table, key);
}

static void each_entry(SpoolBatch *batch, uint64_t number, const JobView *view,
                       void (*change)(SpoolBatch *, Table, SpoolKey, uint32_t))
{
    uint32_t alias = view->running ? view->running->alias : 0;
    change(batch, TABLE_HISTORY_INDEX, (SpoolKey){view->job, number}, view->job);
    if (alias) {
        change(batch, TABLE_HISTORY_INDEX, (SpoolKey){alias, number}, alias);
    }
    change(batch, TABLE_HISTORY_BY_USER, (SpoolKey){hash_user(view->owner.user), number},
           view->job);
}

void history_index_add(SpoolBatch *batch, uint64_t number, const JobView *view)
{
    each_entry(batch, number, view, add_entry);
}

void history_index_remove(SpoolBatch *batch, uint64_t number, const JobView *view)
{
    each_entry(batch, number, view, remove_entry);
}

/* ---- Finding ---- */

typedef struct {
    GArray *numbers;
    guint most;
    uint64_t last; /* no later one can be among the first `most` */
    uint64_t major;
    guint left;
} Search;

static ScanStep take_number(SpoolKey key, G_GNUC_UNUSED void *value, void *data,
                            G_GNUC_UNUSED GError **error)
{
    Search *search = data;
    if (key.major != search->major || key.minor > search->last || search->left-- == 0) {
        return SCAN_STOP;
    }
    g_array_append_val(search->numbers, key.minor);
    return SCAN_GO_ON;
}

static int compare_numbers(const void *left, const void *right)
{
    uint64_t one = *(const uint64_t *)left;
    uint64_t other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

static void keep_first(Search *search)
{
    g_array_sort(search->numbers, compare_numbers);
    uint64_t *number = (uint64_t *)search->numbers->data;
    guint kept = 0;
    for (guint i = 0; i < search->numbers->len && kept < search->most; i++) {
        if (kept == 0 || number[i] != number[kept - 1]) {
            number[kept++] = number[i];
        }
    }
    search->last = kept == search->most ? number[kept - 1] : search->last;
    g_array_set_size(search->numbers, kept);
}

static bool search_under(Search *search, Spool *spool, Table table, SpoolKey from, GError **error)
{
    if (search->numbers->len > 2 * search->most) {
        keep_first(search);
    }
    search->major = from.major;
    search->left = search->most;
    return spool_scan(spool, table, from, WIRE(uint32_t), take_number, search, error);
}

static bool are_plain_names(const TextList *patterns)
{
    WIRE_EACH (pattern, patterns) {
        if (!pattern_is_plain(*pattern)) {
            return false;
        }
    }
    return patterns->len > 0;
}

bool history_index_find(Spool *spool, const JobQuery *query, uint64_t from, guint most,
                        GArray *numbers, bool *is_narrowed, GError **error)
{
    Search search = {numbers, most, UINT64_MAX};
    WIRE_EACH (job, &query->jobs) {
        if (!search_under(&search, spool, TABLE_HISTORY_INDEX, (SpoolKey){*job, from}, error)) {
            return false;
        }
    }
    /* A follower's cursor must pass the records that it does not want, or it would never wait. */
    Counters counters = {0};
    if (query->jobs.len == 0 && !query->follow && are_plain_names(&query->users) &&
        !spool_get(spool, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), &counters, NULL, error)) {
        return false;
    }
    for (guint i = 0; counters.has_user_index && i < query->users.len; i++) {
        if (!search_under(&search, spool, TABLE_HISTORY_BY_USER,
                          (SpoolKey){hash_user(query->users.val[i]), from}, error)) {
            return false;
        }
    }
    keep_first(&search);
    *is_narrowed = query->jobs.len > 0 || counters.has_user_index;
    return true;
}

/* ---- Older spools ---- */

typedef struct {
    Journal *journal;
    uint64_t next;
    guint count;
    struct {
        SpoolKey key;
        uint32_t job;
    } entries[RECORDS_PER_STEP];
} Backlog;

static ScanStep note_record(SpoolKey key, void *value, void *data, G_GNUC_UNUSED GError **error)
{
    Backlog *backlog = data;
    const JobView *view = &((const HistoryRecord *)value)->view;
    backlog->entries[backlog->count].key = (SpoolKey){hash_user(view->owner.user), key.major};
    backlog->entries[backlog->count].job = view->job;
    backlog->next = key.major + 1;
    return ++backlog->count < RECORDS_PER_STEP ? SCAN_GO_ON : SCAN_STOP;
}

static bool read_backlog(Spool *spool, void *data, GError **error)
{
    return spool_scan(spool, TABLE_HISTORY, (SpoolKey){((Backlog *)data)->next},
                      WIRE(HistoryRecord), note_record, data, error);
}

/* What has been recorded since the read began has its entries already. */
static void index_backlog(void *data, const GError *error)
{
    g_autofree Backlog *backlog = data;
    if (error) {
        g_message("the history is not yet indexed by user: %s", error->message);
        return;
    }
    SpoolBatch *batch = journal_batch(backlog->journal);
    for (guint i = 0; i < backlog->count; i++) {
        add_entry(batch, TABLE_HISTORY_BY_USER, backlog->entries[i].key, backlog->entries[i].job);
    }
    Counters *counters = journal_counters(backlog->journal);
    counters->next_to_index = backlog->next;
    counters->has_user_index = backlog->count < RECORDS_PER_STEP;
    if (counters->has_user_index) {
        spool_batch_put(batch, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), counters);
        g_message("the history is now indexed by user");
    }
    history_index_catch_up(backlog->journal);
}

void history_index_catch_up(Journal *journal)
{
    Counters *counters = journal_counters(journal);
    counters->has_user_index = counters->has_user_index || counters->last_history == 0;
    if (!counters->has_user_index) {
        Backlog *backlog = g_new(Backlog, 1);
        *backlog = (Backlog){journal, counters->next_to_index};
        journal_read(journal, read_backlog, index_backlog, backlog);
    }
}
