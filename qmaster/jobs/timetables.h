/* timetables.h - users' recurring jobs.
 *
 * An entry always has one job in the queue, which waits for its time. The next is made in the
 * commit in which that one leaves, so no restart loses an entry and no entry overlaps with itself.
 */
#pragma once

#include "qmaster/qmaster.h"

Timetables *timetables_new(void);
void timetables_free(Timetables *timetables);

/* Takes over a stored record. The jobs must be there. */
void timetables_restore(Qmaster *qmaster, TimetableRecord *record);

/* These give NULL if the user has none. */
const TimetableRecord *timetables_find(const Qmaster *qmaster, uid_t uid);
const TimetableRecord *timetables_find_user(const Qmaster *qmaster, const char *user);

/* Refuses what can't hold for every one of an entry's jobs. */
bool timetables_check_spec(const JobSpec *spec, GError **error);

/* Whether the two would make the same jobs at the same times. */
bool timetables_are_alike(const TimetableEntry *one, const TimetableEntry *other);

/* Gives a user a copy of a timetable that is admitted, or with an empty one none. An entry that is
 * unchanged keeps its job, and so does one with the script of a job that has started.
 * The other jobs are cancelled, unless they have started. */
void timetables_replace(Qmaster *qmaster, const Submitter *submitter, const Timetable *timetable,
                        const Owner *by);

/* Stops the job's entry, if it has one and all that is left of the job is cancelled. */
void timetables_note_cancel(Qmaster *qmaster, const Job *job, const Owner *by);

/* Makes the successor of a job that has just left the table, if it has one. */
void timetables_follow(Qmaster *qmaster, const Job *job);
