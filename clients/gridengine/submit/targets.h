/* targets.h - the lists of jobs that qdel, qhold, qrls and qalter take. */
#pragma once

#include "clients/dialect/option.h"

/* Reads options and jobs in any order: ID, ID.TASKS, ID -t TASKS, a pattern over names, or all.
 * Fills the control's targets and users. A name means the caller's own jobs unless -u says whose,
 * and -u alone means all of theirs. */
bool targets_read(const OptionPlace *place, char **words, Settings *settings, Control *control,
                  GError **error);

/* Says, on standard output as Grid Engine does, that a target matched no job or no task. */
void targets_report_missing(const Control *control, const Target *target, Verdict verdict);
