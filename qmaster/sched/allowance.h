/* allowance.h - bounds the work that is done for the sake of a better order or plan, so that a
 * flood of starts on a large cluster is not spent on it. A small cluster never runs out. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* It starts with a rate and a cap, and zeros. */
typedef struct {
    int64_t per_ms;
    int64_t most;
    int64_t spent; /* and not yet made up for */
    int64_t as_of_ms;
} Allowance;

/* Work that begins while this is true may cost any amount. */
static inline bool allowance_is_left(Allowance *allowance, int64_t now_ms)
{
    int64_t gone_ms = MIN(ABS(now_ms - allowance->as_of_ms), G_MAXINT32);
    allowance->spent = MAX(allowance->spent - gone_ms * allowance->per_ms, 0);
    allowance->as_of_ms = now_ms;
    return allowance->spent < allowance->most;
}
