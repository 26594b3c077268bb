#include "clients/dialect/words.h"

#include <string.h>

#define BLANKS " \t"

const char *words_comment(const char *line)
{
    for (;;) {
        line += strcspn(line, "#'\"");
        if (*line == '#' || *line == '\0') {
            return line;
        }
        line = strchrnul(line + 1, *line);
        line += *line != '\0';
    }
}

GStrv words_split(const char *line, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    const char *end = words_comment(line);
    for (const char *at = line; (at += strspn(at, BLANKS)) < end;) {
        g_autoptr(GString) word = g_string_new(NULL);
        for (; at < end && !strchr(BLANKS, *at); at++) {
            if (*at != '"' && *at != '\'') {
                g_string_append_c(word, *at);
                continue;
            }
            const char *close = strchr(at + 1, *at);
            if (!close) {
                error_fill(error, ROTA_ERROR_INVALID, NULL, "the quote is not closed in %s", at);
                return NULL;
            }
            g_string_append_len(word, at + 1, close - at - 1);
            at = close;
        }
        g_strv_builder_add(words, word->str);
    }
    return g_strv_builder_end(words);
}

void words_append(GString *line, const char *word)
{
    if (word[0] != '\0' && !strpbrk(word, BLANKS "#'\"")) {
        g_string_append(line, word);
        return;
    }
    g_autoptr(GString) quoted = g_string_new(word);
    g_string_replace(quoted, "\"", "\"'\"'\"", 0);
    g_string_append_printf(line, "\"%s\"", quoted->str);
}

bool words_pasted_dash(const char *text)
{
    const gunichar minus_sign = 0x2212;
    gunichar first = g_utf8_get_char_validated(text, -1);
    return first != '-' && g_unichar_validate(first) &&
           (first == minus_sign || g_unichar_type(first) == G_UNICODE_DASH_PUNCTUATION);
}
