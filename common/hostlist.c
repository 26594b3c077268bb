#include "common/hostlist.h"

#include "common/text.h"

#include <string.h>

#define DIGITS "0123456789"
enum { MAX_DIGITS = 9 };

typedef struct {
    guint first;
    guint last;
    int width;
} Span;

static bool parse_number(const char *text, guint *number)
{
    size_t length = strlen(text);
    *number = (guint)g_ascii_strtoull(text, NULL, 10);
    return length > 0 && length <= MAX_DIGITS && strspn(text, DIGITS) == length;
}

static bool parse_span(const char *text, Span *span)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    if (!ends[0] || !parse_number(ends[0], &span->first) ||
        !parse_number(ends[1] ? ends[1] : ends[0], &span->last)) {
        return false;
    }
    span->width = (int)strlen(ends[0]);
    return span->first <= span->last;
}

static bool add_name(TextList *names, const char *name, GError **error)
{
    if (names->len >= MAX_LIST) {
        return error_set(error, ROTA_ERROR_LIMIT, "the host list passes the limit of %d names",
                         MAX_LIST);
    }
    if (strlen(name) > MAX_NAME) {
        return error_set(error, ROTA_ERROR_LIMIT, "a host name passes the limit of %d bytes",
                         MAX_NAME);
    }
    text_list_add(names, name);
    return true;
}

/* Recurses once for each bracket, and the name's length bounds those. */
static bool expand_name(const char *name, TextList *names, GError **error)
{
    size_t open = strcspn(name, "[]");
    if (name[open] == '\0') {
        return add_name(names, name, error);
    }
    const char *close = strchr(name, ']');
    if (!close || close <= name + open + 1) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "bad brackets in \"%s\"; write a host list like node[1-4,7]", name);
    }

    g_autofree char *inside = g_strndup(name + open + 1, close - name - open - 1);
    g_auto(GStrv) pieces = g_strsplit(inside, ",", -1);
    for (char **piece = pieces; *piece; piece++) {
        Span span;
        if (!parse_span(*piece, &span)) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "bad range \"%s\" in \"%s\"; write a host list like node[1-4,7]",
                             *piece, name);
        }
        for (guint number = span.first; number <= span.last; number++) {
            g_autofree char *rest =
                g_strdup_printf("%.*s%0*u%s", (int)open, name, span.width, number, close + 1);
            if (!expand_name(rest, names, error)) {
                return false;
            }
        }
    }
    return true;
}

bool hostlist_expand(const char *text, TextList *names, GError **error)
{
    enum { MAX_BRACKETS = 8 };
    for (const char *at = text; *at;) {
        size_t length = 0;
        guint brackets = 0;
        for (bool inside = false; at[length] && (inside || !strchr(", \t\r\n", at[length]));
             length++) {
            brackets += at[length] == '[';
            inside = at[length] == '[' || (inside && at[length] != ']');
        }
        g_autofree char *name = g_strndup(at, length);
        if (brackets > MAX_BRACKETS) {
            return error_set(error, ROTA_ERROR_LIMIT, "\"%s\" passes the limit of %d brackets",
                             name, MAX_BRACKETS);
        }
        if (length > 0 && !expand_name(name, names, error)) {
            return false;
        }
        at += MAX(length, 1);
    }
    return true;
}

/* The length of a name without its final number, or its whole length if it has none to fold. */
static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    size_t stem = length;
    while (stem > 0 && g_ascii_isdigit(name[stem - 1])) {
        stem--;
    }
    return length - stem > MAX_DIGITS ? length : stem;
}

static bool shares_stem(const char *name, const char *other, size_t stem)
{
    return name[stem] && stem_length(other) == stem && other[stem] &&
           strncmp(name, other, stem) == 0;
}

/* True if `next` is what a range that starts with `first` gives after `previous`. */
static bool continues(const char *first, const char *previous, const char *next)
{
    char wanted[MAX_DIGITS + 2];
    g_snprintf(wanted, sizeof wanted, "%0*u", (int)strlen(first),
               (guint)g_ascii_strtoull(previous, NULL, 10) + 1);
    return g_str_equal(wanted, next);
}

static void fold_numbers(GString *text, char *const *names, guint count, size_t stem)
{
    g_string_append_printf(text, "%.*s[", (int)stem, names[0]);
    for (guint first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count &&
               continues(names[first] + stem, names[last] + stem, names[last + 1] + stem)) {
            last++;
        }
        g_string_append_printf(text, "%s%s", first ? "," : "", names[first] + stem);
        if (last > first) {
            g_string_append_printf(text, "-%s", names[last] + stem);
        }
    }
    g_string_append_c(text, ']');
}

char *hostlist_fold(const TextList *names)
{
    GString *text = g_string_new(NULL);
    for (guint first = 0, count = 0; first < names->len; first += count) {
        char *const *group = names->val + first;
        size_t stem = stem_length(group[0]);
        count = 1;
        while (first + count < names->len && shares_stem(group[0], group[count], stem)) {
            count++;
        }
        g_string_append(text, first ? "," : "");
        if (count == 1) {
            g_string_append(text, group[0]);
        } else {
            fold_numbers(text, group, count, stem);
        }
    }
    return g_string_free(text, FALSE);
}

bool hostlist_same_host(const char *one, const char *other)
{
    size_t length = MIN(strlen(one), strlen(other));
    const char *rest = one[length] ? one + length : other + length;
    return g_ascii_strncasecmp(one, other, length) == 0 &&
           (*rest == '\0' || (*rest == '.' && !memchr(one, '.', length)));
}
