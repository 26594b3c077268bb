#include "common/spread.h"

#include <math.h>

const double spread_bounds_s[SPREAD_BUCKETS] = {
    0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1,   0.25,  1,      2.5,
    10,     30,      120,   600,    1800, 7200,  21600, 86400, 259200, INFINITY};

void spread_add_us(Spread *spread, int64_t time_us)
{
    const double time_s = (double)MAX(time_us, 0) / G_USEC_PER_SEC;
    guint bucket = 0;
    while (time_s > spread_bounds_s[bucket]) {
        bucket++;
    }
    spread->counts[bucket]++;
    spread->sum_s += time_s;
    spread->most_s = MAX(spread->most_s, time_s);
    spread->last_s = time_s;
}

uint64_t spread_count(const Spread *spread)
{
    uint64_t count = 0;
    for (guint bucket = 0; bucket < SPREAD_BUCKETS; bucket++) {
        count += spread->counts[bucket];
    }
    return count;
}
