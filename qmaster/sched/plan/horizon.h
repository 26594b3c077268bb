/* horizon.h - when the limits of the running jobs will have made room for a job. */
#pragma once

#include "qmaster/sched/place.h"

/* Returns a time from the attempt's on, VALUE_INFINITY if it takes the end of a job with no limit,
 * or 0 if it would not fit even on idle hosts. Among claims it is an early time, and may not be the
 * earliest. `placement` is as for place_job(). Leaves the ledger as it was. */
int64_t horizon_find(Ledger *ledger, Attempt attempt, Placement *placement);

/* The same, but on a crowded ledger a time that is to come is found in a sample (sample.h). */
int64_t horizon_estimate(Ledger *ledger, Attempt attempt, Placement *placement);

/* Like place_job(), once every job whose limit has come by the attempt's time has ended. */
bool horizon_place(Ledger *ledger, Attempt attempt, Placement *placement);
