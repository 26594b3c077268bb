#include "spool/replica/tables.h"

#include "spool/layers.h"
#include "spool/replica/consensus.h"

#include <sodium.h>

/* Each step takes a few milliseconds, so that heartbeats get through. */
enum { CLEARED_AT_A_TIME = 64 };

static GError **failure_of(Tables *tables)
{
    return tables->failure ? NULL : &tables->failure;
}

bool tables_save(Tables *tables, const SpoolBatch *batch)
{
    return !tables->failure && spool_commit(tables->spool, batch, &tables->failure);
}

static void put_applied(SpoolBatch *batch, uint64_t applied)
{
    spool_batch_put(batch, TABLE_REPLICA, KEY_OF_APPLIED, WIRE(uint64_t), &applied);
}

/* Of two changes to a record the later counts, so `applied` overrules one in the changes. */
static bool change(Tables *tables, GBytes *changes, uint64_t applied)
{
    g_autoptr(SpoolBatch) batch = spool_batch_new();
    spool_batch_add_bytes(batch, changes);
    put_applied(batch, applied);
    g_autoptr(GBytes) bytes = spool_batch_copy_bytes(batch);
    if (tables->failure ||
        !sweeper_commit(tables->spool->sweeper, bytes, STORE_LAZILY, &tables->failure)) {
        return false;
    }
    tables->applied = applied;
    return true;
}

static bool found_cluster(Tables *tables, uint32_t member, Ballot *ballot, GError **error)
{
    uint64_t cluster = 0;
    randombytes_buf(&cluster, sizeof cluster);
    *ballot = consensus_first_ballot(member, cluster | 1);
    tables->applied = FOUNDING_ENTRY;
    g_autoptr(SpoolBatch) batch = spool_batch_new();
    spool_batch_put(batch, TABLE_REPLICA, KEY_OF_BALLOT, WIRE(Ballot), ballot);
    put_applied(batch, tables->applied);
    return spool_commit(tables->spool, batch, error);
}

bool tables_open(Tables *tables, uint32_t member, bool founds, Ballot *ballot, GError **error)
{
    Spool *spool = tables->spool;
    bool is_used = false;
    if (!spool_get(spool, TABLE_REPLICA, KEY_OF_BALLOT, WIRE(Ballot), ballot, &(bool){false},
                   error) ||
        !spool_get(spool, TABLE_REPLICA, KEY_OF_APPLIED, WIRE(uint64_t), &tables->applied,
                   &(bool){false}, error) ||
        !spool_get(spool, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), &(Counters){0}, &is_used,
                   error)) {
        return false;
    }
    if (ballot->cluster != 0) {
        return ballot->member == member ||
               error_set(error, ROTA_ERROR_CONFLICT, "this spool is that of --replica %u",
                         ballot->member);
    }
    if (founds) {
        return found_cluster(tables, member, ballot, error);
    }
    *ballot = consensus_first_ballot(member, 0);
    return !is_used || error_set(error, ROTA_ERROR_CONFLICT,
                                 "this is a lone qmaster's spool; give --found if it is the one of "
                                 "the three to keep, and else empty its folder");
}

bool tables_read_entry(Tables *tables, uint64_t index, LogEntry *entry)
{
    return spool_get(tables->spool, TABLE_REPLICA, key_of_entry(index), WIRE(LogEntry), entry, NULL,
                     failure_of(tables));
}

bool tables_apply(Tables *tables, uint64_t index, GBytes *changes)
{
    if (index != tables->applied + 1) {
        return false;
    }
    g_auto(ChangeList) list = {0};
    g_autoptr(GBytes) bytes = changes_open(changes, &list, failure_of(tables));
    return bytes && change(tables, bytes, index);
}

void tables_catch_up(Tables *tables, uint64_t committed)
{
    for (bool goes_on = true; goes_on && tables->applied < committed;) {
        LogEntry entry = {0};
        goes_on = tables_read_entry(tables, tables->applied + 1, &entry);
        g_autoptr(GBytes) changes = g_bytes_new_take(entry.changes.val, entry.changes.len);
        goes_on = goes_on && tables_apply(tables, tables->applied + 1, changes);
    }
}

bool tables_clear(Tables *tables, Change *place)
{
    g_autoptr(SpoolBatch) batch = spool_batch_new();
    for (guint i = 0; i < CLEARED_AT_A_TIME && place->table < TABLE_COUNT; i++) {
        g_auto(Piece) piece = {.last = HIGHEST_KEY};
        if (place->table != TABLE_REPLICA &&
            !sweeper_read(tables->spool->sweeper, place->table, place->key, HIGHEST_KEY, &piece,
                          failure_of(tables))) {
            return false;
        }
        WIRE_EACH (record, &piece.records) {
            spool_batch_delete(batch, record->table, record->key);
        }
        place->key = piece.last;
        place->table += !key_advance(&place->key);
    }
    g_autoptr(GBytes) removals = spool_batch_copy_bytes(batch);
    return change(tables, removals, 0);
}

bool tables_fill(Tables *tables, GBytes *bundle, uint64_t *applied)
{
    if (g_bytes_get_size(bundle) == 0) {
        return change(tables, bundle, *applied);
    }
    g_auto(ChangeList) list = {0};
    g_autoptr(GBytes) bytes = changes_open(bundle, &list, failure_of(tables));
    const ChangeList mark = changes_between(list, TABLE_REPLICA, KEY_OF_APPLIED, KEY_OF_APPLIED);
    if (mark.len > 0) {
        change_decode(mark.val, WIRE(uint64_t), applied);
    }
    return bytes && change(tables, bytes, 0);
}
