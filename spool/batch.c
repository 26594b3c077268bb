#include "spool/batch.h"

#include "spool/changes.h"

#include <string.h>

struct SpoolBatch {
    GByteArray *bytes;
};

SpoolBatch *spool_batch_new(void)
{
    SpoolBatch *batch = g_new(SpoolBatch, 1);
    batch->bytes = g_byte_array_new();
    return batch;
}

void spool_batch_free(SpoolBatch *batch)
{
    if (batch) {
        g_byte_array_unref(batch->bytes);
        g_free(batch);
    }
}

void spool_batch_put(SpoolBatch *batch, Table table, SpoolKey key, WireType type, const void *value)
{
    const uint32_t format = GUINT32_TO_BE(WIRE_FORMAT);
    const guint start = batch->bytes->len + CHANGE_HEAD_BYTES;
    g_byte_array_set_size(batch->bytes, start + sizeof format);
    memcpy(batch->bytes->data + start, &format, sizeof format);
    bool encoded = wire_append(batch->bytes, type, value);
    g_assert(encoded);
    change_write_head(&(Change){table, batch->bytes->len - start, key},
                      batch->bytes->data + start - CHANGE_HEAD_BYTES);
}

void spool_batch_delete(SpoolBatch *batch, Table table, SpoolKey key)
{
    change_append(batch->bytes, &(Change){table, 0, key});
}

bool spool_batch_is_empty(const SpoolBatch *batch)
{
    return batch->bytes->len == 0;
}

size_t spool_batch_size(const SpoolBatch *batch)
{
    return batch->bytes->len;
}

void spool_batch_join(SpoolBatch *batch, const SpoolBatch *later)
{
    g_byte_array_append(batch->bytes, later->bytes->data, later->bytes->len);
}

void spool_batch_add_bytes(SpoolBatch *batch, GBytes *changes)
{
    if (g_bytes_get_size(changes) > 0) {
        g_byte_array_append(batch->bytes, g_bytes_get_data(changes, NULL),
                            g_bytes_get_size(changes));
    }
}

GBytes *spool_batch_copy_bytes(const SpoolBatch *batch)
{
    return g_bytes_new(batch->bytes->data, batch->bytes->len);
}
