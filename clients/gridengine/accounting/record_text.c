/* record_text.c - a record as a line of the accounting file, and as qacct prints it. */
#include "clients/gridengine/accounting/record.h"
#include "clients/gridengine/status/job_words.h"
#include "clients/report/command.h"
#include "clients/report/print.h"
#include "common/text.h"
#include "common/usage.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum { MAX_LINE = 8 << 20, SIGNAL_STATUS = 128 };

#define ESCAPED_COLON "\\x3a"

/* How qacct shows a field. */
typedef enum {
    AS_TEXT,
    AS_LONG_TEXT,
    AS_COUNT, /* this and all after it are numbers */
    AS_ID,
    AS_TIME,
    AS_ID_TIME,
    AS_FAILURE,
    AS_STATUS,
    AS_WHOLE_SECONDS,
    AS_SECONDS,
    AS_BYTES,
    AS_KILOBYTES,
    AS_GIGABYTES,
    AS_GIGABYTE_SECONDS,
} Style;

static const struct {
    const char *label;
    Style style;
    bool has_decimals; /* in the file */
} fields[FIELD_COUNT] = {
    {"qname", AS_TEXT},
    {"hostname", AS_TEXT},
    {"group", AS_TEXT},
    {"owner", AS_TEXT},
    {"jobname", AS_TEXT},
    {"jobnumber", AS_COUNT},
    {"account", AS_TEXT},
    {"priority", AS_COUNT},
    {"qsub_time", AS_TIME},
    {"start_time", AS_TIME},
    {"end_time", AS_TIME},
    {"failed", AS_FAILURE},
    {"exit_status", AS_STATUS},
    {"ru_wallclock", AS_WHOLE_SECONDS},
    {"ru_utime", AS_SECONDS, true},
    {"ru_stime", AS_SECONDS, true},
    {"ru_maxrss", AS_KILOBYTES, true},
    {"ru_ixrss", AS_KILOBYTES},
    {"ru_ismrss", AS_KILOBYTES},
    {"ru_idrss", AS_KILOBYTES},
    {"ru_isrss", AS_KILOBYTES},
    {"ru_minflt", AS_COUNT},
    {"ru_majflt", AS_COUNT},
    {"ru_nswap", AS_COUNT},
    {"ru_inblock", AS_COUNT, true},
    {"ru_oublock", AS_COUNT},
    {"ru_msgsnd", AS_COUNT},
    {"ru_msgrcv", AS_COUNT},
    {"ru_nsignals", AS_COUNT},
    {"ru_nvcsw", AS_COUNT},
    {"ru_nivcsw", AS_COUNT},
    {"project", AS_TEXT},
    {"department", AS_TEXT},
    {"granted_pe", AS_TEXT},
    {"slots", AS_COUNT},
    {"taskid", AS_ID},
    {"cpu", AS_SECONDS, true},
    {"mem", AS_GIGABYTE_SECONDS, true},
    {"io", AS_GIGABYTES, true},
    {"category", AS_LONG_TEXT},
    {"iow", AS_SECONDS, true},
    {"pe_taskid", AS_TEXT},
    {"maxvmem", AS_BYTES, true},
    {"arid", AS_ID},
    {"ar_sub_time", AS_ID_TIME},
};

/* qacct's order, as runs of the file's. */
static const Field printed[][2] = {
    {FIELD_QUEUE, FIELD_OWNER},
    {FIELD_PROJECT, FIELD_DEPARTMENT},
    {FIELD_NAME, FIELD_JOB},
    {FIELD_TASK, FIELD_TASK},
    {FIELD_ACCOUNT, FIELD_ENDED},
    {FIELD_PE, FIELD_SLOTS},
    {FIELD_FAILED, FIELD_INVOLUNTARY_SWITCHES},
    {FIELD_CPU, FIELD_IO},
    {FIELD_IO_WAIT, FIELD_IO_WAIT},
    {FIELD_MAX_MEMORY, FIELD_RESERVED},
    {FIELD_CATEGORY, FIELD_CATEGORY},
};

static const struct {
    int code;
    const char *words;
} failures[] = {
    {1, "assumedly before job"},
    {8, "in prolog"},
    {10, "in pestart"},
    {11, "before job"},
    {13, "in pestop"},
    {15, "in epilog"},
    {19, "before writing exit_status"},
    {21, "in recognizing job"},
    {24, "migrating"},
    {25, "rescheduling"},
    {26, "opening input/output file"},
    {27, "searching requested shell"},
    {28, "changing into working directory"},
    {30, "application error returned"},
    {37, "qmaster enforced h_rt, h_cpu, or h_vmem limit"},
    {100, "assumedly after job"},
};

/* ---- The file ---- */

static void append_text(GString *line, const char *text)
{
    size_t plain = 0;
    while (g_ascii_isprint(text[plain]) && text[plain] != ':') {
        plain++;
    }
    line_add(line, text, plain);
    if (text[plain]) {
        g_autofree char *shown = text_printable(text + plain);
        g_autoptr(GString) safe = g_string_new(shown);
        g_string_replace(safe, ":", ESCAPED_COLON, 0);
        g_string_append(line, safe->str);
    }
}

void record_append(const Record *record, void *data)
{
    GString *text = data;
    for (Field field = 0; field < FIELD_COUNT; field++) {
        double number = record->numbers[field];
        if (fields[field].style < AS_COUNT) {
            append_text(text, text_or(record->texts[field], ""));
        } else if (fields[field].has_decimals) {
            line_add_decimal(text, number == 0 ? 0 : number, 0, 6); /* never -0 */
        } else {
            line_add_number(text, (int64_t)number, 0);
        }
        g_string_append_c(text, field + 1 < FIELD_COUNT ? ':' : '\n');
    }
}

