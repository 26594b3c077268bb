#include "clients/dialect/gridengine/values.h"

#include "clients/dialect/draft.h"
#include "clients/dialect/values.h"
#include "common/path_template.h"
#include "common/ranges.h"
#include "common/text.h"

static const struct {
    const char *word;
    const char *blank;
} path_words[] = {
    {"$HOME", "{home}"},     {"$USER", "{user}"},     {"$JOB_ID", "{job}"},
    {"$JOB_NAME", "{name}"}, {"$HOSTNAME", "{host}"}, {"$TASK_ID", "{task|undefined}"},
};

/* Appends the blank or the character at the start of the text, and returns its length there. */
static size_t append_piece(GString *template, const char *text)
{
    for (size_t i = 0; *text == '$' && i < G_N_ELEMENTS(path_words); i++) {
        if (g_str_has_prefix(text, path_words[i].word)) {
            g_string_append(template, path_words[i].blank);
            return strlen(path_words[i].word);
        }
    }
    path_template_append_literal(template, text, 1);
    return 1;
}

char *gridengine_parse_path(const char *text, GError **error)
{
    const char *path = text + (text[0] == ':');
    if (path == text && text[strcspn(text, ":/")] == ':') {
        (void)draft_refuse(error,
                           "\"%s\" is a path for one host; give one path for all, with $HOSTNAME "
                           "in it, or with ./ before it if the colon is part of the name",
                           text);
        return NULL;
    }
    if (path[0] == '~' && !strchr("/", path[1])) {
        (void)draft_refuse(error, "\"%s\" names a user's home; write the folder out", text);
        return NULL;
    }

    GString *template = g_string_new(path[0] == '~' ? "{home}" : "");
    for (const char *at = path + (path[0] == '~'); *at;) {
        at += append_piece(template, at);
    }
    return g_string_free(template, FALSE);
}

static int two_digits(const char *text)
{
    return g_ascii_digit_value(text[0]) * 10 + g_ascii_digit_value(text[1]);
}

static bool parse_moment(const char *text, int64_t *time_ms)
{
    size_t length = strspn(text, "0123456789");
    const char *end = text + length;
    bool has_seconds = end[0] == '.' && strlen(end) == 3 && value_is_number(end + 1);
    if ((length != 8 && length != 10 && length != 12) || (*end && !has_seconds)) {
        return false;
    }
    int year = length == 8 ? 0 : two_digits(end - 10);
    year += length == 12 ? two_digits(text) * 100 : length == 10 ? 2000 : 0;
    int date[] = {year, two_digits(end - 8), two_digits(end - 6)};
    int clock[] = {two_digits(end - 4), two_digits(end - 2), has_seconds ? two_digits(end + 1) : 0};
    return date[1] > 0 && date[2] > 0 && value_local_time(date, clock, time_ms);
}

bool gridengine_parse_moment(const char *text, int64_t *time_ms, GError **error)
{
    return parse_moment(text, time_ms) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "Wrong date/time format \"%s\"; write [[CC]YY]MMDDhhmm[.SS]", text);
}

bool gridengine_parse_slots(const char *text, RangeList *counts, GError **error)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, text, ",");
    WIRE_EACH (item, &items) {
        g_autofree char *closed = (*item)[0] == '-' ? g_strconcat("1", *item, NULL)
                                  : g_str_has_suffix(*item, "-")
                                      ? g_strdup_printf("%s%d", *item, MAX_TASK)
                                      : g_strdup(*item);
        if (!value_parse_range(closed, 1, counts, error)) {
            return false;
        }
    }
    return items.len > 0 || error_set(error, ROTA_ERROR_INVALID, "the number of slots is missing");
}

bool gridengine_parse_tasks(const char *text, RangeList *tasks, GError **error)
{
    if (strchr(text, ',')) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "only allows one range specification, not \"%s\"", text);
    }
    return value_parse_range(text, 1, tasks, error);
}
