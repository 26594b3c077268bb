/* past_run.h - an accounting record as a row of the history: record.c the other way round. */
#pragma once

#include "clients/gridengine/accounting/record.h"

/* Remembers the ids of users and groups. */
typedef GHashTable Owners;
Owners *owners_new(void);

/* Fills a zeroed run, but for view.job. Returns what is wrong with the record, or NULL. */
const char *past_run_read(const Record *record, Owners *owners, PastRun *run);
