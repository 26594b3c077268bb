/* tokens.h - the jobs that recent submits made, so that a repeated submit makes no second one.
 *
 * It holds the submits of the last two minutes, and of the last ten up to 65,536 in all. Times are
 * those of the monotonic clock.
 */
#pragma once

#include "spool/batch.h"

typedef struct Tokens Tokens;

Tokens *tokens_new(void);
void tokens_free(Tokens *tokens);

/* Returns 0 if the token is new. */
uint32_t tokens_find(const Tokens *tokens, const TokenRecord *token);

/* The first is for a record from the spool, and the second for a new job. */
void tokens_restore(Tokens *tokens, const TokenRecord *record, uint32_t job, int64_t now_us);
void tokens_add(Tokens *tokens, const TokenRecord *token, uint32_t job, int64_t now_us);

/* Puts the added ones in the batch that has their jobs, as one record. */
void tokens_save(Tokens *tokens, SpoolBatch *batch, int64_t now_us);

/* Forgets those that no command can still be trying to send. Call it every few seconds. */
void tokens_expire(Tokens *tokens, SpoolBatch *batch, int64_t now_us);
