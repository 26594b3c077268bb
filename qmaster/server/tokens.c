#include "qmaster/server/tokens.h"

#include <sodium.h>
#include <string.h>

/* A command repeats a submit for a minute. A token is kept ten times as long, or twice as long if
 * there are many. */
enum { LIFETIME_S = 600, CROWDED_LIFETIME_S = 120, CROWD = 65536 };

/* How many are forgotten at a time while submits come in. */
enum { EXPIRED_PER_ADD = 2, EXPIRED_PER_CALL = 16384 };

enum { BLOCK_ENTRIES = 8192 };

typedef struct {
    guint hash; /* with a secret, because the tokens are the users' to choose */
    JobToken stored;
    uint32_t added_s : 31;
    uint32_t is_key : 1; /* of a record in the spool */
} Entry;

/* So large that its memory goes back to the system when it is freed. */
typedef struct {
    guint first;
    guint end;
    Entry entries[BLOCK_ENTRIES];
} Block;

struct Tokens {
    uint8_t secret[crypto_shorthash_KEYBYTES];
    GHashTable *entries;
    GQueue blocks; /* by age */
    LIST_OF(JobToken) unsaved;
    bool is_busy; /* one was added since the last tokens_expire() */
};

static guint hash_entry(const void *entry)
{
    return ((const Entry *)entry)->hash;
}

static gboolean entries_equal(const void *one, const void *other)
{
    return memcmp(&((const Entry *)one)->stored, &((const Entry *)other)->stored,
                  offsetof(JobToken, job)) == 0;
}

Tokens *tokens_new(void)
{
    Tokens *tokens = g_new0(Tokens, 1);
    crypto_shorthash_keygen(tokens->secret);
    tokens->entries = g_hash_table_new(hash_entry, entries_equal);
    return tokens;
}

void tokens_free(Tokens *tokens)
{
    g_hash_table_unref(tokens->entries);
    g_queue_clear_full(&tokens->blocks, g_free);
    g_free(tokens->unsaved.val);
    g_free(tokens);
}

static JobToken token_of_job(const TokenRecord *token, uint32_t job)
{
    JobToken stored = {.uid = token->uid, .job = job};
    memcpy(stored.token, token->token, sizeof stored.token);
    return stored;
}

static Entry make_entry(const Tokens *tokens, JobToken stored)
{
    uint8_t hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, (const uint8_t *)&stored, offsetof(JobToken, job), tokens->secret);
    Entry entry = {.stored = stored};
    memcpy(&entry.hash, hash, sizeof entry.hash);
    return entry;
}

uint32_t tokens_find(const Tokens *tokens, const TokenRecord *token)
{
    const Entry wanted = make_entry(tokens, token_of_job(token, 0));
    const Entry *entry = g_hash_table_lookup(tokens->entries, &wanted);
    return entry ? entry->stored.job : 0;
}

static void remember(Tokens *tokens, JobToken stored, bool is_key, int64_t now_us)
{
    Block *block = g_queue_peek_tail(&tokens->blocks);
    if (!block || block->end == BLOCK_ENTRIES) {
        block = g_new(Block, 1);
        block->first = block->end = 0;
        g_queue_push_tail(&tokens->blocks, block);
    }
    Entry *entry = &block->entries[block->end++];
    *entry = make_entry(tokens, stored);
    entry->added_s = now_us / G_USEC_PER_SEC;
    entry->is_key = is_key;
    g_hash_table_add(tokens->entries, entry);
}

void tokens_restore(Tokens *tokens, const TokenRecord *record, uint32_t job, int64_t now_us)
{
    remember(tokens, token_of_job(record, job), true, now_us);
    WIRE_EACH (later, &record->later) {
        remember(tokens, *later, false, now_us);
    }
}

/* A record goes with its first token, as all of them came in one commit. */
static void forget_old(Tokens *tokens, SpoolBatch *batch, guint most, int64_t now_us)
{
    for (Block *block = NULL; most > 0 && (block = g_queue_peek_head(&tokens->blocks)); most--) {
        const Entry *entry = &block->entries[block->first];
        bool is_crowded = g_hash_table_size(tokens->entries) > CROWD;
        if (now_us / G_USEC_PER_SEC - entry->added_s <=
            (is_crowded ? CROWDED_LIFETIME_S : LIFETIME_S)) {
            return;
        }
        if (entry->is_key) {
            spool_batch_delete(batch, TABLE_TOKENS, (SpoolKey){entry->stored.job});
        }
        g_hash_table_remove(tokens->entries, entry);
        if (++block->first == block->end) {
            g_free(g_queue_pop_head(&tokens->blocks));
        }
    }
}

void tokens_add(Tokens *tokens, const TokenRecord *token, uint32_t job, int64_t now_us)
{
    remember(tokens, token_of_job(token, job), tokens->unsaved.len == 0, now_us);
    *WIRE_PUSH(&tokens->unsaved) = token_of_job(token, job);
    tokens->is_busy = true;
}

void tokens_save(Tokens *tokens, SpoolBatch *batch, int64_t now_us)
{
    g_autofree JobToken *first = g_steal_pointer(&tokens->unsaved.val);
    const guint count = tokens->unsaved.len;
    tokens->unsaved.len = 0;
    if (count > 0) {
        TokenRecord record = {.uid = first->uid, .later = {count - 1, first + 1}};
        memcpy(record.token, first->token, sizeof record.token);
        spool_batch_put(batch, TABLE_TOKENS, (SpoolKey){first->job}, WIRE(TokenRecord), &record);
        forget_old(tokens, batch, EXPIRED_PER_ADD * count, now_us);
    }
}

void tokens_expire(Tokens *tokens, SpoolBatch *batch, int64_t now_us)
{
    /* One that waits for the commit before it has not been answered, however old it is. */
    if (tokens->unsaved.len == 0) {
        forget_old(tokens, batch, tokens->is_busy ? EXPIRED_PER_CALL : G_MAXUINT, now_us);
    }
    tokens->is_busy = false;
}
