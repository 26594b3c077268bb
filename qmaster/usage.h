/* usage.h - keeps the scheduler's past usage in the spool. */
#pragma once

#include "qmaster/qmaster.h"

void usage_restore(Qmaster *qmaster, const UsageRecord *stored);

/* Puts what has changed into the journal's batch, with the ends of the runs that changed it. */
void usage_save(Qmaster *qmaster);
