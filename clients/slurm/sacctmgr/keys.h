/* keys.h - sacctmgr's keywords: each is a column, and most can be set. */
#pragma once

#include "clients/slurm/sacctmgr/ask.h"

typedef enum {
    KEY_FIXED, /* Rota has no such thing: `attribute` is what it shows, if anything */
    KEY_ROW,   /* what the row is of; `attribute` names the part */
    KEY_TEXT,
    KEY_NAME,
    KEY_DECIMAL,
    KEY_NUMBER, /* these four are whole numbers */
    KEY_COUNT,
    KEY_SHARES,
    KEY_SECONDS,
    KEY_TIME,
    KEY_RESOURCE, /* one complex of a list of limits */
    KEY_MINUTES,  /* the same, written cpu=N */
    KEY_TRES,     /* all of it but the jobs and the minutes */
    KEY_FLAGS,
    KEY_QOS_LIST,
    KEY_VICTIMS,
    KEY_FATE,
    KEY_ADMIN,
    KEY_USAGE, /* no attribute: it can only be cleared */
} KeyKind;

/* The element that holds the attribute. */
typedef enum {
    IN_PROJECT = 1,
    IN_ASSOCIATION = 2,
    IN_USER = 4,
    IN_CLASS = 8,
    IN_BOTH = IN_ASSOCIATION | IN_CLASS,
    IN_ANY = 15
} Holder;

struct Key {
    const char *names; /* between spaces; any may be cut short, and the first row that fits wins */
    Holder holders;
    KeyKind kind;
    const char *attribute;
    const char *complex;
    const char *title;
    int width;
};

/* Returns NULL if there is none. */
const Key *key_find(const char *word, Holder holders);

/* Changes the attributes. Lists of QOS and a KEY_ADMIN are left to the caller. */
bool key_store(const Key *key, const KeyValue *setting, AttributeList *attributes, GError **error);

/* Returns NULL if it is not set. The caller frees the text. */
char *key_format(const Key *key, const AttributeList *attributes, const Config *config);

void keys_print_help(void);

/* ---- limits.c: the same two, for an attribute such as "slots=8 jobs=2" ---- */

static inline bool key_is_limit(const Key *key)
{
    return key->kind >= KEY_RESOURCE && key->kind <= KEY_TRES;
}

bool limit_store(const Key *key, const char *value, AttributeList *attributes, GError **error);
char *limit_format(const Key *key, const char *list, const Config *config);

/* "cpu", "mem", "node", "gres/gpu" or "license/matlab". The caller frees it. */
char *tres_name(const char *complex, const Config *config);
