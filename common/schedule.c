#include "common/schedule.h"

#include "common/text.h"

#include <string.h>
#include <time.h>

enum {
    DAY_S = 24 * 3600,
    ALL_HOURS = (1 << 24) - 1,
    MOST_DAYS = 41 * 366, /* from one 29 February to the next on the same weekday */
};

/* GLib would also read a path, and this may run in the qmaster. It would take UTC+2 as POSIX does,
 * for two hours west. Of the files that are no zones, none starts with a capital. */
static GTimeZone *find_zone(const char *name, GError **error)
{
    if (!text_is_set(name)) {
        return g_time_zone_new_local();
    }
    const bool is_plain = g_ascii_isupper(*name) &&
                          (strchr(name, '/') || !strpbrk(name, "+-" G_CSET_DIGITS)) &&
                          !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/_+-")];
    GTimeZone *zone = is_plain ? g_time_zone_new_identifier(name) : NULL;
    if (!zone) {
        error_fill(error, ROTA_ERROR_INVALID, NULL,
                   "there is no time zone \"%s\"; name one like Europe/Berlin", name);
    }
    return zone;
}

static int offset_s(GTimeZone *zone, int64_t moment_s)
{
    return g_time_zone_get_offset(zone,
                                  g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, moment_s));
}

/* A wall clock's readings are counted here as if they were in UTC. */
static bool has_day(const Schedule *schedule, int64_t midnight)
{
    struct tm day = {0};
    gmtime_r(&(time_t){midnight}, &day);
    const bool by_date = schedule->days >> day.tm_mday & 1;
    const bool by_weekday = schedule->weekdays >> day.tm_wday & 1;
    return (schedule->months >> (day.tm_mon + 1) & 1) &&
           (schedule->either_day ? by_date || by_weekday : by_date && by_weekday);
}

typedef struct {
    const Schedule *schedule;
    GTimeZone *zone;
    int64_t after_s;
    int64_t next_s;
} Search;

static void offer(Search *search, int64_t moment_s)
{
    if (moment_s > search->after_s) {
        search->next_s = MIN(search->next_s, moment_s);
    }
}

/* Returns the moment from which the zone has the later offset. */
static int64_t find_change(GTimeZone *zone, int64_t before_s, int64_t after_s)
{
    const int later = offset_s(zone, after_s);
    while (after_s - before_s > 1) {
        const int64_t middle_s = before_s + (after_s - before_s) / 2;
        *(offset_s(zone, middle_s) == later ? &after_s : &before_s) = middle_s;
    }
    return after_s;
}

static void search_day(Search *search, int64_t midnight)
{
    const Schedule *schedule = search->schedule;
    const int64_t from_s = midnight - DAY_S;
    const int64_t to_s = midnight + INT64_C(2) * DAY_S;
    const int earlier = offset_s(search->zone, from_s);
    const int later = offset_s(search->zone, to_s);
    const int64_t change_s = earlier == later ? to_s : find_change(search->zone, from_s, to_s);
    const bool follows_real_time = (schedule->hours & ALL_HOURS) == ALL_HOURS;
    for (int minute = 0; minute < DAY_S / 60; minute++) {
        if (!(schedule->hours >> minute / 60 & 1) || !(schedule->minutes >> minute % 60 & 1)) {
            continue;
        }
        const int64_t reading = midnight + minute * INT64_C(60);
        const bool comes_before = reading - earlier < change_s;
        const bool comes_after = reading - later >= change_s;
        if (comes_before) {
            offer(search, reading - earlier);
        }
        if (comes_after && (follows_real_time || !comes_before)) {
            offer(search, reading - later);
        }
        if (!comes_before && !comes_after && !follows_real_time) {
            offer(search, change_s);
        }
    }
}

bool schedule_next(const Schedule *schedule, int64_t after_ms, int64_t *next_ms, GError **error)
{
    g_autoptr(GTimeZone) zone = find_zone(schedule->zone, error);
    if (!zone) {
        return false;
    }
    Search search = {schedule, zone, after_ms / 1000, INT64_MAX};
    const bool has_times = (schedule->hours & ALL_HOURS) && schedule->minutes << 4;
    /* Clocks may go back over midnight, so the days on both sides have a say. */
    int64_t midnight = (search.after_s / DAY_S - 1) * DAY_S;
    for (int day = 0; has_times && day < MOST_DAYS && midnight - DAY_S < search.next_s; day++) {
        if (has_day(schedule, midnight)) {
            search_day(&search, midnight);
        }
        midnight += DAY_S;
    }
    if (search.next_s == INT64_MAX) {
        return error_set(error, ROTA_ERROR_INVALID, "there is no such day in any year");
    }
    *next_ms = search.next_s * 1000;
    return true;
}
