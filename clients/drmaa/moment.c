#include "clients/drmaa/moment.h"

#include "clients/dialect/values.h"
#include "common/text.h"

enum { FIELDS = 3, MOST_TRIES = 12 }; /* a 29 February may be eight years away */

/* Reads up to three numbers between separators, and returns how many; 0 if that fails. */
static guint read_numbers(const char *text, const char *separator, int numbers[FIELDS])
{
    g_auto(GStrv) parts = g_strsplit(text, separator, FIELDS);
    guint count = 0;
    for (; parts[count]; count++) {
        uint32_t number = 0;
        if (!value_is_number(parts[count]) || !value_parse_count(parts[count], 0, &number, NULL)) {
            return 0;
        }
        numbers[count] = (int)number;
    }
    return count;
}

bool moment_parse_length(const char *text, int64_t *seconds, GError **error)
{
    int numbers[FIELDS] = {0};
    guint count = read_numbers(text, ":", numbers);
    *seconds = 0;
    for (guint i = 0; i < count; i++) {
        *seconds = *seconds * 60 + numbers[i];
    }
    return *seconds > 0 || error_set(error, ROTA_ERROR_INVALID,
                                     "\"%s\" is not a time above 0 like [[h:]m:]s", text);
}

static GTimeZone *read_zone(const char *text)
{
    int offset[FIELDS] = {0};
    if (read_numbers(text + 1, ":", offset) != 2 || offset[0] > 14 || offset[1] > 59) {
        return NULL;
    }
    return g_time_zone_new_offset((text[0] == '-' ? -60 : 60) * (offset[0] * 60 + offset[1]));
}

/* `date` holds the last `count` of year, month and day. */
static GDateTime *find_next(GDateTime *now, const int *date, guint count, const int *clock)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        g_autoptr(GDateTime) around = g_date_time_add_full(
            now, count == 2 ? tries : 0, count == 1 ? tries : 0, count == 0 ? tries : 0, 0, 0, 0);
        int day[FIELDS];
        g_date_time_get_ymd(around, &day[0], &day[1], &day[2]);
        memcpy(day + FIELDS - count, date, count * sizeof *date);
        g_autoptr(GDateTime) time =
            g_date_time_new(g_date_time_get_timezone(now), day[0] < 100 ? day[0] + 2000 : day[0],
                            day[1], day[2], clock[0], clock[1], MIN(clock[2], 59));
        if (time && (count == FIELDS || g_date_time_compare(time, now) >= 0)) {
            return g_steal_pointer(&time);
        }
    }
    return NULL;
}

static GDateTime *read_moment(const char *text, int64_t now_ms)
{
    g_auto(TextList) words = {0};
    text_list_add_split(&words, text, " ");
    guint left = words.len;
    bool has_zone = left > 1 && strchr("+-", words.val[left - 1][0]);
    g_autoptr(GTimeZone) zone = has_zone ? read_zone(words.val[--left]) : g_time_zone_new_local();

    int clock[FIELDS] = {0};
    int date[FIELDS] = {0};
    guint count = left == 2 ? read_numbers(words.val[0], "/", date) : 0;
    if (!zone || left != 1U + (count > 0) || read_numbers(words.val[left - 1], ":", clock) < 2 ||
        clock[2] > 61) {
        return NULL;
    }
    g_autoptr(GDateTime) universal = g_date_time_new_from_unix_utc(now_ms / 1000);
    g_autoptr(GDateTime) now = g_date_time_to_timezone(universal, zone);
    return find_next(now, date, count, clock);
}

bool moment_parse(const char *text, int64_t now_ms, int64_t *time_ms, GError **error)
{
    g_autoptr(GDateTime) time = read_moment(text, now_ms);
    if (!time) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "\"%s\" is not a time like [[[[CC]YY/]MM/]DD] hh:mm[:ss] [{-|+}UU:uu]",
                         text);
    }
    *time_ms = g_date_time_to_unix(time) * 1000;
    return true;
}
