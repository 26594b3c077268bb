#include "qmaster/server/passes.h"

#include <sodium.h>
#include <string.h>

static int compare_ids(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return (GPOINTER_TO_UINT(one) > GPOINTER_TO_UINT(other)) -
           (GPOINTER_TO_UINT(one) < GPOINTER_TO_UINT(other));
}

static void record_free(void *record)
{
    wire_clear(WIRE(PassRecord), record);
    g_free(record);
}

Passes *passes_new(void)
{
    const Passes passes = {
        g_tree_new_full(compare_ids, NULL, NULL, record_free),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL)};
    return g_memdup2(&passes, sizeof passes);
}

void passes_free(Passes *passes)
{
    g_hash_table_unref(passes->by_digest);
    g_tree_unref(passes->by_id);
    g_free(passes);
}

static void digest_of(const char *secret, Secret digest)
{
    crypto_generichash((uint8_t *)digest, SECRET_SIZE, (const uint8_t *)secret, SECRET_SIZE, NULL,
                       0);
}

void passes_restore(Passes *passes, PassRecord *record)
{
    void *id = GUINT_TO_POINTER(record->pass.id);
    g_hash_table_insert(passes->by_digest, g_bytes_new(record->digest, SECRET_SIZE), id);
    g_tree_insert(passes->by_id, id, g_memdup2(record, sizeof *record));
    *record = (PassRecord){0};
}

const PassRecord *passes_add(Passes *passes, SpoolBatch *batch, const PassRecord *model,
                             const char *secret)
{
    PassRecord record = {0};
    wire_copy(WIRE(PassRecord), model, &record);
    digest_of(secret, record.digest);
    spool_batch_put(batch, TABLE_PASSES, (SpoolKey){record.pass.id}, WIRE(PassRecord), &record);
    passes_restore(passes, &record);
    return passes_find(passes, model->pass.id);
}

void passes_remove(Passes *passes, SpoolBatch *batch, uint32_t id)
{
    g_autoptr(GBytes) digest = g_bytes_new(passes_find(passes, id)->digest, SECRET_SIZE);
    g_hash_table_remove(passes->by_digest, digest);
    g_tree_remove(passes->by_id, GUINT_TO_POINTER(id));
    spool_batch_delete(batch, TABLE_PASSES, (SpoolKey){id});
}

void passes_expire(Passes *passes, SpoolBatch *batch, int64_t now_ms)
{
    g_auto(IdList) expired = {0};
    EACH_PASS (record, passes) {
        if (record->pass.expires_ms <= now_ms) {
            *WIRE_PUSH(&expired) = record->pass.id;
        }
    }
    WIRE_EACH (id, &expired) {
        passes_remove(passes, batch, *id);
    }
}

const PassRecord *passes_find(const Passes *passes, uint32_t id)
{
    return g_tree_lookup(passes->by_id, GUINT_TO_POINTER(id));
}

const PassRecord *passes_find_secret(const Passes *passes, const char *secret)
{
    Secret digest;
    digest_of(secret, digest);
    g_autoptr(GBytes) key = g_bytes_new(digest, SECRET_SIZE);
    void *id = g_hash_table_lookup(passes->by_digest, key);
    return id ? g_tree_lookup(passes->by_id, id) : NULL;
}

bool passes_check(const PassRecord *record, int64_t now_ms, GError **error)
{
    return (record && now_ms < record->pass.expires_ms) ||
           error_set(error, ROTA_ERROR_BAD_PASS,
                     "the token is unknown, revoked or expired; get another with \"rota token\"");
}

const PassRecord *passes_after(const Passes *passes, uint32_t id)
{
    GTreeNode *node = g_tree_upper_bound(passes->by_id, GUINT_TO_POINTER(id));
    return node ? g_tree_node_value(node) : NULL;
}
