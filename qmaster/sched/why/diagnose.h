/* diagnose.h - all that stands between a waiting job and its start. It decides nothing, leaves the
 * ledger as it was, and looks at a bounded number of runs. */
#pragma once

#include "qmaster/sched/plan/pledges.h"

/* `diagnosis` starts zeroed. */
void diagnose(const Pledges *pledges, const Lineup *lineup, const Ticket *ticket, int64_t now_ms,
              Diagnosis *diagnosis);
