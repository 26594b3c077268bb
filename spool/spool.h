/* spool.h - the qmaster's lasting state: tables of versioned records in Berkeley DB.
 *
 * Every function blocks on the disk. A spool may move between threads, but has one at a time.
 */
#pragma once

#include "common/error.h"
#include "common/wire.h"
#include "spool/records.h"

/* records.x says what each holds. */
typedef enum {
    TABLE_COUNTERS,
    TABLE_CONFIG,
    TABLE_HOSTS,
    TABLE_PARTS,
    TABLE_JOBS,
    TABLE_RUNS,
    TABLE_TOKENS,
    TABLE_HISTORY,
    TABLE_HISTORY_INDEX,
    TABLE_FATES,
    TABLE_RESERVATIONS,
    TABLE_USAGE,
    TABLE_COUNT,
} Table;

/* Records are kept in the order of their keys. */
typedef struct {
    uint64_t major;
    uint64_t minor;
} SpoolKey;

/* Changes that are committed together or not at all. Making one touches no spool. */
typedef struct SpoolBatch SpoolBatch;

SpoolBatch *spool_batch_new(void);
void spool_batch_free(SpoolBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpoolBatch, spool_batch_free)

/* The value must be within its bounds. */
void spool_batch_put(SpoolBatch *batch, Table table, SpoolKey key, WireType type,
                     const void *value);
void spool_batch_delete(SpoolBatch *batch, Table table, SpoolKey key);
bool spool_batch_is_empty(const SpoolBatch *batch);

typedef struct Spool Spool;

/* Opens or makes the spool in an existing folder, and recovers it after a crash. Fails if another
 * process has it open. */
Spool *spool_open(const char *folder, GError **error);
void spool_close(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_close)

/* Returns once the changes are on disk. */
bool spool_commit(Spool *spool, const SpoolBatch *batch, GError **error);

/* Keeps recovery short and the log small. Does nothing until the log has grown. */
bool spool_checkpoint(Spool *spool, GError **error);

/* Fills `value`, which must hold nothing. Without `found`, a missing record is an error. */
bool spool_get(Spool *spool, Table table, SpoolKey key, WireType type, void *value, bool *found,
               GError **error);

typedef enum { SCAN_GO_ON, SCAN_STOP, SCAN_FAILED } ScanStep;

/* May take over what the value owns, if it leaves zeros in its place. */
typedef ScanStep (*ScanFunc)(SpoolKey key, void *value, void *data, GError **error);

/* Visits the records from a key on. */
bool spool_scan(Spool *spool, Table table, SpoolKey from, WireType type, ScanFunc visit, void *data,
                GError **error);
