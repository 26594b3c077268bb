#include "clients/dialect/crontab.h"

#include "clients/dialect/directives.h"
#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/slurm/options.h"
#include "clients/dialect/submission.h"
#include "common/schedule.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

#define BLANKS " \t"

/* ---- Times ---- */

typedef struct {
    const char *what;
    guint least;
    guint most;
    const char *names; /* of three letters each, from `least` on */
} TimeField;

enum { MINUTE, HOUR, DAY, MONTH, WEEKDAY, TIME_FIELDS };

static const TimeField fields[TIME_FIELDS] = {
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day of the month", 1, 31, ""},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of the week", 0, 7, "sunmontuewedthufrisat"},
};

static const char *const shorthands[][2] = {
    {"@yearly", "0 0 1 1 *"},   {"@annually", "0 0 1 1 *"},   {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"},   {"@daily", "0 0 * * *"},      {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"},   {"@elevenses", "0 11 * * *"}, {"@fika", "0 15 * * *"},
    {"@teatime", "0 16 * * *"},
};

static bool parse_value(const TimeField *field, const char *text, guint64 *value)
{
    for (size_t i = 0; strlen(text) == 3 && field->names[3 * i]; i++) {
        if (g_ascii_strncasecmp(text, field->names + 3 * i, 3) == 0) {
            *value = field->least + i;
            return true;
        }
    }
    return g_ascii_string_to_unsigned(text, 10, field->least, field->most, value, NULL);
}

/* A star, FIRST or FIRST-LAST, and then maybe /STEP. */
static bool parse_range(const TimeField *field, char *text, uint64_t *bits)
{
    char *step_text = text;
    char *last_text = strsep(&step_text, "/");
    const char *first_text = strsep(&last_text, "-");
    guint64 first = field->least;
    guint64 last = field->most;
    guint64 step = 1;
    const bool is_star = g_str_equal(first_text, "*") && !last_text;
    if ((!is_star && !parse_value(field, first_text, &first)) ||
        (last_text && !parse_value(field, last_text, &last)) ||
        (step_text &&
         !g_ascii_string_to_unsigned(step_text, 10, 1, field->most + 1, &step, NULL))) {
        return false;
    }
    last = is_star || last_text || step_text ? last : first;
    last = field == &fields[WEEKDAY] && last == 0 && first > 0 ? 7 : last; /* as in fri-sun */
    for (guint64 value = first; value <= last; value += step) {
        *bits |= UINT64_C(1) << value;
    }
    return first <= last;
}

static char *take_word(const char **text)
{
    const char *start = *text + strspn(*text, BLANKS);
    *text = start + strcspn(start, BLANKS);
    return g_strndup(start, *text - start);
}

static bool read_fields(const char **text, Schedule *schedule, GError **error)
{
    uint64_t bits[TIME_FIELDS] = {0};
    bool has_star[TIME_FIELDS] = {0};
    for (guint i = 0; i < TIME_FIELDS; i++) {
        g_autofree char *word = take_word(text);
        g_autofree char *copy = g_strdup(word);
        has_star[i] = *word == '*';
        for (char *rest = copy; rest;) {
            if (!parse_range(&fields[i], strsep(&rest, ","), &bits[i])) {
                return error_set(
                    error, ROTA_ERROR_INVALID,
                    "bad %s \"%s\": write *, numbers from %u to %u, ranges like "
                    "1-5, or steps like */2; an entry is MINUTE HOUR DAY MONTH WEEKDAY "
                    "COMMAND",
                    fields[i].what, word, fields[i].least, fields[i].most);
            }
        }
    }
    *schedule = (Schedule){bits[MINUTE],
                           bits[HOUR],
                           bits[DAY],
                           bits[MONTH],
                           (bits[WEEKDAY] | bits[WEEKDAY] >> 7) & 0x7f,
                           !has_star[DAY] && !has_star[WEEKDAY],
                           schedule->zone};
    return true;
}

bool crontab_read_times(const char **text, Schedule *schedule, GError **error)
{
    if (**text != '@') {
        return read_fields(text, schedule, error);
    }
    g_autofree char *word = take_word(text);
    for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++) {
        if (g_ascii_strcasecmp(word, shorthands[i][0]) == 0) {
            return read_fields(&(const char *){shorthands[i][1]}, schedule, error);
        }
    }
    return error_set(error, ROTA_ERROR_INVALID,
                     "there is no time \"%s\"; write @hourly, @daily, @weekly, @monthly, @yearly, "
                     "or five fields",
                     word);
}

