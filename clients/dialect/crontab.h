/* crontab.h - the text of a crontab, with directives of either dialect before its entries. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

typedef struct {
    const char *name; /* for messages */
    const char *text; /* from script_read() */
    const char *home; /* where its jobs run */
} CrontabSource;

/* `timetable` holds nothing before. */
bool crontab_read(const CrontabSource *source, Timetable *timetable, TextList *warnings,
                  GError **error);

/* Five fields, or a word such as @daily. It leaves `*text` after them, and the zone as it is. */
bool crontab_read_times(const char **text, Schedule *schedule, GError **error);

/* Gives the text, with the entries that are stopped made into comments. The caller frees it. */
char *crontab_show(const Timetable *timetable);