static char *restore_colons(char *text)
{
    for (char *at = text; (at = strstr(at, ESCAPED_COLON)); at++) {
        const char *rest = at + strlen(ESCAPED_COLON);
        *at = ':';
        memmove(at + 1, rest, strlen(rest) + 1);
    }
    return text;
}

bool record_parse(char *line, Record *record)
{
    const double largest = 1e18; /* so that each fits an int64_t */
    for (Field field = 0; field < FIELD_COUNT; field++) {
        char *text = strsep(&line, ":");
        char *end = NULL;
        if (!text) {
            return false;
        }
        if (fields[field].style < AS_COUNT) {
            record->texts[field] = restore_colons(text);
            continue;
        }
        double number = record->numbers[field] = g_ascii_strtod(text, &end);
        if (*end || !(number > -largest && number < largest)) {
            return false;
        }
    }
    return !line;
}

bool records_from_file(const char *path, RecordReader *reader, void *data, GError **error)
{
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "re");
    if (!file) {
        return complain(error, "%s: %s", path, g_strerror(errno));
    }
    g_autofree char *buffer = g_malloc(MAX_LINE);
    size_t number = 0;
    size_t first_bad = 0;
    size_t bad = 0;
    bool fits = true;
    while (fgets(buffer, MAX_LINE, file) && (fits = strchr(buffer, '\n') || feof(file))) {
        char *line = g_strchomp(buffer + (g_str_has_prefix(buffer, "\xef\xbb\xbf") ? 3 : 0));
        Record record = {0};
        number++;
        if (*line == '#' || *line == '\0') {
            continue;
        }
        if (record_parse(line, &record)) {
            reader(&record, data);
        } else if (bad++ == 0) {
            first_bad = number;
        }
    }
    bool complete = (fits || error_set(error, ROTA_ERROR_LIMIT,
                                       "%s:%zu: this is not a line of text of at most %d MiB", path,
                                       number + 1, MAX_LINE >> 20)) &&
                    (!ferror(file) || error_set_errno(error, "%s", path));
    if (file != stdin) {
        fclose(file);
    }
    if (bad > 0) {
        command_warn("warning: %s:%zu: not a record of %d fields; %zu such lines are left out",
                     path, first_bad, FIELD_COUNT, bad);
    }
    return complete;
}

/* ---- qacct -j ---- */

static void print_failure(double code)
{
    printf("%-3.0f ", code);
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        if (failures[i].code == code) {
            printf(": %s", failures[i].words);
            return;
        }
    }
    putchar(' ');
}

static void print_bytes(double bytes, const char *unit)
{
    printf("%s%s", memory_in_words((int64_t)CLAMP(bytes, 0, 1e18), 3).text, unit);
}

static void print_number(Style style, double number)
{
    if (number == 0 && (style == AS_ID || style == AS_ID_TIME || style == AS_TIME)) {
        print_text(style == AS_TIME ? "-/-" : "undefined");
        return;
    }
    switch (style) {
    case AS_TIME:
    case AS_ID_TIME:
        print_text(brief_time(TIME_IN_WORDS, (int64_t)CLAMP(number, 0, 1e15) * 1000).text);
        break;
    case AS_FAILURE:
        print_failure(number);
        break;
    case AS_WHOLE_SECONDS:
    case AS_SECONDS:
        printf("%.*fs", style == AS_SECONDS ? 3 : 0, number);
        break;
    case AS_BYTES:
    case AS_KILOBYTES:
        print_bytes(style == AS_BYTES ? number : number * 1024, "B");
        break;
    case AS_GIGABYTES:
    case AS_GIGABYTE_SECONDS:
        print_bytes(number * (1 << 30), style == AS_GIGABYTES ? "B" : "Bs");
        break;
    default:
        printf("%-20.0f", number);
        if (style == AS_STATUS && number > SIGNAL_STATUS && number < SIGNAL_STATUS + NSIG) {
            printf(" (%s)", strsignal((int)number - SIGNAL_STATUS));
        }
    }
}

/* Rota's own lines come last, and only where they apply. */
static void print_more(const Outcome *outcome)
{
    if (usage_has_gpu(&outcome->usage)) {
        printf("%-12s ", "gpu");
        print_number(fields[FIELD_CPU].style, (double)outcome->usage.gpu_busy_us / G_USEC_PER_SEC);
        printf("\n%-12s ", "maxgpumem");
        print_number(fields[FIELD_MAX_MEMORY].style, (double)outcome->usage.max_gpu_memory_bytes);
        putchar('\n');
    }
    if (text_is_set(outcome->message) &&
        (outcome->signal || outcome->cause == END_TIMEOUT || outcome->cause == END_LOST)) {
        g_autofree char *shown = text_printable(outcome->message);
        printf("%-12s %s\n", "cause", shown);
    }
}

void record_print(const Record *record)
{
    print_rule('=', 62);
    for (size_t i = 0; i < G_N_ELEMENTS(printed); i++) {
        for (Field field = printed[i][0]; field <= printed[i][1]; field++) {
            Style style = fields[field].style;
            printf("%-12s ", fields[field].label);
            if (style < AS_COUNT) {
                print_cell(record->texts[field], style == AS_TEXT ? 20 : 0, CELL_LEFT);
            } else {
                print_number(style, record->numbers[field]);
            }
            putchar('\n');
        }
    }
    if (record->outcome) {
        print_more(record->outcome);
    }
}
