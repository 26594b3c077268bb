/* calendar.h - the times of the week and of the year at which a queue is off or suspended.
 *
 * An entry is [DAYS=][HOURS=]STATE, with any one of the three enough: mon-fri=8-18=suspended, or
 * 24.12.2026-26.dec.2026. Where entries overlap, on wins over suspended and that over off. A day
 * that the year names is left to the year alone.
 */
#pragma once

#include "common/error.h"
#include "common/wire.h"

typedef enum { CALENDAR_SILENT, CALENDAR_OFF, CALENDAR_SUSPENDED, CALENDAR_ON } CalendarState;

typedef struct {
    RangeList days;    /* of the week from 0, or Julian; empty for all */
    RangeList seconds; /* of the day; empty for all */
    CalendarState state;
} CalendarEntry;

typedef LIST_OF(CalendarEntry) CalendarEntries;

typedef struct {
    const char *name;
    const char *year;
    const char *week;

    CalendarEntries by_year;
    CalendarEntries by_week;
} Calendar;

/* Reads `year` and `week` into entries. */
bool calendar_parse(Calendar *calendar, GError **error);
void calendar_clear(Calendar *calendar);

/* Never CALENDAR_SILENT. */
CalendarState calendar_state(const Calendar *calendar, GDateTime *time);

/* For how many seconds, at least, the state stays as it is. */
int calendar_steady_s(const Calendar *calendar, GDateTime *time);
