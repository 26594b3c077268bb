#include "common/text.h"

#include <string.h>

void text_set(char **field, const char *text)
{
    char *copy = g_strdup(text);
    g_free(*field);
    *field = copy;
}

char *text_printable(const char *text)
{
    GString *shown = g_string_new(NULL);
    for (const char *at = text_or(text, ""); *at;) {
        gunichar character = g_utf8_get_char_validated(at, -1);
        if (g_unichar_validate(character) && !g_unichar_iscntrl(character)) {
            g_string_append_unichar(shown, character);
            at = g_utf8_next_char(at);
        } else {
            static const char digits[] = "0123456789abcdef";
            const unsigned char byte = *at++;
            g_string_append_len(shown, (char[]){'\\', 'x', digits[byte >> 4], digits[byte & 15]},
                                4);
        }
    }
    return g_string_free(shown, FALSE);
}

int text_compare_naturally(const char *one, const char *other)
{
    return strverscmp(text_or(one, ""), text_or(other, ""));
}

void text_list_add(TextList *list, const char *text)
{
    *WIRE_PUSH(list) = g_strdup(text_or(text, ""));
}

void text_list_add_split(TextList *list, const char *text, const char *separators)
{
    g_auto(GStrv) pieces = g_strsplit_set(text_or(text, ""), separators, -1);
    for (char **piece = pieces; *piece; piece++) {
        if (text_is_set(*piece)) {
            text_list_add(list, *piece);
        }
    }
}

bool text_list_contains(const TextList *list, const char *text)
{
    WIRE_EACH (item, list) {
        if (g_str_equal(text_or(*item, ""), text_or(text, ""))) {
            return true;
        }
    }
    return false;
}

char *text_list_join(const TextList *list, const char *separator)
{
    GString *joined = g_string_new(NULL);
    WIRE_EACH (item, list) {
        g_string_append(joined, item == list->val ? "" : separator);
        g_string_append(joined, text_or(*item, ""));
    }
    return g_string_free(joined, FALSE);
}
