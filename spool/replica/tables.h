/* tables.h - a member's spool, as the log changes it.
 *
 * Changes are made lazily: the log has them on disk, and loses them only in a later commit.
 */
#pragma once

#include "spool/changes.h"
#include "spool/replica/records.h"

typedef struct {
    Spool *spool;
    uint64_t applied; /* as at KEY_OF_APPLIED */
    GError *failure; /* the first. After it, all that changes them does nothing and returns false */
} Tables;

/* Reads the ballot, or makes the first. */
bool tables_open(Tables *tables, uint32_t member, bool founds, Ballot *ballot, GError **error);

bool tables_save(Tables *tables, const SpoolBatch *batch);
bool tables_read_entry(Tables *tables, uint64_t index, LogEntry *entry);

/* Does nothing unless the entry is the next. */
bool tables_apply(Tables *tables, uint64_t index, GBytes *changes);

/* Applies the stored entries up to one. */
void tables_catch_up(Tables *tables, uint64_t committed);

/* Deletes some more of all but the member's own records, from the place that starts zeroed, and
 * moves it. It is done once the table is TABLE_COUNT. */
bool tables_clear(Tables *tables, Change *place);

/* Takes in a dump's next bundle. `applied` keeps what those say, until the empty one makes it
 * count. */
bool tables_fill(Tables *tables, GBytes *bundle, uint64_t *applied);
