#include "spool/spool.h"

#include <db.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    CACHE_BYTES = 32 << 20,
    LOG_FILE_BYTES = 8 << 20,
    LOG_BUFFER_BYTES = 1 << 20,
    CHECKPOINT_KILOBYTES = 16 << 10,
};

static const struct {
    const char *file;
    uint32_t first_format;
} tables[TABLE_COUNT] = {
    [TABLE_COUNTERS] = {"counters.db", 1},
    [TABLE_CONFIG] = {"config.db", 1},
    [TABLE_HOSTS] = {"hosts.db", 1},
    [TABLE_PARTS] = {"parts.db", 1},
    [TABLE_JOBS] = {"jobs.db", 1},
    [TABLE_RUNS] = {"runs.db", 1},
    [TABLE_TOKENS] = {"tokens.db", 1},
    [TABLE_HISTORY] = {"history.db", 1},
    [TABLE_HISTORY_INDEX] = {"history-index.db", 1},
    [TABLE_FATES] = {"fates.db", 1},
    [TABLE_RESERVATIONS] = {"reservations.db", 1},
    [TABLE_USAGE] = {"usage.db", 2},
};

typedef struct {
    Table table;
    SpoolKey key;
    size_t start;
    size_t size; /* 0 deletes the record */
} Change;

struct SpoolBatch {
    GArray *changes;
    GByteArray *values;
};

struct Spool {
    char *folder;
    int lock;
    DB_ENV *environment;
    DB *tables[TABLE_COUNT];
    uint32_t log_file;
};

SpoolBatch *spool_batch_new(void)
{
    SpoolBatch *batch = g_new(SpoolBatch, 1);
    *batch = (SpoolBatch){g_array_new(FALSE, FALSE, sizeof(Change)), g_byte_array_new()};
    return batch;
}

void spool_batch_free(SpoolBatch *batch)
{
    if (batch) {
        g_array_unref(batch->changes);
        g_byte_array_unref(batch->values);
        g_free(batch);
    }
}

void spool_batch_put(SpoolBatch *batch, Table table, SpoolKey key, WireType type, const void *value)
{
    Change change = {table, key, batch->values->len};
    bool encoded = wire_append(batch->values, WIRE(uint32_t), &(uint32_t){WIRE_FORMAT}) &&
                   wire_append(batch->values, type, value);
    g_assert(encoded);
    change.size = batch->values->len - change.start;
    g_array_append_val(batch->changes, change);
}

void spool_batch_delete(SpoolBatch *batch, Table table, SpoolKey key)
{
    Change change = {table, key};
    g_array_append_val(batch->changes, change);
}

bool spool_batch_is_empty(const SpoolBatch *batch)
{
    return batch->changes->len == 0;
}

/* Between the machine's byte order and the big-endian one in which keys sort. */
static SpoolKey swap_key(SpoolKey key)
{
    return (SpoolKey){GUINT64_TO_BE(key.major), GUINT64_TO_BE(key.minor)};
}

static DBT key_buffer(SpoolKey *stored)
{
    return (DBT){
        .data = stored, .size = sizeof *stored, .ulen = sizeof *stored, .flags = DB_DBT_USERMEM};
}

static bool check(const Spool *spool, int status, const char *doing, GError **error)
{
    return status == 0 || error_set(error, ROTA_ERROR_SYSTEM, "can't %s the spool in %s: %s", doing,
                                    spool->folder, db_strerror(status));
}

static void log_detail(G_GNUC_UNUSED const DB_ENV *environment, G_GNUC_UNUSED const char *prefix,
                       const char *message)
{
    g_warning("Berkeley DB: %s", message);
}

