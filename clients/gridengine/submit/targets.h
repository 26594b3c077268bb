/* targets.h - the lists of jobs that qdel and its like take. */
#pragma once

#include "clients/dialect/option.h"
#include "clients/listing.h"

/* Reads options and jobs in any order: ID, ID.TASKS, ID -t TASKS, a pattern over names, or all.
 * Fills the control's targets and users. A name means the caller's own jobs unless -u says whose,
 * and -u alone means all of theirs. */
bool targets_read(const OptionPlace *place, char **words, Settings *settings, Control *control,
                  GError **error);

/* Appends one ID, ID.TASKS or pattern. */
bool targets_add(Control *control, const char *text, GError **error);

/* Says why and returns false if a target names single tasks. */
bool targets_check_whole(const Control *control);

/* The id or the pattern. The caller frees it. */
char *targets_name(const Target *target);

/* Fills a zeroed listing with the first row of each job that one of the control's targets names. */
bool targets_list(Client *client, const Control *control, const Target *target, Listing *jobs,
                  GError **error);

/* Says, on standard output as Grid Engine does, that a target matched no job or no task. */
void targets_report_missing(const Control *control, const Target *target, Verdict verdict);
