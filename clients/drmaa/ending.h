/* ending.h - how a task ended, as drmaa_wait() tells it. */
#pragma once

#include "clients/listing.h"

/* It owns nothing. */
typedef struct {
    int status; /* for drmaa_wifexited() and its like */
    int64_t submit_ms;
    int64_t start_ms; /* 0 if it never ran */
    int64_t end_ms;
    uint64_t slots;
    Usage usage;
} TaskEnd;

/* Reads a row of the history. False if the task went back to the queue and will run by itself: one
 * that waits in the error state counts as ended, or its program would wait for ever. */
bool ending_read(const JobRow *row, TaskEnd *end);

/* DRMAA_PS_DONE or DRMAA_PS_FAILED. */
int ending_state(const TaskEnd *end);

/* Appends NAME=VALUE entries, by Grid Engine's names. */
void ending_usage(const TaskEnd *end, TextList *entries);
