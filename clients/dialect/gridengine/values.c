#include "clients/dialect/gridengine/values.h"

#include "clients/dialect/values.h"
#include "common/config_object.h"
#include "common/path_template.h"
#include "common/ranges.h"
#include "common/text.h"

#include <glib-unix.h>
#include <pwd.h>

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
    size_t length = text[0] == '~' ? strcspn(text, "/") : 0;
    g_autoptr(GString) template = g_string_new(length == 1 ? "{home}" : "");
    if (length > 1) {
        g_autofree char *user = g_strndup(text + 1, length - 1);
        g_autofree struct passwd *entry = g_unix_get_passwd_entry(user, NULL);
        if (!entry) {
            error_fill(error, ROTA_ERROR_INVALID, NULL, "\"%s\" names the unknown user \"%s\"",
                       text, user);
            return NULL;
        }
        path_template_append_literal(template, entry->pw_dir, -1);
    }
    for (const char *at = text + length; *at;) {
        at += append_piece(template, at);
    }
    return g_strdup(template->str);
}

char *gridengine_format_path(const char *template)
{
    GString *text = g_string_new(NULL);
    for (const char *at = template; at && *at;) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(path_words) && !g_str_has_prefix(at, path_words[i].blank)) {
            i++;
        }
        if (i < G_N_ELEMENTS(path_words)) {
            g_string_append(text, path_words[i].word);
            at += strlen(path_words[i].blank);
        } else {
            g_string_append_c(text, *at);
            at += g_str_has_prefix(at, "{{") ? 2 : 1;
        }
    }
    return g_string_free(text, FALSE);
}

/* Where the colon of [HOST]:PATH is, or NULL. */
static const char *host_end(const char *item)
{
    const char *end = item + strcspn(item, ":/");
    return *end == ':' ? end : NULL;
}

static bool add_by_host(const char *item, PathParser *parse, char **general, AttributeList *by_host,
                        GError **error)
{
    const char *colon = host_end(item);
    g_autofree char *host = g_strndup(item, colon ? colon - item : 0);
    if (*host ? attributes_get(by_host, host) != NULL : *general != NULL) {
        return error_set(error, ROTA_ERROR_INVALID, "two paths are given for %s",
                         text_or(host, "all hosts"));
    }
    if (by_host->len == MAX_ITEMS || strlen(host) > MAX_NAME) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "the limits are %d hosts, and %d bytes for a name", MAX_ITEMS, MAX_NAME);
    }
    g_autofree char *path = parse(colon ? colon + 1 : item, error);
    if (path && *host) {
        attributes_set(by_host, host, path);
    } else {
        text_set(general, path);
    }
    return path != NULL;
}

bool gridengine_parse_by_host(const char *text, PathParser *parse, char **general,
                              AttributeList *by_host, GError **error)
{
    g_clear_pointer(general, g_free);
    wire_clear(WIRE(AttributeList), by_host);
    g_auto(TextList) items = {0};
    text_list_add_split(&items, text, ",");
    bool names_host = false;
    WIRE_EACH (item, &items) {
        names_host |= host_end(*item) && **item != ':';
    }
    if (!names_host) {
        return add_by_host(text, parse, general, by_host, error);
    }
    WIRE_EACH (item, &items) {
        if (!add_by_host(*item, parse, general, by_host, error)) {
            return false;
        }
    }
    return true;
}

/* ---- Bindings ---- */

static bool add_core(const char *text, IdList *cores)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 3);
    return g_strv_length(parts) == 2 && cores->len < MAX_LIST &&
           value_parse_count(parts[0], 0, WIRE_PUSH(cores), NULL) &&
           value_parse_count(parts[1], 0, WIRE_PUSH(cores), NULL);
}

static bool parse_strategy(char **parts, Binding *binding)
{
    char **rest = parts + 1;
    if (g_str_equal(parts[0], "linear")) {
        binding->strategy = BIND_LINEAR;
        if (*rest && **rest && !g_str_equal(*rest, "slots") &&
            !value_parse_count(*rest, 1, &binding->count, NULL)) {
            return false;
        }
        rest += *rest != NULL;
    } else if (g_str_equal(parts[0], "striding")) {
        binding->strategy = BIND_STRIDING;
        if (g_strv_length(rest) < 2 || !value_parse_count(rest[0], 1, &binding->count, NULL) ||
            !value_parse_count(rest[1], 1, &binding->step, NULL)) {
            return false;
        }
        rest += 2;
    } else if (g_str_equal(parts[0], "explicit") && *rest) {
        binding->strategy = BIND_EXPLICIT;
    } else {
        return g_str_equal(parts[0], "no_job_binding") && !*rest;
    }
    while (*rest && add_core(*rest, &binding->cores)) {
        rest++;
    }
    return !*rest && (binding->strategy == BIND_EXPLICIT || binding->cores.len <= 2);
}

bool gridengine_parse_binding(const char *text, Binding *binding, GError **error)
{
    const char *space = strchr(text, ' ');
    binding->use = g_str_has_prefix(text, "env ")  ? BINDING_IN_VARIABLE
                   : g_str_has_prefix(text, "pe ") ? BINDING_IN_HOST_FILE
                                                   : BINDING_SET;
    g_auto(GStrv) parts = g_strsplit(space ? space + 1 : text, ":", -1);
    return (parts[0] && parse_strategy(parts, binding)) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "\"%s\" is not linear[:N[:SOCKET,CORE]], striding:N:STEP[:SOCKET,CORE] or "
                     "explicit:SOCKET,CORE[:...]",
                     text);
}

/* ---- Dates and ranges ---- */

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

/* A list is taken if it comes to one range, as 1,5,9 does. */
bool gridengine_parse_tasks(const char *text, RangeList *tasks, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    if (!value_parse_range(text_or(items[0], ""), 1, tasks, error)) {
        return false;
    }
    Range *whole = &tasks->val[tasks->len - 1];
    for (char **item = items + 1; *item; item++) {
        g_auto(RangeList) parsed = {0};
        if (!value_parse_range(*item, 1, &parsed, error)) {
            return false;
        }
        const Range next = parsed.val[0];
        uint32_t gap = next.first - range_last(*whole);
        if (next.first <= range_last(*whole) || (range_count(*whole) > 1 && whole->step != gap) ||
            (range_count(next) > 1 && next.step != gap)) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "only allows one range specification, not \"%s\"", text);
        }
        *whole = (Range){whole->first, range_last(next), gap};
    }
    return true;
}
