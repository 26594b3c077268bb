#include "spool/spool.h"

#include "spool/blocks.h"
#include "spool/layers.h"

enum { MIB_FOR_NEW_WORK = 64, MIB_FOR_REOPENING = 32 };

Spool *spool_open_layers(const char *folder, GError **error)
{
    g_autoptr(Spool) spool = g_new0(Spool, 1);
    if (!(spool->store = store_open(folder, error)) ||
        !store_check_format(spool->store, TABLE_COUNTERS, (SpoolKey){0}, store_format(spool->store),
                            error) ||
        (store_format(spool->store) < WIRE_FORMAT && !block_mark_format(spool->store, error)) ||
        !(spool->sweeper = sweeper_new(spool->store, error))) {
        return NULL;
    }
    return g_steal_pointer(&spool);
}

Spool *spool_open(const char *folder, GError **error)
{
    g_autofree char *unfinished = g_build_filename(folder, UNFINISHED_FILE, NULL);
    if (g_file_test(unfinished, G_FILE_TEST_EXISTS)) {
        error_fill(error, ROTA_ERROR_WRONG_STATE, NULL,
                   "a restore into %s has not finished; if it was cut off, empty the folder and "
                   "restore again",
                   folder);
        return NULL;
    }
    return spool_open_layers(folder, error);
}

bool spool_exists(const char *folder, GError **error)
{
    return store_exists(folder, error);
}

void spool_close(Spool *spool)
{
    if (spool) {
        g_clear_pointer(&spool->sweeper, sweeper_free);
        store_close(spool->store);
        g_free(spool);
    }
}

bool spool_commit(Spool *spool, const SpoolBatch *batch, GError **error)
{
    g_autoptr(GBytes) changes = spool_batch_copy_bytes(batch);
    return sweeper_commit(spool->sweeper, changes, STORE_ON_DISK, error);
}

static bool check_disk(const char *folder, guint needed_mib, const char *purpose, GError **error)
{
    return store_free_bytes(folder) >> 20 >= needed_mib ||
           error_set(error, ROTA_ERROR_SYSTEM,
                     "the qmaster's disk is full: it %s once an admin has made %u MiB free in %s",
                     purpose, needed_mib, folder);
}

bool spool_check_room(const Spool *spool, GError **error)
{
    return check_disk(store_folder(spool->store), MIB_FOR_NEW_WORK, "takes new jobs again", error);
}

bool spool_check_reopening(const char *folder, GError **error)
{
    return check_disk(folder, MIB_FOR_REOPENING, "serves again", error);
}

bool spool_sweep(Spool *spool, GError **error)
{
    return sweeper_finish(spool->sweeper, error);
}

static bool decode(const Spool *spool, const Change *record, WireType type, void *value,
                   GError **error)
{
    return store_check_format(spool->store, record->table, record->key,
                              format_of(record->value, record->size), error) &&
           (change_decode(record, type, value) ||
            store_complain(spool->store, record->table, record->key, "damaged", error));
}

bool spool_get(Spool *spool, Table table, SpoolKey key, WireType type, void *value, bool *found,
               GError **error)
{
    g_auto(Piece) piece = {0};
    if (!sweeper_read(spool->sweeper, table, key, key, &piece, error)) {
        return false;
    }
    const bool exists = piece.records.len > 0 && piece.records.val->size > 0;
    if (found) {
        *found = exists;
    }
    return exists ? decode(spool, piece.records.val, type, value, error)
                  : found || store_complain(spool->store, table, key, "missing", error);
}

struct SpoolCursor {
    Spool *spool;
    Table table;
    Piece piece;
};

SpoolCursor *spool_cursor_new(Spool *spool, Table table)
{
    SpoolCursor *cursor = g_new(SpoolCursor, 1);
    *cursor = (SpoolCursor){spool, table};
    return cursor;
}

void spool_cursor_free(SpoolCursor *cursor)
{
    piece_clear(&cursor->piece);
    g_free(cursor);
}

bool spool_cursor_get(SpoolCursor *cursor, SpoolKey key, WireType type, void *value, GError **error)
{
    ChangeList found = changes_between(cursor->piece.records, cursor->table, key, key);
    if (found.len == 0) {
        piece_clear(&cursor->piece);
        if (!sweeper_read(cursor->spool->sweeper, cursor->table, key, HIGHEST_KEY, &cursor->piece,
                          error)) {
            return false;
        }
        found = changes_between(cursor->piece.records, cursor->table, key, key);
    }
    return found.len > 0 && found.val->size > 0
               ? decode(cursor->spool, found.val, type, value, error)
               : store_complain(cursor->spool->store, cursor->table, key, "missing", error);
}

bool spool_scan(Spool *spool, Table table, SpoolKey from, WireType type, ScanFunc visit, void *data,
                GError **error)
{
    g_autofree void *value = g_malloc0(type.size);
    ScanStep step = SCAN_GO_ON;
    do {
        g_auto(Piece) piece = {0};
        if (!sweeper_read(spool->sweeper, table, from, HIGHEST_KEY, &piece, error)) {
            return false;
        }
        WIRE_EACH (record, &piece.records) {
            if (record->size > 0 && step == SCAN_GO_ON) {
                step = decode(spool, record, type, value, error)
                           ? visit(record->key, value, data, error)
                           : SCAN_FAILED;
                wire_clear(type, value);
            }
        }
        from = piece.last;
    } while (step == SCAN_GO_ON && key_advance(&from));
    return step != SCAN_FAILED;
}
