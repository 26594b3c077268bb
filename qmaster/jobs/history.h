/* history.h - the record of what has ended. */
#pragma once

#include "qmaster/jobs/job.h"
#include "qmaster/journal.h"

/* Adds a row that has its ending. */
void history_add(Journal *journal, const Job *job, const JobView *view);

/* Keeps how the tasks of a job, or the one task of an alias, ended. */
void history_add_fate(Journal *journal, uint32_t job, const FateRecord *fate);

/* Fills one page. It runs on the journal's thread, so it reads a bounded number of records. */
bool history_read(Spool *spool, const JobQuery *query, JobPage *page, GError **error);
