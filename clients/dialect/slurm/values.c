#include "clients/dialect/slurm/values.h"

#include "clients/dialect/values.h"
#include "common/units.h"

#include <signal.h>
#include <time.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* Reads numbers and the single characters between them. `shape` is the text with each number
 * turned into a 9, such as "9-9:9". */
typedef struct {
    char shape[16];
    int numbers[8];
} Numbers;

static bool split_numbers(const char *text, Numbers *found)
{
    *found = (Numbers){0};
    size_t count = 0;
    for (size_t length = 0; *text && length < sizeof found->shape - 1; length++) {
        if (!g_ascii_isdigit(*text)) {
            found->shape[length] = g_ascii_tolower(*text++);
            continue;
        }
        guint64 number = g_ascii_strtoull(text, (char **)&text, 10);
        if (number > MAX_TASK) {
            return false;
        }
        found->shape[length] = '9';
        found->numbers[count++] = (int)number;
    }
    return *text == '\0';
}

bool slurm_parse_duration(const char *text, int64_t *seconds, GError **error)
{
    static const struct {
        const char *shape;
        int64_t units[4];
    } forms[] = {
        {"9", {MINUTE}},
        {"9:9", {MINUTE, 1}},
        {"9:9:9", {HOUR, MINUTE, 1}},
        {"9-9", {DAY, HOUR}},
        {"9-9:9", {DAY, HOUR, MINUTE}},
        {"9-9:9:9", {DAY, HOUR, MINUTE, 1}},
        {"infinite", {0}},
        {"unlimited", {0}},
    };
    Numbers found;
    bool split = split_numbers(g_str_equal(text, "-1") ? "0" : text, &found);
    for (size_t i = 0; split && i < G_N_ELEMENTS(forms); i++) {
        if (g_str_equal(found.shape, forms[i].shape)) {
            int64_t total = 0;
            for (size_t part = 0; part < G_N_ELEMENTS(forms[i].units); part++) {
                total += found.numbers[part] * forms[i].units[part];
            }
            *seconds = total ? (total + MINUTE - 1) / MINUTE * MINUTE : UNLIMITED;
            return total <= UNITS_MAX_SECONDS ||
                   error_set(error, ROTA_ERROR_LIMIT,
                             "\"%s\" is over the limit of 1000 years; write UNLIMITED for no limit",
                             text);
        }
    }
    return error_set(error, ROTA_ERROR_INVALID,
                     "\"%s\" is not a time; write minutes, H:MM:SS or D-HH:MM:SS", text);
}

/* What follows "now". */
static bool parse_offset(const char *text, int64_t *time_ms)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {
        {"seconds", 1}, {"minutes", MINUTE}, {"hours", HOUR}, {"days", DAY}, {"weeks", 7 * DAY}};

    *time_ms = units_now_ms();
    if ((text[0] != '+' && text[0] != '-') || !g_ascii_isdigit(text[1])) {
        return text[0] == '\0';
    }
    char *unit = NULL;
    int64_t count = g_ascii_strtoll(text, &unit, 10);
    unit += strspn(unit, " ");
    for (size_t i = 0; count >= -MAX_TASK && count <= MAX_TASK && i < G_N_ELEMENTS(units); i++) {
        if (g_str_has_prefix(units[i].name, unit)) {
            *time_ms = MAX(*time_ms + count * units[i].seconds * 1000, 0);
            return true;
        }
    }
    return false;
}

/* Reads the date, if the text starts with one, and returns what follows. */
static const char *parse_date(const char *text, struct tm *date)
{
    static const char *const forms[] = {"%Y-%m-%d", "%m/%d/%y", "%m.%d.%y", "%m/%d", "%m.%d"};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        *date = (struct tm){.tm_year = -1900};
        const char *rest = strptime(text, forms[i], date);
        if (rest && strchr("t- ", *rest)) {
            return rest + (*rest != '\0');
        }
    }
    *date = (struct tm){.tm_year = -1900, .tm_mon = -1};
    return text;
}

