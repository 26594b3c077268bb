#include "clients/slurm/status/notation.h"

#include "clients/report/print.h"
#include "common/hostlist.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

void notation_read_environment(Notation *notation)
{
    const char *format = g_getenv("SLURM_TIME_FORMAT");
    notation->time_format = format && strchr(format, '%') ? format : NULL;
}

int64_t write_text(GString *text, const char *value)
{
    g_string_append(text, text_or(value, ""));
    return 0;
}

int64_t write_number(GString *text, int64_t number)
{
    write_text(text, brief("%" PRId64, number).text);
    return number;
}

int64_t write_list(GString *text, const TextList *items)
{
    g_autofree char *joined = text_list_join(items, ",");
    return write_text(text, joined);
}

int64_t write_hosts(GString *text, const TextList *hosts)
{
    g_autofree char *folded = hostlist_fold(hosts);
    return write_text(text, folded);
}

int64_t write_moment(GString *text, const Notation *notation, int64_t time_ms)
{
    if (time_ms == 0) {
        return INT64_MAX;
    }
    write_text(text, brief_time(text_or(notation->time_format, TIME_ISO), time_ms).text);
    return time_ms;
}

int64_t write_duration(GString *text, const Notation *notation, int64_t seconds)
{
    if (seconds == UNLIMITED) {
        write_text(text, "UNLIMITED");
        return INT64_MAX;
    }
    int64_t days = seconds / 86400;
    int hours = (int)(seconds / 3600 % 24);
    bool padded = notation->full_durations || days > 0;
    if (days > 0) {
        write_text(text, brief("%" PRId64 "-", days).text);
    }
    if (padded || hours > 0) {
        write_text(text, brief("%0*d:", 1 + padded, hours).text);
    }
    write_text(text, brief("%0*d:%02d", padded || hours > 0 ? 2 : 1, (int)(seconds / 60 % 60),
                           (int)(seconds % 60))
                         .text);
    return seconds;
}

int64_t write_size(GString *text, const Notation *notation, int64_t bytes, char least_unit)
{
    static const char units[] = "KMGTP";
    if (bytes <= 0) {
        return write_number(text, 0);
    }
    int power = least_unit == 'M';
    double amount = (double)(((bytes - 1) >> 10 * (power + 1)) + 1);
    if (notation->unit) {
        int wanted = (int)(strchr(units, notation->unit) - units);
        amount *= (double)(INT64_C(1) << 10 * power) / (double)(INT64_C(1) << 10 * wanted);
        power = wanted;
    }
    /* Up to the largest unit of which it is a whole number of halves. */
    while (!notation->unit && !notation->unconverted && units[power + 1] && amount >= 1024 &&
           (int64_t)amount % 512 == 0) {
        amount /= 1024;
        power++;
    }
    g_string_append_printf(text, "%.*f%c", amount == (double)(int64_t)amount ? 0 : 2, amount,
                           units[power]);
    return bytes;
}