static bool lock_folder(Spool *spool, GError **error)
{
    spool->lock = open(spool->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (spool->lock >= 0 && flock(spool->lock, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno == EWOULDBLOCK) {
        return error_set(error, ROTA_ERROR_CONFLICT, "another qmaster is using the spool in %s",
                         spool->folder);
    }
    return check(spool, errno, "open", error);
}

/* One thread has the spool at a time, so it needs neither shared memory nor locks. */
static int open_environment(Spool *spool)
{
    int status = db_env_create(&spool->environment, 0);
    if (status != 0) {
        return status;
    }
    DB_ENV *environment = spool->environment;
    environment->set_errcall(environment, log_detail);
    environment->set_cachesize(environment, 0, CACHE_BYTES, 1);
    environment->set_lg_max(environment, LOG_FILE_BYTES);
    environment->set_lg_bsize(environment, LOG_BUFFER_BYTES);
    /* A log file that is written out in advance does not grow, so a flush needs no metadata. */
    environment->log_set_config(environment, DB_LOG_AUTO_REMOVE | DB_LOG_ZERO, 1);
    return environment->open(
        environment, spool->folder,
        DB_CREATE | DB_PRIVATE | DB_RECOVER | DB_INIT_MPOOL | DB_INIT_LOG | DB_INIT_TXN, 0600);
}

static int open_table(Spool *spool, DB_TXN *transaction, Table table, uint32_t flags)
{
    int status = db_create(&spool->tables[table], spool->environment, 0);
    if (status != 0) {
        return status;
    }
    DB *db = spool->tables[table];
    db->set_flags(db, DB_CHKSUM);
    return db->open(db, transaction, tables[table].file, NULL, DB_BTREE, flags, 0600);
}

static bool is_new(const Spool *spool)
{
    bool any = false;
    for (Table table = 0; table < TABLE_COUNT; table++) {
        any = any || faccessat(spool->lock, tables[table].file, F_OK, 0) == 0;
    }
    return !any;
}

/* The counters are written with every change, so they are in the newest format that was used. */
static uint32_t newest_format(const Spool *spool, DB_TXN *transaction)
{
    DB *db = spool->tables[TABLE_COUNTERS];
    SpoolKey stored = {0};
    DBT key = key_buffer(&stored);
    DBT record = {0};
    uint32_t format = 1;
    if (db->get(db, transaction, &key, &record, 0) == 0 && record.size >= sizeof format) {
        wire_decode(WIRE(uint32_t), record.data, sizeof format, &format);
    }
    return format;
}

/* A table that is missing from a spool that has had it was lost, and is not made again. */
static bool open_tables(Spool *spool, GError **error)
{
    bool fresh = is_new(spool);
    DB_TXN *transaction = NULL;
    if (!check(spool, spool->environment->txn_begin(spool->environment, NULL, &transaction, 0),
               "open", error)) {
        return false;
    }
    for (Table table = 0; table < TABLE_COUNT; table++) {
        bool is_added = tables[table].first_format > 1 &&
                        tables[table].first_format > newest_format(spool, transaction);
        int status = open_table(spool, transaction, table, fresh || is_added ? DB_CREATE : 0);
        if (status != 0) {
            transaction->abort(transaction);
            return error_set(error, ROTA_ERROR_SYSTEM, "can't open %s/%s: %s", spool->folder,
                             tables[table].file, db_strerror(status));
        }
    }
    return check(spool, transaction->commit(transaction, DB_TXN_SYNC), "open", error) &&
           check(spool, fsync(spool->lock) == 0 ? 0 : errno, "flush", error);
}

Spool *spool_open(const char *folder, GError **error)
{
    g_autoptr(Spool) spool = g_new0(Spool, 1);
    spool->folder = g_strdup(folder);
    if (!lock_folder(spool, error) || !check(spool, open_environment(spool), "open", error) ||
        !open_tables(spool, error)) {
        return NULL;
    }
    return g_steal_pointer(&spool);
}

void spool_close(Spool *spool)
{
    if (!spool) {
        return;
    }
    for (Table table = 0; table < TABLE_COUNT; table++) {
        if (spool->tables[table]) {
            spool->tables[table]->close(spool->tables[table], 0);
        }
    }
    if (spool->environment) {
        spool->environment->close(spool->environment, 0);
    }
    if (spool->lock >= 0) {
        close(spool->lock);
    }
    g_free(spool->folder);
    g_free(spool);
}

static int apply(Spool *spool, DB_TXN *transaction, const SpoolBatch *batch, const Change *change)
{
    DB *db = spool->tables[change->table];
    SpoolKey stored = swap_key(change->key);
    DBT key = key_buffer(&stored);
    if (change->size == 0) {
        int status = db->del(db, transaction, &key, 0);
        return status == DB_NOTFOUND ? 0 : status;
    }
    DBT value = {.data = batch->values->data + change->start, .size = change->size};
    return db->put(db, transaction, &key, &value, 0);
}

/* Berkeley DB flushes a new log file, but not the folder that names it. */
static int flush_folder_if_log_is_new(Spool *spool)
{
    DB_LOG_STAT *log = NULL;
    int status = spool->environment->log_stat(spool->environment, &log, 0);
    if (status == 0 && log->st_cur_file != spool->log_file) {
        spool->log_file = log->st_cur_file;
        status = fsync(spool->lock) == 0 ? 0 : errno;
    }
    free(log);
    return status;
}

bool spool_commit(Spool *spool, const SpoolBatch *batch, GError **error)
{
    DB_TXN *transaction = NULL;
    int status = spool->environment->txn_begin(spool->environment, NULL, &transaction, 0);
    for (guint i = 0; status == 0 && i < batch->changes->len; i++) {
        status = apply(spool, transaction, batch, &g_array_index(batch->changes, Change, i));
    }
    if (status == 0) {
        status = transaction->commit(transaction, DB_TXN_SYNC);
    } else if (transaction) {
        transaction->abort(transaction);
    }
    return check(spool, status == 0 ? flush_folder_if_log_is_new(spool) : status, "write to",
                 error);
}

bool spool_checkpoint(Spool *spool, GError **error)
{
    int status = spool->environment->txn_checkpoint(spool->environment, CHECKPOINT_KILOBYTES, 0, 0);
    return check(spool, status, "checkpoint", error);
}

static bool decode(const Spool *spool, Table table, SpoolKey key, const DBT *record, WireType type,
                   void *value, GError **error)
{
    uint32_t format = 0;
    bool tagged = record->size >= sizeof format &&
                  wire_decode(WIRE(uint32_t), record->data, sizeof format, &format);
    if (tagged && format > WIRE_FORMAT) {
        return error_set(error, ROTA_ERROR_SYSTEM,
                         "%s/%s is in format %u, and this release reads up to %d; use the newer "
                         "release that wrote it",
                         spool->folder, tables[table].file, format, WIRE_FORMAT);
    }
    if (format == 0 || !wire_decode_format(type, format, (char *)record->data + sizeof format,
                                           record->size - sizeof format, value)) {
        return error_set(error, ROTA_ERROR_SYSTEM,
                         "record %" PRIu64 ".%" PRIu64 " of %s/%s is damaged", key.major, key.minor,
                         spool->folder, tables[table].file);
    }
    return true;
}

bool spool_get(Spool *spool, Table table, SpoolKey key, WireType type, void *value, bool *found,
               GError **error)
{
    DB *db = spool->tables[table];
    SpoolKey stored = swap_key(key);
    DBT wanted = key_buffer(&stored);
    DBT record = {0};
    int status = db->get(db, NULL, &wanted, &record, 0);
    if (found) {
        *found = status == 0;
    }
    if (status == DB_NOTFOUND) {
        return found || error_set(error, ROTA_ERROR_SYSTEM,
                                  "record %" PRIu64 ".%" PRIu64 " of %s/%s is missing", key.major,
                                  key.minor, spool->folder, tables[table].file);
    }
    return check(spool, status, "read", error) &&
           decode(spool, table, key, &record, type, value, error);
}

bool spool_scan(Spool *spool, Table table, SpoolKey from, WireType type, ScanFunc visit, void *data,
                GError **error)
{
    DBC *cursor = NULL;
    int status = spool->tables[table]->cursor(spool->tables[table], NULL, &cursor, 0);
    if (!check(spool, status, "read", error)) {
        return false;
    }

    SpoolKey stored = swap_key(from);
    DBT key = key_buffer(&stored);
    DBT record = {0};
    g_autofree void *value = g_malloc0(type.size);
    ScanStep step = SCAN_GO_ON;
    for (uint32_t move = DB_SET_RANGE;
         step == SCAN_GO_ON && (status = cursor->get(cursor, &key, &record, move)) == 0;
         move = DB_NEXT) {
        step = decode(spool, table, swap_key(stored), &record, type, value, error)
                   ? visit(swap_key(stored), value, data, error)
                   : SCAN_FAILED;
        wire_clear(type, value);
    }
    cursor->close(cursor);
    return step != SCAN_FAILED && (status == DB_NOTFOUND || check(spool, status, "read", error));
}
