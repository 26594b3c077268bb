/* procedure.h - the types of each sealed procedure, and the bodies of its calls and replies. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

enum { PATIENCE_FOREVER = -1 };

typedef struct {
    const char *name;
    WireType arguments; /* zeroed where there are none */
    WireType result;
    bool repeatable; /* sending it twice does no harm */
    int patience_s;  /* how long a command keeps trying */
    bool has_long_result;
} Procedure;

/* Returns NULL unless the number is that of a sealed procedure. */
const Procedure *procedure_find(uint32_t number);

/* `format` is the one that the greeting settled. Returns NULL if a field is over its bound. */
GBytes *procedure_call_body(uint32_t number, uint32_t format, const void *arguments);

/* A result that is too large to send becomes a refusal that says so. */
GBytes *procedure_result_body(uint32_t number, uint32_t format, const void *result);
GBytes *procedure_refusal_body(const GError *error); /* it is the same in every format */

bool procedure_is_refusal(const uint8_t *body, size_t size);

/* Fills `result`, which must hold nothing, or fails with the peer's refusal. */
bool procedure_read_reply(uint32_t number, uint32_t format, const uint8_t *body, size_t size,
                          void *result, GError **error);
