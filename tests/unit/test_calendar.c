#include "qmaster/sched/model/calendar.h"
#include "tests/unit/unit.h"

/* 4 January 2027 is a Monday. */
static const struct {
    const char *year;
    const char *week;
    const char *time;
    CalendarState state;
    int steady_s;
} cases[] = {
    {NULL, NULL, "2027-01-04T12:00:00", CALENDAR_ON, 3600},
    {NULL, "mon-fri=8:30-18", "2027-01-04T08:29:59", CALENDAR_ON, 1},
    {NULL, "mon-fri=8:30-18", "2027-01-04T08:30:00", CALENDAR_OFF, 1800},
    {NULL, "mon-fri=8:30-18", "2027-01-08T17:59:59", CALENDAR_OFF, 1},
    {NULL, "mon-fri=8:30-18", "2027-01-08T18:00:00", CALENDAR_ON, 3600},
    {NULL, "mon-fri=8:30-18", "2027-01-09T12:00:00", CALENDAR_ON, 3600},
    {NULL, "SAT-Mon=suspended", "2027-01-04T12:00:00", CALENDAR_SUSPENDED, 3600},
    {NULL, "sat-mon=suspended", "2027-01-05T12:00:00", CALENDAR_ON, 3600},
    {NULL, "20-6:15", "2027-01-04T23:59:59", CALENDAR_OFF, 1},
    {NULL, "20-6:15", "2027-01-04T06:10:00", CALENDAR_OFF, 300},
    {NULL, "20-6:15", "2027-01-04T12:00:00", CALENDAR_ON, 3600},
    {NULL, "20-0", "2027-01-04T00:00:00", CALENDAR_ON, 3600},
    {NULL, "mon,wed=0-24", "2027-01-06T00:00:00", CALENDAR_OFF, 3600},
    {NULL, "off 12-13=on", "2027-01-04T12:30:00", CALENDAR_ON, 1800},
    {NULL, "suspended off", "2027-01-04T12:00:00", CALENDAR_SUSPENDED, 3600},
    {"24.12.2026-4.jan.2027", NULL, "2027-01-04T23:00:00", CALENDAR_OFF, 3600},
    {"24.12.2026-4.jan.2027", NULL, "2027-01-05T00:00:00", CALENDAR_ON, 3600},
    {"4.1.2027=on", "off", "2027-01-04T12:00:00", CALENDAR_ON, 3600},
    {"4.1.2027=8-9", "off", "2027-01-04T12:00:00", CALENDAR_ON, 3600},
    {"4.1.2027=8-9", "off", "2027-01-05T12:00:00", CALENDAR_OFF, 3600},
};

START_TEST(a_calendar_gives_the_state_at_a_time)
{
    Calendar calendar = {"times", cases[_i].year, cases[_i].week};
    ck_assert(calendar_parse(&calendar, NULL));
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(cases[_i].time, zone);
    ck_assert_int_eq(calendar_state(&calendar, time), cases[_i].state);
    ck_assert_int_eq(calendar_steady_s(&calendar, time), cases[_i].steady_s);
    calendar_clear(&calendar);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, a_calendar_gives_the_state_at_a_time, cases);
}
