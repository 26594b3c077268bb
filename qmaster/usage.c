#include "qmaster/usage.h"

void usage_restore(Qmaster *qmaster, const UsageRecord *stored)
{
    UsageRecord *record =
        past_record(qmaster->past, stored->user, stored->project, stored->class_name);
    wire_clear(WIRE(UsageRecord), record);
    wire_copy(WIRE(UsageRecord), stored, record);
}

void usage_save(Qmaster *qmaster)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, qmaster->past->unsaved);
    for (UsageRecord *record = NULL; g_hash_table_iter_next(&iterator, (void **)&record, NULL);) {
        record->serial =
            record->serial ? record->serial : ++journal_counters(qmaster->journal)->last_serial;
        spool_batch_put(journal_batch(qmaster->journal), TABLE_USAGE, (SpoolKey){record->serial},
                        WIRE(UsageRecord), record);
        g_hash_table_iter_remove(&iterator);
    }
}
