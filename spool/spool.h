/* spool.h - the qmaster's lasting state: tables of versioned records in Berkeley DB.
 *
 * Every function blocks on the disk. One thread may commit while others read. They see only what is
 * on disk, and hold up no commit.
 *
 * An operation of Berkeley DB costs far more than a record's bytes. So a commit is stored as one
 * value, and many commits at once are later swept into the tables, which are blocks of records.
 */
#pragma once

#include "common/error.h"
#include "spool/batch.h"

typedef struct Spool Spool;

/* Opens or makes the spool in an existing folder, and recovers it after a crash. Fails if another
 * process has it open. */
Spool *spool_open(const char *folder, GError **error);

/* Fails unless the folder has one that no process has open. */
bool spool_exists(const char *folder, GError **error);

void spool_close(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_close)

/* Returns once the changes are on disk. If it fails they may be there or not, and the spool takes
 * no more until it is opened again. */
bool spool_commit(Spool *spool, const SpoolBatch *batch, GError **error);

/* Fails if the disk is so full that what is left should go to the jobs that there are. */
bool spool_check_room(const Spool *spool, GError **error);

/* Fails if the disk is so full that an open spool would soon fail again. */
bool spool_check_reopening(const char *folder, GError **error);

/* Does now what a thread does in time: moves all commits into their tables. */
bool spool_sweep(Spool *spool, GError **error);

/* Fills `value`, which must hold nothing. Without `found`, a missing record is an error. */
bool spool_get(Spool *spool, Table table, SpoolKey key, WireType type, void *value, bool *found,
               GError **error);

/* Reads records of one table and keeps the last one's block, so keys that rise cost one scan, which
 * skips the blocks between them. It may not see what is committed after it is made. */
typedef struct SpoolCursor SpoolCursor;

SpoolCursor *spool_cursor_new(Spool *spool, Table table);
void spool_cursor_free(SpoolCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpoolCursor, spool_cursor_free)

/* As spool_get(), of a record that must be there. */
bool spool_cursor_get(SpoolCursor *cursor, SpoolKey key, WireType type, void *value,
                      GError **error);

typedef enum { SCAN_GO_ON, SCAN_STOP, SCAN_FAILED } ScanStep;

/* May take over what the value owns, if it leaves zeros in its place. */
typedef ScanStep (*ScanFunc)(SpoolKey key, void *value, void *data, GError **error);

/* Visits the records from a key on. */
bool spool_scan(Spool *spool, Table table, SpoolKey from, WireType type, ScanFunc visit, void *data,
                GError **error);
