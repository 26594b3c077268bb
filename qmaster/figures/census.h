/* census.h - the slots that each class has had over time, and that each group of owners has used,
 * lent and borrowed. It keeps the minutes of a day, and the hours of five weeks. */
#pragma once

#include "qmaster/qmaster.h"

Usages *census_new(int64_t now_ms);
void census_free(Usages *usages);

/* Takes up the present minute and hour where the last qmaster left them. */
bool census_load(Usages *usages, Spool *spool, GError **error);

/* Counts a booked run in, or with a sign of -1 out. One that has given way counts for nothing. */
void census_count(Qmaster *qmaster, const Run *run, int sign, int64_t now_ms);

/* Counts them all out, as before they are booked anew. */
void census_forget_runs(Qmaster *qmaster, int64_t now_ms);

/* Saves each minute that had some use, when it is over. The second returns 0 if none is due. */
void census_follow_clock(Qmaster *qmaster, int64_t now_ms);
int64_t census_due_ms(const Qmaster *qmaster);

uint64_t census_slots_of_class(const Qmaster *qmaster, const char *class_name);

/* Sees to the answer of a PROC_GET_CENSUS, or fails. */
bool census_serve(Qmaster *qmaster, Call *call, GError **error);
