/* A qmaster that takes a repeated submit for a new one. */
#include "qmaster/server/tokens.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(tokens_find) __wrap_tokens_find;

uint32_t __wrap_tokens_find(G_GNUC_UNUSED const Tokens *tokens,
                            G_GNUC_UNUSED const TokenRecord *token)
{
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