/* ---- Lines ---- */

typedef struct {
    const CrontabSource *source;
    Timetable *timetable;
    TextList *warnings;
    uint32_t line;
    GStrv variables;
    Settings settings;   /* for the next entry, */
    uint32_t first_line; /* from this line on, or 0 */
    Dialect dialect;
} Reader;

static void reader_clear(Reader *reader)
{
    g_strfreev(reader->variables);
    settings_clear(&reader->settings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static bool blame(const Reader *reader, GError **error)
{
    g_prefix_error(error, "%s:%u: ", reader->source->name, reader->line);
    return false;
}

/* Returns the options, or NULL if the line is no directive. */
static const char *find_options(const char *line, Dialect *dialect)
{
    static const char *const prefixes[] = {"#$", "#SCRON", "#SBATCH"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(line, prefixes[i]) && !g_ascii_isalnum(line[strlen(prefixes[i])])) {
            *dialect = i == 0 ? DIALECT_GRIDENGINE : DIALECT_SLURM;
            return i > 0 || directives_present(line, *dialect) ? line + strlen(prefixes[i]) : NULL;
        }
    }
    return NULL;
}

static bool read_directive(Reader *reader, Dialect dialect, const char *options, GError **error)
{
    if (reader->first_line != 0 && dialect != reader->dialect) {
        error_fill(error, ROTA_ERROR_INVALID, NULL,
                   "this entry has directives of both dialects; keep to #SCRON or to #$");
        return blame(reader, error);
    }
    reader->dialect = dialect;
    reader->first_line = reader->first_line ? reader->first_line : reader->line;
    g_autofree char *origin = g_strdup_printf("%s:%u", reader->source->name, reader->line);
    const OptionPlace place = {dialect == DIALECT_SLURM ? &slurm_options : &gridengine_options,
                               ON_SCRIPT, origin};
    return options_read_line(&place, options, &reader->settings, error);
}

/* Returns the length of the name, or 0 if the line sets no variable. */
static size_t find_variable(const char *line)
{
    const size_t length = strspn(line, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    return !g_ascii_isdigit(*line) && line[length + strspn(line + length, BLANKS)] == '=' ? length
                                                                                          : 0;
}

static bool read_variable(Reader *reader, const char *line, GError **error)
{
    g_autofree char *name = g_strndup(line, find_variable(line));
    g_autofree char *value = g_strstrip(g_strdup(strchr(line, '=') + 1));
    const size_t length = strlen(value);
    const bool is_quoted = length > 1 && strchr("\"'", *value) && value[length - 1] == *value;
    value[length - is_quoted] = '\0';
    reader->variables = g_environ_setenv(reader->variables, name, value + is_quoted, TRUE);
    if (g_strv_length(reader->variables) > MAX_ITEMS) {
        error_fill(error, ROTA_ERROR_LIMIT, NULL, "there are more variables than the limit of %d",
                   MAX_ITEMS);
        return blame(reader, error);
    }
    if (g_str_equal(name, "SHELL") && value[is_quoted] != '/') {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "SHELL takes a whole path, like /bin/bash");
        return blame(reader, error);
    }
    if (g_str_equal(name, "MAILTO") && value[is_quoted]) {
        *WIRE_PUSH(reader->warnings) = g_strdup_printf(
            "%s:%u: MAILTO sends no mail, as output goes to a file; use #SCRON --mail-user and "
            "--mail-type",
            reader->source->name, reader->line);
    }
    return true;
}

static bool draft_job(Reader *reader, const char *times, const char *command, TimetableEntry *entry,
                      GError **error)
{
    const char *shell = text_or(g_environ_getenv(reader->variables, "SHELL"), "/bin/sh");
    g_autofree char *script = g_strconcat("#!", shell, "\n", command, "\n", NULL);
    g_autofree char *program = g_strndup(command, MIN(strcspn(command, BLANKS ";"), MAX_NAME));
    g_autofree char *name = g_path_get_basename(program);
    const Submitter submitter = {reader->first_line ? reader->dialect : DIALECT_SLURM,
                                 name,
                                 command,
                                 (char *[]){NULL},
                                 script,
                                 "",
                                 .environment = reader->variables};
    g_auto(Draft) draft = {.folder = reader->source->home};
    g_auto(Submission) submission = {0};
    const bool started = submission_start(&draft, &submitter, &reader->settings, error);
    draft.export_all = true;
    if (!started || !submission_check_values(&draft.settings, error) ||
        !draft_apply(&draft, error)) {
        return false;
    }
    g_autofree char *note = g_strconcat("cron=", times, NULL);
    draft_note(&draft, note, true);
    if (!submission_check_unattended(&draft, error) ||
        (draft.dry_run && !error_set(error, ROTA_ERROR_INVALID, "an entry can't be only a test")) ||
        !submission_finish(&draft, &submitter, &submission, error)) {
        return blame(reader, error);
    }
    WIRE_EACH (warning, &draft.warnings) {
        text_list_add(reader->warnings, *warning);
    }
    wire_copy(WIRE(JobSpec), &submission.spec, &entry->spec);
    wire_copy(WIRE(Payload), &submission.payload, &entry->payload);
    entry->strict = submission.strict;
    return true;
}

static bool read_entry(Reader *reader, const char *line, GError **error)
{
    if (reader->timetable->entries.len == MAX_ITEMS) {
        error_fill(error, ROTA_ERROR_LIMIT, NULL, "there are more entries than the limit of %d",
                   MAX_ITEMS);
        return blame(reader, error);
    }
    TimetableEntry *entry = WIRE_PUSH(&reader->timetable->entries);
    entry->first_line = reader->first_line ? reader->first_line : reader->line;
    entry->line = reader->line;
    entry->schedule.zone = g_strdup(g_environ_getenv(reader->variables, "CRON_TZ"));
    const char *command = line;
    if (!crontab_read_times(&command, &entry->schedule, error) ||
        !schedule_next(&entry->schedule, units_now_ms(), &(int64_t){0}, error)) {
        return blame(reader, error);
    }
    g_autofree char *times = g_strndup(line, command - line);
    command += strspn(command, BLANKS);
    if (!*command || *command == '#') {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "the entry has no command after its times");
        return blame(reader, error);
    }
    const bool drafted = draft_job(reader, times, command, entry, error);
    reader->first_line = 0;
    settings_clear(&reader->settings);
    reader->settings = (Settings){0};
    return drafted;
}

