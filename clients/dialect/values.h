/* values.h - the forms of value that both dialects write alike. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

#include <string.h>

/* Decimal, and within the limits. */
bool value_parse_integer(const char *text, int64_t least, int64_t most, int64_t *number,
                         GError **error);

/* From `least` up to MAX_TASK. */
bool value_parse_count(const char *text, uint32_t least, uint32_t *count, GError **error);

/* y, yes or true; n, no or false; in any case. */
bool value_parse_yes_no(const char *text, bool_t *yes, GError **error);

/* Whether the text, in any case, is among choices such as "block|cyclic". */
bool value_is_one_of(const char *text, const char *choices);

/* Appends FIRST[-LAST[:STEP]], which starts at `least` or above. */
bool value_parse_range(const char *text, uint32_t least, RangeList *ranges, GError **error);

/* Splits NAME[=VALUE],... at the commas that no quotes protect. Quotes around a value are removed.
 */
void value_split_assignments(const char *text, TextList *items);

/* Fills in the year, month and day that are 0 from today's. Fails for a date that does not exist.
 */
bool value_local_time(const int date[3], const int clock[3], int64_t *time_ms);

static inline bool value_is_number(const char *text)
{
    return text[0] != '\0' && text[strspn(text, "0123456789")] == '\0';
}
