#include "clients/dialect/values.h"

#include "common/ranges.h"

#include <inttypes.h>
#include <time.h>

bool value_parse_integer(const char *text, int64_t least, int64_t most, int64_t *number,
                         GError **error)
{
    return g_ascii_string_to_signed(text, 10, least, most, number, NULL) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "\"%s\" is not a whole number from %" PRId64 " to %" PRId64, text, least,
                     most);
}

bool value_parse_count(const char *text, uint32_t least, uint32_t *count, GError **error)
{
    int64_t number = 0;
    if (!value_parse_integer(text, least, MAX_TASK, &number, error)) {
        return false;
    }
    *count = (uint32_t)number;
    return true;
}

bool value_parse_yes_no(const char *text, bool_t *yes, GError **error)
{
    static const char *const words[] = {"n", "y", "no", "yes", "false", "true"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *yes = i % 2;
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is neither yes nor no", text);
}

bool value_parse_range(const char *text, uint32_t least, RangeList *ranges, GError **error)
{
    g_autofree char *first = g_strdup(text);
    char *last = strchr(first, '-');
    char *step = last ? strchr(last, ':') : NULL;
    if (last) {
        *last++ = '\0';
    }
    if (step) {
        *step++ = '\0';
    }

    Range range = {.step = 1};
    if (!value_parse_count(first, least, &range.first, error) ||
        !value_parse_count(last ? last : first, 0, &range.last, error) ||
        (step && !value_parse_count(step, 1, &range.step, error))) {
        g_prefix_error(error, "\"%s\" is not a range like 1-10 or 1-10:2, as ", text);
        return false;
    }
    *WIRE_PUSH(ranges) = range;
    return ranges_check(&(RangeList){1, &range}, error);
}

bool value_local_time(const int date[3], const int clock[3], int64_t *time_ms)
{
    time_t now = time(NULL);
    struct tm when;
    localtime_r(&now, &when);
    int year = date[0] ? date[0] : when.tm_year + 1900;
    int month = date[1] ? date[1] : when.tm_mon + 1;
    int day = date[2] ? date[2] : when.tm_mday;
    g_autoptr(GDateTime) moment =
        g_date_time_new_local(year, month, day, clock[0], clock[1], clock[2]);
    if (!moment || year < 1970) {
        return false;
    }
    *time_ms = MAX(g_date_time_to_unix(moment), 0) * 1000;
    return true;
}

void value_split_assignments(const char *text, TextList *items)
{
    for (const char *at = text; *(at += strspn(at, ", "));) {
        size_t name = strcspn(at, "=,");
        const char *value = at + name + (at[name] == '=');
        const char *close = *value && strchr("\"'", *value) ? strchr(value + 1, *value) : NULL;
        if (close && strchr(",", close[1])) {
            *WIRE_PUSH(items) =
                g_strdup_printf("%.*s%.*s", (int)name + 1, at, (int)(close - value - 1), value + 1);
            at = close + 1;
        } else {
            *WIRE_PUSH(items) = g_strndup(at, strcspn(at, ","));
            at += strcspn(at, ",");
        }
    }
}

bool value_is_one_of(const char *text, const char *choices)
{
    g_auto(GStrv) list = g_strsplit(choices, "|", -1);
    for (char **choice = list; *choice; choice++) {
        if (g_ascii_strcasecmp(text, *choice) == 0) {
            return true;
        }
    }
    return false;
}
