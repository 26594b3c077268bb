/* queue_lines.h - qstat's lines for queues, as a table or as XML. */
#pragma once

#include "clients/gridengine/status/job_lines.h"
#include "clients/gridengine/status/survey.h"

/* Prints each chosen instance, with the resources asked for and those of the jobs that run in it.
 */
void queue_lines_print(const Survey *survey, const LineStyle *style, const Listing *jobs,
                       bool hide_empty);

/* Prints a line for each queue. `xml` is NULL for a table. */
void queue_lines_print_summary(const Survey *survey, Xml *xml);
