/* tokens.h - the jobs that recent submits made, so that a repeated submit makes no second one. */
#pragma once

#include "qmaster/journal.h"

typedef struct Tokens Tokens;

Tokens *tokens_new(void);
void tokens_free(Tokens *tokens);

/* Returns 0 if the token is new. */
uint32_t tokens_find(const Tokens *tokens, const TokenRecord *token);

/* The first is for a token from the spool, and the second also saves it. */
void tokens_restore(Tokens *tokens, const TokenRecord *token, uint32_t job);
void tokens_add(Tokens *tokens, Journal *journal, const TokenRecord *token, uint32_t job);

/* Forgets those that no command can still be trying to send. */
void tokens_expire(Tokens *tokens, Journal *journal);
