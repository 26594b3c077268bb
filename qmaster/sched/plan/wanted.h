/* wanted.h - which dynamic hosts the waiting jobs need. */
#pragma once

#include "qmaster/sched/order/lineup.h"

/* Places the waiting tasks in order, on paper: each on the hosts that are available or coming, and
 * only if it does not fit there on some that are off. Returns the hosts that get any. The caller
 * frees them. */
Bitmap *wanted_find(Ledger *ledger, const Lineup *lineup, const Bitmap *coming, const Bitmap *off,
                    int64_t now_ms);

/* As explain_wait(), with the hosts that are on call counted in. */
Explanation wanted_explain(Ledger *ledger, const Attempt *attempt);
