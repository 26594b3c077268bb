/* form_text.c - the syntax of Grid Engine's configuration files. */
#include "clients/gridengine/qconf/form.h"
#include "common/text.h"

#include <string.h>

enum { LINE_WIDTH = 78 };

bool value_is_none(const char *value)
{
    return !text_is_set(value) || g_ascii_strcasecmp(value, "NONE") == 0;
}

void value_split_items(const char *value, TextList *items)
{
    int depth = 0;
    const char *start = value;
    for (const char *at = value; !value_is_none(value); at++) {
        depth += (*at == '(' || *at == '[') - (depth > 0 && (*at == ')' || *at == ']'));
        if (*at == '\0' || (depth == 0 && strchr(", \t", *at))) {
            if (at > start) {
                *WIRE_PUSH(items) = g_strndup(start, at - start);
            }
            start = at + 1;
        }
        if (*at == '\0') {
            break;
        }
    }
}

bool value_split_scopes(const char *value, AttributeList *values, GError **error)
{
    /* The pieces are the text outside, a scope and its value, in turn. */
    g_auto(GStrv) pieces =
        g_regex_split_simple("(?:^|[, ])[, ]*\\[ *([^]= ]+) *=([^]]*)\\]", value, G_REGEX_RAW, 0);
    bool valid = !pieces[0] || !g_regex_match_simple("(^|,) *\\[", pieces[0], G_REGEX_RAW, 0);
    if (!pieces[0] || !pieces[1] || text_is_set(pieces[0])) {
        attributes_set(values, "", text_or(pieces[0], "NONE"));
    }
    for (char **piece = pieces; valid && piece[0] && piece[1] && piece[2]; piece += 3) {
        valid = !attributes_get(values, piece[1]) && !text_is_set(piece[3]);
        attributes_set(values, piece[1], text_or(g_strstrip(piece[2]), "NONE"));
    }
    return valid || error_set(error, ROTA_ERROR_INVALID,
                              "\"%s\" is not like VALUE,[HOST=VALUE],[@GROUP=VALUE], with each "
                              "host and group once",
                              value);
}

char *value_join_scopes(const AttributeList *values)
{
    GString *text = g_string_new(attributes_get(values, ""));
    for (int groups = 1; groups >= 0; groups--) {
        WIRE_EACH (value, values) {
            if (text_is_set(value->name) && (*value->name == '@') == groups) {
                g_string_append_printf(text, ",[%s=%s]", value->name, value->value);
            }
        }
    }
    return g_string_free(text, FALSE);
}

/* The length up to the next place where a line may break and still read back the same. */
static size_t piece_length(const char *text, bool is_list)
{
    size_t length = 1;
    while (text[length] &&
           !(text[length - 1] == ',' ? text[length] == '[' || is_list : text[length] == ' ')) {
        length++;
    }
    return length;
}

void form_append_line(GString *text, const char *start, const char *value, int indent, bool is_list)
{
    g_autofree char *shown = text_printable(value);
    bool wraps = !g_getenv("SGE_SINGLE_LINE");
    size_t column = strlen(start);
    g_string_append(text, start);
    for (const char *piece = shown; *piece;) {
        size_t length = piece_length(piece, is_list);
        if (wraps && piece > shown && column + length > LINE_WIDTH + (piece[length] == '\0')) {
            g_string_append_printf(text, " \\\n%*s", indent, "");
            column = indent;
            length -= *piece == ' ';
            piece += *piece == ' ';
        }
        g_string_append_len(text, piece, (gssize)length);
        column += length;
        piece += length;
    }
    g_string_append_c(text, '\n');
}

void form_parse(const char *text, AttributeList *lines)
{
    g_auto(GStrv) pieces = g_regex_split_simple("(?<=,)[ \t]*\\\\\n[ \t]*", text, G_REGEX_RAW, 0);
    g_autofree char *tight = g_strjoinv("", pieces);
    g_autoptr(GString) joined = g_string_new(tight);
    g_string_replace(joined, "\\\n", " ", 0);
    for (char *rest = joined->str; rest;) {
        g_auto(TextList) words = {0};
        text_list_add_split(&words, strsep(&rest, "\n"), " \t");
        if (words.len > 0 && words.val[0][0] != '#') {
            Attribute line = {
                g_strdup(words.val[0]),
                text_list_join(&(TextList){.len = words.len - 1, .val = words.val + 1}, " ")};
            *WIRE_PUSH(lines) = line;
        }
    }
}
