/* value.h - the typed values of complexes, and how a request compares with an offer. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

typedef enum {
    VALUE_INT,
    VALUE_DOUBLE,
    VALUE_MEMORY,
    VALUE_TIME,
    VALUE_RSMAP, /* a count of things that have ids */
    VALUE_BOOL,
    VALUE_STRING,
    VALUE_CSTRING, /* in any letter case */
    VALUE_RESTRING,
    VALUE_HOST,
} ValueType;

/* The request stands on the left: with RELOP_LE a job may ask for at most what is offered. */
typedef enum { RELOP_EQ, RELOP_NE, RELOP_LT, RELOP_LE, RELOP_GT, RELOP_GE, RELOP_EXCL } Relop;

#define VALUE_INFINITY INT64_MAX
#define VALUE_DOUBLE_SCALE 1e6

/* A double counts in millionths, so that charging and releasing it leaves no remainder. */
typedef struct {
    int64_t number;
    const char *text; /* borrowed from whoever parsed it */
} Value;

static inline bool value_type_is_text(ValueType type)
{
    return type >= VALUE_STRING;
}

bool value_parse(ValueType type, const char *text, Value *value, GError **error);

/* The same for an offer, which for an rsmap may list the ids: 3(gpu0 4-5). */
bool value_parse_offer(ValueType type, const char *text, Value *value, GError **error);

/* Appends the ids of an rsmap's offer. With none listed they count from 0. */
void value_ids(Value offer, TextList *ids);

/* The caller frees the result. */
char *value_format(ValueType type, Value value);

/* A request for text is a pattern (common/pattern.h) under RELOP_EQ and RELOP_NE. */
bool value_satisfies(ValueType type, Relop relop, Value request, Value offer);

/* Stops at VALUE_INFINITY. Neither may be negative. */
static inline int64_t value_multiply(int64_t amount, int64_t count)
{
    int64_t product = 0;
    return __builtin_mul_overflow(amount, count, &product) ? VALUE_INFINITY : product;
}

/* Between VALUE_INFINITY and the protocol's UNLIMITED. */
static inline int64_t value_from_limit(int64_t limit)
{
    return limit == UNLIMITED ? VALUE_INFINITY : limit;
}

static inline int64_t value_to_limit(int64_t number)
{
    return number == VALUE_INFINITY ? UNLIMITED : number;
}
