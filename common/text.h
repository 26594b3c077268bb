/* text.h - strings and lists of them. NULL counts as "" throughout. */
#pragma once

#include "common/wire.h"

static inline bool text_is_set(const char *text)
{
    return text && text[0] != '\0';
}

static inline const char *text_or(const char *text, const char *fallback)
{
    return text_is_set(text) ? text : fallback;
}

/* Replaces an owned string with a copy of `text`. */
void text_set(char **field, const char *text);

/* Returns valid UTF-8 on one line, safe for a terminal or a log: control characters and stray
 * bytes become \xNN. The caller frees it. */
char *text_printable(const char *text);

/* Orders runs of digits by their value: node2 comes before node10. */
int text_compare_naturally(const char *one, const char *other);

/* Appends a copy. */
void text_list_add(TextList *list, const char *text);

/* Appends each non-empty piece of `text` between any of the separators. */
void text_list_add_split(TextList *list, const char *text, const char *separators);

bool text_list_contains(const TextList *list, const char *text);

/* The caller frees the result. */
char *text_list_join(const TextList *list, const char *separator);
