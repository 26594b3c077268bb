/* spread.h - histograms of times, from a commit's to a job's wait. */
#pragma once

#include "common/wire.h"

/* The most that each bucket holds. The last is infinite. */
extern const double spread_bounds_s[SPREAD_BUCKETS];

void spread_add_us(Spread *spread, int64_t time_us);
uint64_t spread_count(const Spread *spread);
