/* attribute_rules.h - a table that says which attributes an element has, and fills its struct. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

typedef enum {
    ATTRIBUTE_NAME,    /* const char *: letters, digits and _ . + - */
    ATTRIBUTE_TEXT,    /* const char * */
    ATTRIBUTE_PATH,    /* const char *: absolute */
    ATTRIBUTE_LIST,    /* const char *: words, each after one space */
    ATTRIBUTE_BOOL,    /* bool */
    ATTRIBUTE_CHOICE,  /* an enum: the index of one of `choices` */
    ATTRIBUTE_CHOICES, /* an enum of bits: any of `choices` */
    ATTRIBUTE_INTEGER, /* int64_t */
    ATTRIBUTE_DECIMAL, /* double: not negative */
    ATTRIBUTE_COUNT,   /* int64_t: not negative, or UNLIMITED */
    ATTRIBUTE_TIME,    /* int64_t: seconds above 0, or UNLIMITED */
    ATTRIBUTE_MEMORY,  /* int64_t: bytes, or UNLIMITED */
} AttributeType;

/* A table ends with a zeroed row. */
typedef struct {
    const char *name;
    AttributeType type;
    size_t offset;        /* of its field */
    const char *fallback; /* in normal form. NULL if it is required; "" leaves the field as it is */
    const char *const *choices;
} AttributeRule;

/* Checks the attributes and rewrites them in normal form and in the table's order. Those that were
 * not given are added from `fallbacks`, which may be NULL, or else from the table. Values must
 * have no space around them. */
bool attribute_rules_complete(const AttributeRule *rules, const AttributeList *fallbacks,
                              AttributeList *attributes, GError **error);

/* Removes from complete attributes those that would be added again. */
void attribute_rules_shorten(const AttributeRule *rules, const AttributeList *fallbacks,
                             AttributeList *attributes);

/* Fills a struct from complete attributes. Its strings are theirs. */
void attribute_rules_read(const AttributeRule *rules, const AttributeList *attributes,
                          void *target);

/* True for what ATTRIBUTE_NAME accepts. */
bool attribute_is_name(const char *text);

/* True if the value of an ATTRIBUTE_LIST, which may be NULL, has the word. */
bool attribute_list_has(const char *list, const char *word);
