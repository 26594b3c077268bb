/* history_index.h - finds records of the history by job or by user, without reading the others. */
#pragma once

#include "qmaster/journal.h"

void history_index_add(SpoolBatch *batch, uint64_t number, const JobView *view);
void history_index_remove(SpoolBatch *batch, uint64_t number, const JobView *view);

/* Fills `numbers`, an array of uint64_t, with the first `most` from `from` on of the records that
 * the query may want, in order. If no index serves the query, `is_narrowed` is false instead. */
bool history_index_find(Spool *spool, const JobQuery *query, uint64_t from, guint most,
                        GArray *numbers, bool *is_narrowed, GError **error);

/* Indexes by user what an earlier release recorded, a little between commits, and goes on after a
 * restart. Until it is done, a query by user reads every record of its period. */
void history_index_catch_up(Journal *journal);