static bool parse_clock(const char *text, struct tm *clock)
{
    static const struct {
        const char *name;
        int hour;
    } hours[] = {{"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}};
    static const char *const forms[] = {"%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"};

    for (size_t i = 0; i < G_N_ELEMENTS(hours); i++) {
        if (g_str_equal(text, hours[i].name)) {
            clock->tm_hour = hours[i].hour;
            return true;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        const char *rest = strptime(text, forms[i], clock);
        if (rest && *rest == '\0') {
            return true;
        }
    }
    return false;
}

static bool parse_moment(const char *text, int64_t *time_ms)
{
    if (g_str_has_prefix(text, "now")) {
        return parse_offset(text + strlen("now"), time_ms);
    }
    if (g_str_has_prefix(text, "uts")) { /* seconds since the epoch, until the year 9999 */
        gint64 seconds = 0;
        const bool parsed =
            g_ascii_string_to_signed(text + strlen("uts"), 10, 0, 253370764800, &seconds, NULL);
        *time_ms = seconds * 1000;
        return parsed;
    }

    bool today = g_str_equal(text, "today");
    struct tm date;
    struct tm clock = {0};
    const char *rest = parse_date(today || g_str_equal(text, "tomorrow") ? "0:0" : text, &date);
    bool dated = date.tm_mday != 0;
    if ((!(dated && *rest == '\0') && !parse_clock(rest, &clock)) ||
        !value_local_time((int[]){date.tm_year + 1900, date.tm_mon + 1, date.tm_mday},
                          (int[]){clock.tm_hour, clock.tm_min, clock.tm_sec}, time_ms)) {
        return false;
    }
    if (!dated && !today && *time_ms < units_now_ms()) {
        g_autoptr(GDateTime) passed = g_date_time_new_from_unix_local(*time_ms / 1000);
        g_autoptr(GDateTime) next = g_date_time_add_days(passed, 1);
        *time_ms = g_date_time_to_unix(next) * 1000;
    }
    return true;
}

bool slurm_parse_moment(const char *text, int64_t *time_ms, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return parse_moment(lower, time_ms) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "\"%s\" is not a moment; write it like now+1hour, 16:00 or 2031-01-20T12:34",
                     text);
}

bool slurm_parse_memory(const char *text, int64_t *bytes, GError **error)
{
    static const char units[] = "kmgt";
    Numbers found;
    if (split_numbers(text, &found) && found.shape[0] == '9') {
        const char *unit = strchr(units, found.shape[1] ? found.shape[1] : 'm');
        const char *rest = found.shape + 2;
        if (unit && (rest[0] == '\0' || g_str_equal(rest, "b"))) {
            int shift = 10 * (int)(unit - units + 1);
            *bytes = (int64_t)((uint64_t)found.numbers[0] << shift);
            return found.numbers[0] <= INT64_C(1) << (60 - shift) ||
                   error_set(error, ROTA_ERROR_LIMIT, "\"%s\" is over the limit of 1048576T", text);
        }
    }
    return error_set(error, ROTA_ERROR_INVALID,
                     "\"%s\" is not an amount of memory; write a whole number like 1500M or 4G",
                     text);
}

bool slurm_parse_tasks(const char *text, RangeList *tasks, GError **error)
{
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    for (char **range = ranges; *range; range++) {
        if (!value_parse_range(*range, 0, tasks, error)) {
            return false;
        }
    }
    return ranges[0] ||
           error_set(error, ROTA_ERROR_INVALID, "no tasks given; write them like 1-10 or 1,3,5");
}

bool slurm_parse_job(const char *text, uint32_t *job, RangeList *tasks, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "_", 2);
    guint64 number = 0;
    if (!parts[0] || !g_ascii_string_to_unsigned(parts[0], 10, 1, UINT32_MAX, &number, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "\"%s\" is not a job id like 123, 123_4 or 123_[4-9]", text);
    }
    *job = (uint32_t)number;

    char *list = parts[1];
    if (!list || g_str_equal(list, "*")) {
        return true;
    }
    if (list[0] == '[' && g_str_has_suffix(list, "]")) {
        /* squeue shows an array's throttle inside the brackets, and users paste that back. */
        list++;
        list[strcspn(list, "%]")] = '\0';
    }
    return slurm_parse_tasks(list, tasks, error);
}

bool slurm_parse_signal(const char *text, int32_t *number, GError **error)
{
    const char *name = g_ascii_strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    guint64 given = value_is_number(text) ? g_ascii_strtoull(text, NULL, 10) : 0;
    for (int candidate = 1; candidate < NSIG; candidate++) {
        const char *known = sigabbrev_np(candidate);
        if (given == (guint64)candidate || (known && g_ascii_strcasecmp(known, name) == 0)) {
            *number = candidate;
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not a signal like USR1 or 10", text);
}
