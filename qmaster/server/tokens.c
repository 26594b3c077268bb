#include "qmaster/server/tokens.h"

#include <string.h>

/* Ten times a command's patience. */
static const int64_t lifetime_us = 10 * G_TIME_SPAN_MINUTE;

typedef struct {
    TokenRecord token;
    uint32_t job;
    int64_t added_us;
} Entry;

struct Tokens {
    GTree *entries; /* a tree, because the keys are the users' to choose */
    GQueue by_age;
};

static int compare_tokens(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(TokenRecord));
}

Tokens *tokens_new(void)
{
    Tokens *tokens = g_new0(Tokens, 1);
    tokens->entries = g_tree_new(compare_tokens);
    return tokens;
}

void tokens_free(Tokens *tokens)
{
    g_tree_unref(tokens->entries);
    g_queue_clear_full(&tokens->by_age, g_free);
    g_free(tokens);
}

uint32_t tokens_find(const Tokens *tokens, const TokenRecord *token)
{
    const Entry *entry = g_tree_lookup(tokens->entries, token);
    return entry ? entry->job : 0;
}

void tokens_restore(Tokens *tokens, const TokenRecord *token, uint32_t job)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){*token, job, g_get_monotonic_time()};
    g_tree_replace(tokens->entries, &entry->token, entry);
    g_queue_push_tail(&tokens->by_age, entry);
}

void tokens_add(Tokens *tokens, Journal *journal, const TokenRecord *token, uint32_t job)
{
    tokens_restore(tokens, token, job);
    spool_batch_put(journal_batch(journal), TABLE_TOKENS, (SpoolKey){job}, WIRE(TokenRecord),
                    token);
}

void tokens_expire(Tokens *tokens, Journal *journal)
{
    int64_t oldest_us = g_get_monotonic_time() - lifetime_us;
    for (Entry *entry = NULL;
         (entry = g_queue_peek_head(&tokens->by_age)) && entry->added_us < oldest_us;) {
        spool_batch_delete(journal_batch(journal), TABLE_TOKENS, (SpoolKey){entry->job});
        g_tree_remove(tokens->entries, &entry->token);
        g_free(g_queue_pop_head(&tokens->by_age));
    }
}
