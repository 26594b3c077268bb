#include "common/ranges.h"

void ranges_add(RangeList *ranges, uint32_t first, uint32_t last, uint32_t step)
{
    *WIRE_PUSH(ranges) = (Range){first, last, step};
}

void ranges_extend(RangeList *ranges, Range range)
{
    Range *tail = ranges->len ? &ranges->val[ranges->len - 1] : NULL;
    if (tail && range.first == range_last(*tail) + tail->step &&
        (range.step == tail->step || range.first == range_last(range))) {
        tail->last = range_last(range);
    } else {
        ranges_add(ranges, range.first, range_last(range), range.step);
    }
}

bool ranges_contain(const RangeList *ranges, uint32_t number)
{
    WIRE_EACH (range, ranges) {
        if (range_contains(*range, number)) {
            return true;
        }
    }
    return false;
}

uint64_t ranges_count(const RangeList *ranges)
{
    uint64_t count = 0;
    WIRE_EACH (range, ranges) {
        count += range_count(*range);
    }
    return count;
}

uint32_t ranges_min(const RangeList *ranges)
{
    uint32_t least = UINT32_MAX;
    WIRE_EACH (range, ranges) {
        least = MIN(least, range->first);
    }
    return least;
}

uint32_t ranges_max(const RangeList *ranges)
{
    uint32_t greatest = 0;
    WIRE_EACH (range, ranges) {
        greatest = MAX(greatest, range_last(*range));
    }
    return greatest;
}

bool ranges_check(const RangeList *ranges, GError **error)
{
    WIRE_EACH (range, ranges) {
        if (range->step == 0) {
            return error_set(error, ROTA_ERROR_INVALID, "the range %u-%u has a step of 0",
                             range->first, range->last);
        }
        if (range->last < range->first) {
            return error_set(error, ROTA_ERROR_INVALID, "the range %u-%u ends before it starts",
                             range->first, range->last);
        }
        if (range->last > MAX_TASK || range->step > MAX_TASK) {
            return error_set(error, ROTA_ERROR_LIMIT, "the range %u-%u:%u passes the limit of %d",
                             range->first, range->last, range->step, MAX_TASK);
        }
    }
    return true;
}

char *ranges_format(const RangeList *ranges)
{
    GString *text = g_string_new(NULL);
    WIRE_EACH (range, ranges) {
        g_string_append_printf(text, "%s%u", text->len ? "," : "", range->first);
        if (range_count(*range) > 1) {
            g_string_append_printf(text, "-%u", range_last(*range));
            if (range->step > 1) {
                g_string_append_printf(text, ":%u", range->step);
            }
        }
    }
    return g_string_free(text, FALSE);
}

char *ranges_fold_counts(const uint32_t *counts, guint length)
{
    GString *text = g_string_new(NULL);
    for (guint start = 0, end = 0; start < length; start = end) {
        while (end < length && counts[end] == counts[start]) {
            end++;
        }
        g_string_append_printf(text, "%s%u", start ? "," : "", counts[start]);
        if (end - start > 1) {
            g_string_append_printf(text, "(x%u)", end - start);
        }
    }
    return g_string_free(text, FALSE);
}