static bool read_line(Reader *reader, const char *line, GError **error)
{
    Dialect dialect = DIALECT_SLURM;
    const char *options = find_options(line, &dialect);
    if (options) {
        return read_directive(reader, dialect, options, error);
    }
    if (!*line || *line == '#') {
        return true;
    }
    return find_variable(line) ? read_variable(reader, line, error)
                               : read_entry(reader, line, error);
}

bool crontab_read(const CrontabSource *source, Timetable *timetable, TextList *warnings,
                  GError **error)
{
    if (strlen(source->text) > MAX_TEXT) {
        return error_set(error, ROTA_ERROR_LIMIT, "%s is larger than the limit of %d KiB",
                         source->name, MAX_TEXT >> 10);
    }
    timetable->text = g_strdup(source->text);
    timetable->submit_host = g_strdup(g_get_host_name());
    g_auto(Reader) reader = {source, timetable, warnings, .variables = g_new0(char *, 1)};
    g_autofree char *copy = g_strdup(source->text);
    for (char *rest = copy; rest;) {
        reader.line++;
        if (!read_line(&reader, g_strstrip(strsep(&rest, "\n")), error)) {
            return false;
        }
    }
    return reader.first_line == 0 ||
           error_set(error, ROTA_ERROR_INVALID,
                     "%s:%u: no entry follows this directive; put it before the one that it is for",
                     source->name, reader.first_line);
}

static bool is_stopped(const Timetable *timetable, uint32_t number, const char *line)
{
    WIRE_EACH (entry, &timetable->entries) {
        if (text_is_set(entry->stopped) && number >= entry->first_line && number <= entry->line) {
            return number == entry->line ||
                   find_options(line + strspn(line, BLANKS "\r\f"), &(Dialect){0});
        }
    }
    return false;
}

char *crontab_show(const Timetable *timetable)
{
    GString *shown = g_string_new(NULL);
    g_autofree char *copy = g_strdup(timetable->text);
    uint32_t number = 1;
    for (char *rest = copy; rest && *rest; number++) {
        const char *line = strsep(&rest, "\n");
        g_string_append_printf(shown, "%s%s\n",
                               is_stopped(timetable, number, line) ? "#DISABLED: " : "", line);
    }
    return g_string_free(shown, FALSE);
}
