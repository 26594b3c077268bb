/* job_words.h - a job in Grid Engine's words. */
#pragma once

#include "clients/report/job_row.h"
#include "clients/report/print.h"

/* r, hqw, Eqw and so on. */
Brief job_state_letters(const JobView *view);

/* True if a hold or a dependency keeps the job back. */
bool job_is_held(const JobView *view);

/* From 0 to 1. */
double job_priority(const JobRow *row);

/* "1-9:2" or "3,4". A step of 1 is written only for tasks. The caller frees the result. */
char *job_ranges(const RangeList *ranges, bool are_tasks);

/* The slot counts that a parallel job accepts. The caller frees the result. */
char *job_slot_ranges(const JobSpec *spec);

/* Appends the hard or the soft requests as NAME=VALUE, with those that Slurm's options made. */
void job_requests(const JobSpec *spec, bool soft, TextList *requests);

/* Appends the predecessors as they were asked for, and those that are still awaited. */
void job_predecessors_asked(const JobSpec *spec, TextList *names);
void job_predecessors_awaited(const JobView *view, TextList *ids);

/* "23.5G". Below 1024 there is no letter. */
Brief memory_in_words(int64_t bytes, int decimals);

/* Splits NAME=VALUE at its =, which it overwrites, and returns the value. */
const char *cut_assignment(char *assignment);

/* True if the job asked, as -notify does, for a signal ahead of its end. */
bool job_asks_notice(const JobSpec *spec);

/* Why a job waits, in the words that tools look for where Grid Engine has some. */
const char *job_wait_reason(const Waiting *waiting);
