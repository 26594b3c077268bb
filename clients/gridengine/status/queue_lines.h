/* queue_lines.h - qstat's lines for queues, as a table or as XML. */
#pragma once

#include "clients/gridengine/status/job_lines.h"

typedef struct {
    int name_width;
    const char *load;      /* the complex in the column of loads */
    const char *explained; /* the letters of the states to explain, or NULL */
    bool hide_empty;
} QueueStyle;

/* Prints each chosen instance, with the resources asked for and the jobs that run in it. */
void queue_lines_print(const QueueStyle *queues, const LineStyle *style, const Listing *jobs);

/* Prints a line for each queue. */
void queue_summary_print(const QueueStyle *queues, const LineStyle *style);
