/* ranges.h - lists of stepped ranges: an array's tasks, or the sizes that a job accepts. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

void ranges_add(RangeList *ranges, uint32_t first, uint32_t last, uint32_t step);

/* Appends a range that lies above all before it, and merges the two if one continues the other. */
void ranges_extend(RangeList *ranges, Range range);

/* The last number that the range really holds: 9 for 1-10:2. */
static inline uint32_t range_last(Range range)
{
    return range.last - (range.last - range.first) % range.step;
}

static inline uint32_t range_count(Range range)
{
    return (range.last - range.first) / range.step + 1;
}

static inline bool range_contains(Range range, uint32_t number)
{
    return number >= range.first && number <= range.last &&
           (number - range.first) % range.step == 0;
}

bool ranges_contain(const RangeList *ranges, uint32_t number);

/* Counts twice what two ranges share. */
uint64_t ranges_count(const RangeList *ranges);

/* The least and the greatest number of a list that is not empty. */
uint32_t ranges_min(const RangeList *ranges);
uint32_t ranges_max(const RangeList *ranges);

/* Fails for a step of 0, a range that ends before it starts, or a number above MAX_TASK. */
bool ranges_check(const RangeList *ranges, GError **error);

/* "1-9:2,20-22,30". The caller frees it. */
char *ranges_format(const RangeList *ranges);

/* 4, 4, 1 as "4(x2),1". The caller frees it. */
char *ranges_fold_counts(const uint32_t *counts, guint length);
