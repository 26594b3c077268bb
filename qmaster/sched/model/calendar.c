#include "qmaster/sched/model/calendar.h"

#include "common/ranges.h"
#include "common/text.h"

enum { HOUR_S = 3600, DAY_S = 24 * HOUR_S, WEEK_DAYS = 7 };

/* How the points of one kind are written. */
typedef struct {
    bool (*read)(const char *text, uint32_t *point);
    uint32_t period;   /* after which they begin again, or 0 */
    bool end_included; /* a range holds its second point */
} Scale;

static bool find_word(const char *const *words, const char *text, uint32_t *index)
{
    for (*index = 0; words[*index]; ++*index) {
        if (g_ascii_strcasecmp(words[*index], text) == 0) {
            return true;
        }
    }
    return false;
}

static bool read_number(const char *text, guint most, uint32_t *number)
{
    guint64 value = 0;
    bool read = g_ascii_string_to_unsigned(text, 10, 0, most, &value, NULL);
    *number = value;
    return read;
}

static bool read_weekday(const char *text, uint32_t *day)
{
    return find_word((const char *[]){"mon", "tue", "wed", "thu", "fri", "sat", "sun", NULL}, text,
                     day);
}

static uint32_t julian(guint day, guint month, guint year)
{
    GDate date = {0};
    g_date_set_dmy(&date, day, month, year);
    return g_date_get_julian(&date);
}

static bool read_date(const char *text, uint32_t *date)
{
    static const char *const months[] = {"",    "jan", "feb", "mar", "apr", "may", "jun",
                                         "jul", "aug", "sep", "oct", "nov", "dec", NULL};
    g_auto(GStrv) parts = g_strsplit(text, ".", -1);
    uint32_t day = 0;
    uint32_t month = 0;
    uint32_t year = 0;
    bool read = g_strv_length(parts) == 3 && read_number(parts[0], 31, &day) &&
                (find_word(months, parts[1], &month) || read_number(parts[1], 12, &month)) &&
                read_number(parts[2], 9999, &year) && year >= 1970 &&
                g_date_valid_dmy(day, month, year);
    *date = read ? julian(day, month, year) : 0;
    return read;
}

static bool read_clock(const char *text, uint32_t *seconds)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 3);
    *seconds = 0;
    for (guint i = 0, unit_s = HOUR_S; parts[i]; i++, unit_s /= 60) {
        uint32_t count = 0;
        if (!read_number(parts[i], 59, &count)) {
            return false;
        }
        *seconds += count * unit_s;
    }
    return parts[0] && *seconds <= DAY_S;
}

static const Scale weekdays = {read_weekday, WEEK_DAYS, true};
static const Scale dates = {read_date, 0, true};
static const Scale hours = {read_clock, DAY_S, false};

static bool read_range(const Scale *scale, const char *text, RangeList *ranges)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    uint32_t first = 0;
    uint32_t last = 0;
    if (!ends[0] || !scale->read(ends[0], &first) ||
        !scale->read(ends[1] ? ends[1] : ends[0], &last)) {
        return false;
    }
    uint32_t end = last + scale->end_included;
    if (end > first) {
        ranges_add(ranges, first, end - 1, 1);
    } else if (scale->period && first != last) {
        ranges_add(ranges, MIN(first, scale->period), scale->period, 1);
        ranges_add(ranges, end ? 0 : scale->period, end ? end - 1 : scale->period, 1);
    } else {
        return false;
    }
    return true;
}

static bool read_ranges(const Scale *scale, const char *text, RangeList *ranges)
{
    g_auto(GStrv) pieces = g_strsplit(text, ",", -1);
    for (char **piece = pieces; *piece; piece++) {
        if (!read_range(scale, *piece, ranges)) {
            ranges->len = 0;
            return false;
        }
    }
    return ranges->len > 0;
}

static bool read_entry(const Scale *days, const char *text, CalendarEntry *entry)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", -1);
    char **part = parts;
    part += *part && read_ranges(days, *part, &entry->days);
    part += *part && read_ranges(&hours, *part, &entry->seconds);
    uint32_t state = 0;
    part += *part && find_word((const char *[]){"off", "suspended", "on", NULL}, *part, &state);
    entry->state = CALENDAR_OFF + state;
    return !*part;
}

static bool read_entries(const Scale *days, const char *text, const char *example,
                         CalendarEntries *entries, GError **error)
{
    g_auto(TextList) words = {0};
    text_list_add_split(&words, text, " \t\r\n");
    WIRE_EACH (word, &words) {
        if (!read_entry(days, *word, WIRE_PUSH(entries))) {
            return error_set(error, ROTA_ERROR_INVALID, "bad entry \"%s\"; write it like %s", *word,
                             example);
        }
    }
    return true;
}

bool calendar_parse(Calendar *calendar, GError **error)
{
    return read_entries(&dates, calendar->year, "24.12.2026-26.12.2026=8-18=off",
                        &calendar->by_year, error) &&
           read_entries(&weekdays, calendar->week, "mon-fri=8:30-18=suspended", &calendar->by_week,
                        error);
}

static void clear_entries(CalendarEntries *entries)
{
    WIRE_EACH (entry, entries) {
        g_free(entry->days.val);
        g_free(entry->seconds.val);
    }
    g_free(entries->val);
}

void calendar_clear(Calendar *calendar)
{
    clear_entries(&calendar->by_year);
    clear_entries(&calendar->by_week);
}

static uint32_t second_of_day(GDateTime *time)
{
    return g_date_time_get_hour(time) * HOUR_S + g_date_time_get_minute(time) * 60 +
           g_date_time_get_second(time);
}

/* Returns CALENDAR_SILENT if no entry names the day. */
static CalendarState state_by(const CalendarEntries *entries, uint32_t day, uint32_t second)
{
    bool names_day = false;
    CalendarState state = CALENDAR_SILENT;
    WIRE_EACH (entry, entries) {
        bool on_day = entry->days.len == 0 || ranges_contain(&entry->days, day);
        if (on_day && (entry->seconds.len == 0 || ranges_contain(&entry->seconds, second))) {
            state = MAX(state, entry->state);
        }
        names_day = names_day || on_day;
    }
    return names_day && state == CALENDAR_SILENT ? CALENDAR_ON : state;
}

CalendarState calendar_state(const Calendar *calendar, GDateTime *time)
{
    uint32_t date = julian(g_date_time_get_day_of_month(time), g_date_time_get_month(time),
                           g_date_time_get_year(time));
    CalendarState state = state_by(&calendar->by_year, date, second_of_day(time));
    if (state == CALENDAR_SILENT) {
        state = state_by(&calendar->by_week, g_date_time_get_day_of_week(time) - 1,
                         second_of_day(time));
    }
    return state == CALENDAR_SILENT ? CALENDAR_ON : state;
}

int calendar_steady_s(const Calendar *calendar, GDateTime *time)
{
    /* A day begins on the hour, and so does summer time. */
    uint32_t now = second_of_day(time);
    uint32_t next = now - now % HOUR_S + HOUR_S;
    const CalendarEntries *both[] = {&calendar->by_year, &calendar->by_week};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        WIRE_EACH (entry, both[i]) {
            WIRE_EACH (range, &entry->seconds) {
                uint32_t edge = range->first > now ? range->first : range->last + 1;
                next = edge > now ? MIN(next, edge) : next;
            }
        }
    }
    return (int)(next - now);
}
