/* pattern.h - shell wildcards joined by | (or), & (and), ! (not) and round brackets. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

bool pattern_check(const char *pattern, GError **error);

/* True if it has no wildcard, operator or space, and so matches only itself. */
bool pattern_is_plain(const char *pattern);

/* A text that equals the pattern always matches; a malformed pattern matches nothing else. */
bool pattern_match(const char *pattern, const char *text);
bool pattern_match_any_case(const char *pattern, const char *text);

/* True if any of the patterns matches. */
bool pattern_match_list(const TextList *patterns, const char *text);

/* Each wildcard is true if it matches one of the texts: "avx&!old" over a host's features. */
bool pattern_match_set(const char *pattern, const TextList *texts);
