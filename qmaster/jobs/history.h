/* history.h - the record of what has ended. */
#pragma once

#include "qmaster/jobs/job.h"
#include "qmaster/journal.h"

/* Stores and indexes a record under a number that is free. */
void history_put(SpoolBatch *batch, uint64_t number, const HistoryRecord *record);
void history_remove(SpoolBatch *batch, uint64_t number, const HistoryRecord *record);

/* Adds a row that has its ending. */
void history_add(Journal *journal, const Job *job, const JobView *view);

/* Finds the number that an imported run has, or is to get. `claimed` maps numbers that are not
 * stored yet to their PastRuns. These two run on the journal's thread. */
bool history_find_place(Spool *spool, GHashTable *claimed, const PastRun *run, uint64_t *number,
                        bool *is_known, GError **error);
bool history_id_is_taken(Spool *spool, const PastRun *run, bool *is_taken, GError **error);

/* Adds it there. Those who follow the history never see it. */
void history_import(Journal *journal, uint64_t number, const Part *spec, const PastRun *run);

/* Keeps how the tasks of a job, or the one task of an alias, ended. */
void history_add_fate(Journal *journal, uint32_t job, const FateRecord *fate);

/* Fills one page. It runs on the journal's thread, so it reads a bounded number of records. */
bool history_read(Spool *spool, const JobQuery *query, JobPage *page, GError **error);
