#include "spool/changes.h"

#include <lz4.h>
#include <string.h>

int change_compare(const Change *one, const Change *other)
{
    if (one->table != other->table) {
        return one->table < other->table ? -1 : 1;
    }
    if (one->key.major != other->key.major) {
        return one->key.major < other->key.major ? -1 : 1;
    }
    return (one->key.minor > other->key.minor) - (one->key.minor < other->key.minor);
}

/* How many compare with the bound as less than `limit`. */
static guint count_before(ChangeList changes, Change bound, int limit)
{
    guint low = 0;
    for (guint high = changes.len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (change_compare(&changes.val[middle], &bound) < limit) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

ChangeList changes_between(ChangeList changes, Table table, SpoolKey first, SpoolKey last)
{
    guint start = count_before(changes, (Change){table, .key = first}, 0);
    guint end = count_before(changes, (Change){table, .key = last}, 1);
    return start < end ? (ChangeList){changes.val + start, end - start} : (ChangeList){0};
}

static ChangeList merge_two(ChangeList older, ChangeList newer)
{
    ChangeList merged = {g_new(Change, older.len + newer.len)};
    for (guint i = 0, k = 0; i < older.len || k < newer.len;) {
        int order = i == older.len   ? 1
                    : k == newer.len ? -1
                                     : change_compare(&older.val[i], &newer.val[k]);
        merged.val[merged.len++] = order < 0 ? older.val[i] : newer.val[k];
        i += order <= 0;
        k += order >= 0;
    }
    return merged;
}

ChangeList changes_merge(const ChangeList *lists, guint count)
{
    const ChangeList none = {0};
    if (count <= 2) {
        return merge_two(count > 0 ? lists[0] : none, count > 1 ? lists[1] : none);
    }
    g_auto(ChangeList) older = changes_merge(lists, count / 2);
    g_auto(ChangeList) newer = changes_merge(lists + count / 2, count - count / 2);
    return merge_two(older, newer);
}

typedef struct __attribute__((packed)) {
    uint32_t size;
    uint8_t table;
    uint64_t major;
    uint64_t minor;
} Head;
G_STATIC_ASSERT(sizeof(Head) == CHANGE_HEAD_BYTES);

void change_write_head(const Change *change, uint8_t *head)
{
    const Head stored = {GUINT32_TO_BE(change->size), change->table,
                         GUINT64_TO_BE(change->key.major), GUINT64_TO_BE(change->key.minor)};
    memcpy(head, &stored, sizeof stored);
}

void change_append(GByteArray *bytes, const Change *change)
{
    uint8_t head[CHANGE_HEAD_BYTES];
    change_write_head(change, head);
    g_byte_array_append(bytes, head, sizeof head);
    g_byte_array_append(bytes, change->value, change->size);
}

static int compare_changes(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return change_compare(one, other);
}

static void keep_last_in_order(ChangeList *changes)
{
    const guint count = changes->len;
    g_qsort_with_data(changes->val, (int)count, sizeof(Change), compare_changes, NULL); /* stable */
    changes->len = 0;
    for (guint i = 0; i < count; i++) {
        if (i + 1 == count || change_compare(&changes->val[i], &changes->val[i + 1]) != 0) {
            changes->val[changes->len++] = changes->val[i];
        }
    }
}

/* Returns where the change at `at` ends, or 0 if it is damaged. */
static size_t parse_change(const uint8_t *data, size_t size, size_t at, Change *change)
{
    Head head;
    if (size - at < sizeof head) {
        return 0;
    }
    memcpy(&head, data + at, sizeof head);
    at += sizeof head;
    *change = (Change){head.table,
                       GUINT32_FROM_BE(head.size),
                       {GUINT64_FROM_BE(head.major), GUINT64_FROM_BE(head.minor)},
                       data + at};
    return change->table < TABLE_COUNT && change->size <= size - at ? at + change->size : 0;
}

bool changes_parse(GBytes *bytes, ChangeList *changes)
{
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    guint count = 0;
    for (size_t at = 0; at < size; count++) {
        if ((at = parse_change(data, size, at, &(Change){0})) == 0) {
            return false;
        }
    }
    *changes = (ChangeList){g_new0(Change, count), count};
    bool is_in_order = true;
    for (size_t i = 0, at = 0; i < count; i++) {
        at = parse_change(data, size, at, &changes->val[i]);
        is_in_order &= i == 0 || change_compare(&changes->val[i - 1], &changes->val[i]) < 0;
    }
    if (!is_in_order) {
        keep_last_in_order(changes);
    }
    return true;
}

uint32_t format_of(const void *stored, size_t size)
{
    uint32_t format = 0;
    if (size >= sizeof format) {
        memcpy(&format, stored, sizeof format);
    }
    return GUINT32_FROM_BE(format);
}

typedef struct {
    uint32_t format;
    uint32_t size;
} PackHead;

GBytes *changes_pack(const void *bytes, size_t size)
{
    g_assert(size <= LZ4_MAX_INPUT_SIZE);
    const PackHead head = {GUINT32_TO_BE(WIRE_FORMAT), GUINT32_TO_BE(size)};
    const int room = LZ4_compressBound((int)size);
    char *packed = g_malloc(sizeof head + room);
    memcpy(packed, &head, sizeof head);
    int used = LZ4_compress_default(bytes, packed + sizeof head, (int)size, room);
    g_assert(used > 0);
    return g_bytes_new_take(packed, sizeof head + used);
}

GBytes *changes_unpack(GBytes *packed)
{
    enum { LZ4_BEST_RATIO = 255 };
    size_t packed_size = 0;
    const char *data = g_bytes_get_data(packed, &packed_size);
    PackHead head;
    if (packed_size < sizeof head || packed_size > INT_MAX) {
        return NULL;
    }
    memcpy(&head, data, sizeof head);
    const size_t size = GUINT32_FROM_BE(head.size);
    if (size > MIN(LZ4_MAX_INPUT_SIZE, packed_size * LZ4_BEST_RATIO)) {
        return NULL;
    }
    g_autofree char *bytes = g_malloc(size + 1);
    int made =
        LZ4_decompress_safe(data + sizeof head, bytes, (int)(packed_size - sizeof head), (int)size);
    return made == (int)size ? g_bytes_new_take(g_steal_pointer(&bytes), size) : NULL;
}

bool change_decode(const Change *record, WireType type, void *value)
{
    const uint32_t format = format_of(record->value, record->size);
    return format > 0 && format <= WIRE_FORMAT &&
           wire_decode_format(type, format, record->value + sizeof format,
                              record->size - sizeof format, value);
}

GBytes *changes_open(GBytes *packed, ChangeList *changes, GError **error)
{
    const uint32_t format = format_of(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    if (format > WIRE_FORMAT) {
        error_fill(error, ROTA_ERROR_INVALID, NULL,
                   "its records are in format %u, and this release reads up to %d; use the newer "
                   "release that wrote them",
                   format, WIRE_FORMAT);
        return NULL;
    }
    g_autoptr(GBytes) bytes = changes_unpack(packed);
    if (!bytes || !changes_parse(bytes, changes)) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "its records are damaged");
        return NULL;
    }
    return g_steal_pointer(&bytes);
}
