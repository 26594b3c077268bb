/* batch.h - the spool's tables, and changes to them. */
#pragma once

#include "common/wire.h"
#include "spool/records.h"

/* records.x says what each holds. Their numbers are stored, so a new one goes last. */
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
    TABLE_HISTORY_BY_USER,
    TABLE_AUDIT,
    TABLE_REPLICA,
    TABLE_PASSES,
    TABLE_TIMETABLES,
    TABLE_CENSUS,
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
size_t spool_batch_size(const SpoolBatch *batch);

/* Adds the changes of another. */
void spool_batch_join(SpoolBatch *batch, const SpoolBatch *later);

/* As changes.h reads them. */
void spool_batch_add_bytes(SpoolBatch *batch, GBytes *changes);
GBytes *spool_batch_copy_bytes(const SpoolBatch *batch);
