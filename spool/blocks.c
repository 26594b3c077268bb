#include "spool/blocks.h"

#include <string.h>

enum {
    BLOCK_BYTES = 8192, /* before it is packed; a larger record has a block to itself */
    MOST_CHANGES = 1024 /* at a time, so that a reader of the table never waits long */
};

void block_clear(Block *block)
{
    g_clear_pointer(&block->bytes, g_bytes_unref);
    changes_clear(&block->records);
}

bool block_read(Store *store, Tree tree, SpoolKey key, Block *block, GError **error)
{
    g_autoptr(GBytes) stored = NULL;
    if (!store_find(store, tree, &key, &stored, error)) {
        return false;
    }
    block->last = stored ? key : HIGHEST_KEY;
    if (!stored) {
        return true;
    }
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(stored, &size);
    const uint32_t format = format_of(data, size);
    if (!store_check_format(store, tree, key, format, error)) {
        return false;
    }
    if (format < FIRST_PACKED_FORMAT && tree != TREE_COMMITS) {
        *WIRE_PUSH(&block->records) = (Change){tree, size, key, data};
        block->bytes = g_steal_pointer(&stored);
        return true;
    }
    block->bytes = changes_unpack(stored);
    return (block->bytes && changes_parse(block->bytes, &block->records)) ||
           store_complain(store, tree, key, "damaged", error);
}

static size_t stored_size(const Change *record)
{
    return record->size > 0 ? CHANGE_HEAD_BYTES + record->size : 0;
}

static GBytes *pack(ChangeList records, size_t size)
{
    g_autofree uint8_t *bytes = g_malloc(size + 1);
    uint8_t *at = bytes;
    WIRE_EACH (record, &records) {
        if (record->size > 0) {
            change_write_head(record, at);
            at = mempcpy(at + CHANGE_HEAD_BYTES, record->value, record->size);
        }
    }
    return changes_pack(bytes, size);
}

/* Blocks that are cut get about one size, so that each has room to grow. */
static void cut_and_pack(ChangeList records, ChangeList *writes, GPtrArray *packed)
{
    size_t left = 0;
    WIRE_EACH (record, &records) {
        left += stored_size(record);
    }
    while (left > 0) {
        const size_t wanted = left / ((left + BLOCK_BYTES - 1) / BLOCK_BYTES);
        SpoolKey last = {0};
        size_t size = 0;
        guint count = 0;
        for (; size < wanted && (size == 0 || records.val[count].size < BLOCK_BYTES); count++) {
            size += stored_size(&records.val[count]);
            last = records.val[count].size > 0 ? records.val[count].key : last;
        }
        GBytes *bytes = pack((ChangeList){records.val, count}, size);
        g_ptr_array_add(packed, bytes);
        *WIRE_PUSH(writes) = (Change){
            .size = g_bytes_get_size(bytes), .key = last, .value = g_bytes_get_data(bytes, NULL)};
        records = (ChangeList){records.val + count, records.len - count};
        left -= size;
    }
}

bool block_change(Store *store, ChangeList *changes, GError **error)
{
    const Change *first = changes->val;
    g_auto(Block) block = {0};
    if (!block_read(store, first->table, first->key, &block, error)) {
        return false;
    }
    const ChangeList own =
        changes_between((ChangeList){changes->val, MIN(changes->len, MOST_CHANGES)}, first->table,
                        first->key, block.last);
    *changes = (ChangeList){changes->val + own.len, changes->len - own.len};

    g_auto(ChangeList) records = changes_merge((ChangeList[]){block.records, own}, 2);
    g_auto(ChangeList) writes = {0};
    g_autoptr(GPtrArray) packed = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    cut_and_pack(records, &writes, packed);
    const Change removal = {.key = block.last};
    if (block.bytes &&
        (writes.len == 0 || change_compare(&writes.val[writes.len - 1], &removal) != 0)) {
        *WIRE_PUSH(&writes) = removal;
    }
    return store_write(store, first->table, writes, STORE_LAZILY, error);
}

bool block_mark_format(Store *store, GError **error)
{
    g_auto(Block) block = {0};
    if (!block_read(store, TABLE_COUNTERS, (SpoolKey){0}, &block, error)) {
        return false;
    }
    const ChangeList counters =
        changes_between(block.records, TABLE_COUNTERS, (SpoolKey){0}, (SpoolKey){0});
    g_autoptr(GBytes) bytes = pack(counters, counters.len > 0 ? stored_size(counters.val) : 0);
    Change write = {.size = g_bytes_get_size(bytes), .value = g_bytes_get_data(bytes, NULL)};
    return store_write(store, TABLE_COUNTERS, (ChangeList){&write, 1}, STORE_ON_DISK, error);
}
