#include "clients/slurm/status/notation.h"

#include "clients/report/print.h"
#include "common/hostlist.h"
#include "common/text.h"

#include <string.h>

void notation_read_environment(Notation *notation)
{
    const char *format = g_getenv("SLURM_TIME_FORMAT");
    notation->time_format =
        format && (strchr(format, '%') || g_str_equal(format, "relative")) ? format : NULL;
}

int64_t write_text(GString *text, const char *value)
{
    line_add(text, text_or(value, ""), value ? strlen(value) : 0);
    return 0;
}

int64_t write_number(GString *text, int64_t number)
{
    line_add_number(text, number, 0);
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

static int compare_hosts(const void *one, const void *other)
{
    return text_compare_naturally(*(char *const *)one, *(char *const *)other);
}

int64_t write_placement(GString *text, const Placement *placement)
{
    if (placement->shares.len == 1) {
        return write_text(text, placement->shares.val->host);
    }
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    WIRE_EACH (share, &placement->shares) {
        g_ptr_array_add(hosts, share->host);
    }
    g_ptr_array_sort(hosts, compare_hosts);
    return write_hosts(text, &(TextList){.len = hosts->len, .val = (char **)hosts->pdata});
}

bool request_is_license(const ClusterView *cluster, const Request *request)
{
    WIRE_EACH (resource, &cluster->resources) {
        if (g_str_equal(resource->name, request->name)) {
            return resource->consumable;
        }
    }
    return false;
}

int64_t write_licenses(GString *text, const ClusterView *cluster, const Needs *needs)
{
    WIRE_EACH (request, &needs->requests) {
        if (request_is_license(cluster, request)) {
            g_string_append_printf(text, "%s%s:%s", text->len ? "," : "", request->name,
                                   request->value);
        }
    }
    return 0;
}

static int local_day(time_t seconds)
{
    GDate date = {0};
    g_date_set_time_t(&date, seconds);
    return (int)g_date_get_julian(&date);
}

/* The further off a day is, the less is said of the time. */
static const char *relative_format(int64_t time_ms)
{
    int days = local_day(time_ms / 1000) - local_day(time(NULL));
    return days == 0               ? "%H:%M:%S"
           : days == -1            ? "Ystday %H:%M"
           : days == 1             ? "Tomorr %H:%M"
           : ABS(days) > 365       ? "%-d %b %Y"
           : days < -1 || days > 6 ? "%-d %b %H:%M"
                                   : "%a %H:%M";
}

int64_t write_moment(GString *text, const Notation *notation, int64_t time_ms)
{
    if (time_ms == 0) {
        return INT64_MAX;
    }
    const char *format = text_or(notation->time_format, TIME_ISO);
    format = g_str_equal(format, "relative") ? relative_format(time_ms) : format;
    write_text(text, brief_time(format, time_ms).text);
    return time_ms;
}

static void write_clock_part(GString *text, int number, bool padded, const char *end)
{
    write_text(text, padded && number >= 0 && number < 10 ? "0" : "");
    write_number(text, number);
    write_text(text, end);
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
        write_number(text, days);
        write_text(text, "-");
    }
    if (padded || hours > 0) {
        write_clock_part(text, hours, padded, ":");
    }
    write_clock_part(text, (int)(seconds / 60 % 60), padded || hours > 0, ":");
    write_clock_part(text, (int)(seconds % 60), true, "");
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
