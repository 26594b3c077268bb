/* advice.h - changes to a waiting job with which it would start sooner, found by trying them. */
#pragma once

#include "qmaster/sched/place.h"

/* The attempt is the job's own, for now. Leaves the ledger as it was. */
void advice_find(Ledger *ledger, Attempt attempt, AdviceList *advice);
