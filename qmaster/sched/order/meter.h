/* meter.h - usage that grows while jobs run, and halves in every half-life. */
#pragma once

#include "complexes/value.h"

#include <math.h>

typedef struct {
    double value; /* in units times seconds */
    double rate;  /* the units that are in use */
    int64_t as_of_ms;
} Meter;

/* The value at a time. A clock that was set back changes nothing. The half-life may be UNLIMITED.
 */
static inline double meter_read(Meter meter, int64_t now_ms, int64_t half_life_s)
{
    double gone_s = (double)MAX(now_ms - meter.as_of_ms, 0) / 1000;
    if (half_life_s == UNLIMITED) {
        return meter.value + meter.rate * gone_s;
    }
    double mean_life_s = (double)half_life_s / G_LN2;
    return meter.value + (meter.value - meter.rate * mean_life_s) * expm1(-gone_s / mean_life_s);
}

/* Adds another meter's value and rate. */
static inline void meter_add(Meter *meter, Meter more, int64_t now_ms, int64_t half_life_s)
{
    *meter =
        (Meter){meter_read(*meter, now_ms, half_life_s) + meter_read(more, now_ms, half_life_s),
                meter->rate + more.rate, now_ms};
}
