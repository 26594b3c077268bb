/* words.h - the words of a directive. Quotes protect, # starts a comment, nothing is expanded. */
#pragma once

#include "common/error.h"

/* The caller frees the result. */
GStrv words_split(const char *line, GError **error);

/* Where the line's comment starts, or its end. */
const char *words_comment(const char *line);

/* Appends text so that it reads back as one word. */
void words_append(GString *line, const char *word);

/* True if the text starts with a dash that is not ASCII's, as a word processor makes them. */
bool words_pasted_dash(const char *text);
