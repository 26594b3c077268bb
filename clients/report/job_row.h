/* job_row.h - what both dialects work out from a row of a listing. */
#pragma once

#include "clients/listing.h"

/* How long an ended job stays in the listings that show recent ones. */
enum { RECENTLY_MS = 5 * 60 * 1000 };

/* What the row's run was given, or else the least that it asks for. */
uint64_t row_slots(const JobRow *row);
uint32_t row_host_count(const JobRow *row);

/* The host that runs the script, or "". */
const char *row_first_host(const JobRow *row);

/* The time from the start of the run to its end, or to now. */
int64_t row_elapsed_s(const JobRow *row, int64_t now_ms);

/* Fills a path template. A task or a host that is not known yet is written as the dialect's blank.
 * The caller frees the result. */
char *row_fill_path(const JobRow *row, const char *template, Dialect dialect);

/* Reads a job's id. */
bool job_id_parse(const char *text, uint32_t *job);

/* Appends those of `tasks` that are also `wanted`. */
void tasks_select(const RangeList *tasks, const RangeList *wanted, RangeList *selected);

/* Declares `task`, each number of a RangeList in turn. `break` leaves only the current range. */
#define EACH_TASK(task, ranges)                                                                    \
    WIRE_EACH (task##_range, ranges)                                                               \
        for (uint32_t task = task##_range->first; task <= task##_range->last;                      \
             task += task##_range->step)

/* Keeps, in order, the rows for which `keep` is true. */
void listing_filter(Listing *listing, bool (*keep)(const JobRow *row, const void *data),
                    const void *data);

/* A stable sort. */
void listing_sort(Listing *listing, int (*compare)(const JobRow *one, const JobRow *other));

/* Asks what a live run has used so far. If it has ended or its host is down, this succeeds with
 * *measured false. Only the owner and the managers may ask. */
bool run_measure(Client *client, RunId run, Usage *usage, bool *measured, GError **error);
