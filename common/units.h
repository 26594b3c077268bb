/* units.h - durations and sizes, as the configuration and resource requests write them. */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* 1000 years: far from overflow, even in milliseconds or summed over many jobs. */
#define UNITS_MAX_SECONDS (INT64_C(1000) * 365 * 24 * 3600)

/* Reads seconds (0x for hexadecimal, a leading 0 for octal), or decimal H:M:S in which a part may
 * be empty or pass 59. "INFINITY", in any case, gives UNLIMITED. */
bool units_parse_time(const char *text, int64_t *seconds, GError **error);

/* Reads bytes, with a fraction or not. k m g t are powers of 1000, and K M G T of 1024.
 * "INFINITY", in any case, gives UNLIMITED. */
bool units_parse_memory(const char *text, int64_t *bytes, GError **error);

/* Returned by value, so that it can stand in a printf's arguments: units_time(90).text. */
typedef struct {
    char text[32];
} UnitText;

/* "336:00:00", "00:01:30" or "INFINITY". */
UnitText units_time(int64_t seconds);

/* The shortest text that reads back exactly: "8G", "1536M", "4g", "1025" or "INFINITY". */
UnitText units_memory(int64_t bytes);

/* The wall clock, as the protocol counts time. */
static inline int64_t units_now_ms(void)
{
    return g_get_real_time() / 1000;
}
