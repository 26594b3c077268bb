#include "common/units.h"

#include <inttypes.h>
#include <string.h>

#define DIGITS "0123456789"

/* Far from overflow, even summed over many jobs. */
static const int64_t max_bytes = INT64_C(1) << 60;

/* Largest first. */
static const struct {
    char letter;
    int64_t bytes;
} multipliers[] = {
    {'T', INT64_C(1) << 40}, {'t', INT64_C(1000000000000)},
    {'G', 1 << 30},          {'g', 1000000000},
    {'M', 1 << 20},          {'m', 1000000},
    {'K', 1 << 10},          {'k', 1000},
};

static bool parse_part(const char *text, guint base, int64_t *value)
{
    char *end = NULL;
    *value = (int64_t)MIN(g_ascii_strtoull(text, &end, base), (guint64)UNITS_MAX_SECONDS + 1);
    return g_ascii_isdigit(text[0]) && *end == '\0';
}

static bool parse_clock(char **parts, int64_t *seconds)
{
    *seconds = 0;
    for (char **part = parts; *part; part++) {
        int64_t value = 0;
        if (**part != '\0' && !parse_part(*part, 10, &value)) {
            return false;
        }
        *seconds = *seconds * 60 + value;
    }
    return true;
}

bool units_parse_time(const char *text, int64_t *seconds, GError **error)
{
    if (g_ascii_strcasecmp(text, "infinity") == 0) {
        *seconds = UNLIMITED;
        return true;
    }

    g_auto(GStrv) parts = g_strsplit(text, ":", 4);
    if (!(g_strv_length(parts) == 3 ? parse_clock(parts, seconds) : parse_part(text, 0, seconds))) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "\"%s\" is not a time; write seconds or H:MM:SS, like 1:30:00", text);
    }
    if (*seconds > UNITS_MAX_SECONDS) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "\"%s\" is over the limit of 1000 years; write INFINITY for no limit",
                         text);
    }
    return true;
}

/* Returns 0 for an unknown suffix. */
static int64_t find_multiplier(const char *suffix)
{
    for (size_t i = 0; i < G_N_ELEMENTS(multipliers); i++) {
        if (suffix[0] == multipliers[i].letter && suffix[1] == '\0') {
            return multipliers[i].bytes;
        }
    }
    return suffix[0] == '\0';
}

bool units_parse_memory(const char *text, int64_t *bytes, GError **error)
{
    if (g_ascii_strcasecmp(text, "infinity") == 0) {
        *bytes = UNLIMITED;
        return true;
    }

    char *suffix = NULL;
    double number = g_ascii_strtod(text, &suffix);
    int64_t multiplier = find_multiplier(suffix);
    if (suffix == text || suffix != text + strspn(text, DIGITS ".") || multiplier == 0) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "\"%s\" is not an amount of memory; write it like 512M or 1.5G", text);
    }
    number *= (double)multiplier;
    if (number > (double)max_bytes) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "\"%s\" is over the limit of 1048576T; write INFINITY for no limit", text);
    }
    /* A product such as 4.35 x 1000 falls just short of the whole number that was meant. */
    *bytes = (int64_t)(number + 1e-3);
    return true;
}

UnitText units_time(int64_t seconds)
{
    UnitText result = {"INFINITY"};
    if (seconds != UNLIMITED) {
        g_snprintf(result.text, sizeof result.text, "%02" PRId64 ":%02d:%02d", seconds / 3600,
                   (int)(seconds / 60 % 60), (int)(seconds % 60));
    }
    return result;
}

UnitText units_memory(int64_t bytes)
{
    UnitText result = {"INFINITY"};
    if (bytes == UNLIMITED) {
        return result;
    }
    for (size_t i = 0; bytes != 0 && i < G_N_ELEMENTS(multipliers); i++) {
        if (bytes % multipliers[i].bytes == 0) {
            g_snprintf(result.text, sizeof result.text, "%" PRId64 "%c",
                       bytes / multipliers[i].bytes, multipliers[i].letter);
            return result;
        }
    }
    g_snprintf(result.text, sizeof result.text, "%" PRId64, bytes);
    return result;
}
