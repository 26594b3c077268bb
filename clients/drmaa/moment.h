/* moment.h - times as DRMAA writes them. */
#pragma once

#include "common/error.h"

/* [[[[CC]YY/]MM/]DD] hh:mm[:ss] [{-|+}UU:uu], in local time unless it ends with an offset. What is
 * left out is chosen to give the next such time. */
bool moment_parse(const char *text, int64_t now_ms, int64_t *time_ms, GError **error);

/* [[h:]m:]s, and more than 0. */
bool moment_parse_length(const char *text, int64_t *seconds, GError **error);
