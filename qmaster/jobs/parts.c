#include "qmaster/jobs/parts.h"

#include <sodium.h>
#include <string.h>

static const WireType types[] = {
    [PART_SPEC] = WIRE_INIT(JobSpec),
    [PART_SUBMITTER] = WIRE_INIT(Submitter),
    [PART_SCRIPT] = WIRE_INIT(Script),
    [PART_ENVIRONMENT] = WIRE_INIT(Environment),
};

struct Parts {
    GHashTable *by_digest;
};

static guint hash_digest(const void *digest)
{
    guint hash = 0;
    memcpy(&hash, digest, sizeof hash);
    return hash;
}

static gboolean digests_equal(const void *one, const void *other)
{
    return memcmp(one, other, PART_DIGEST_SIZE) == 0;
}

static Part *part_new(PartKind kind, uint64_t serial)
{
    Part *part = g_malloc0(sizeof *part + types[kind].size);
    part->value = part + 1;
    part->kind = kind;
    part->serial = serial;
    return part;
}

static void part_free(void *data)
{
    Part *part = data;
    wire_clear(types[part->kind], part->value);
    g_free(part);
}

Parts *parts_new(void)
{
    if (sodium_init() < 0) {
        g_error("libsodium can't start");
    }
    Parts *parts = g_new(Parts, 1);
    parts->by_digest = g_hash_table_new_full(hash_digest, digests_equal, part_free, NULL);
    return parts;
}

void parts_free(Parts *parts)
{
    g_hash_table_unref(parts->by_digest);
    g_free(parts);
}

static void make_digest(PartKind kind, const void *value, uint8_t *digest)
{
    g_autoptr(GByteArray) encoded = g_byte_array_new();
    wire_append(encoded, WIRE(uint32_t), &(uint32_t){kind});
    wire_append(encoded, types[kind], value);
    crypto_generichash(digest, PART_DIGEST_SIZE, encoded->data, encoded->len, NULL, 0);
}

Part *parts_add(Parts *parts, Journal *journal, PartKind kind, const void *value)
{
    uint8_t digest[PART_DIGEST_SIZE];
    make_digest(kind, value, digest);
    Part *part = g_hash_table_lookup(parts->by_digest, digest);
    if (!part) {
        part = part_new(kind, ++journal_counters(journal)->last_serial);
        memcpy(part->digest, digest, sizeof digest);
        wire_copy(types[kind], value, part->value);
        g_hash_table_add(parts->by_digest, part);
        spool_batch_put(journal_batch(journal), TABLE_PARTS, (SpoolKey){part->serial}, types[kind],
                        value);
    }
    return part_ref(part);
}

Part *parts_load(Parts *parts, SpoolCursor *stored, GHashTable *loaded, PartKind kind,
                 uint64_t serial, GError **error)
{
    Part *part = g_hash_table_lookup(loaded, &serial);
    if (part && part->kind == kind) {
        return part_ref(part);
    }
    part = part_new(kind, serial);
    if (!spool_cursor_get(stored, (SpoolKey){serial}, types[kind], part->value, error)) {
        part_free(part);
        return NULL;
    }
    make_digest(kind, part->value, part->digest);
    Part *twin = g_hash_table_lookup(parts->by_digest, part->digest);
    if (twin) {
        part_free(part);
        return part_ref(twin);
    }
    g_hash_table_add(parts->by_digest, part);
    g_hash_table_insert(loaded, &part->serial, part);
    return part_ref(part);
}

void parts_unref(Parts *parts, Journal *journal, Part *part)
{
    if (--part->references == 0) {
        if (part->kind != PART_SPEC) {
            spool_batch_delete(journal_batch(journal), TABLE_PARTS, (SpoolKey){part->serial});
        }
        g_hash_table_remove(parts->by_digest, part);
    }
}
