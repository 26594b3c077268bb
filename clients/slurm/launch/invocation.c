#include "clients/slurm/launch/invocation.h"

#include "clients/attach/attach.h"
#include "clients/dialect/slurm/options.h"
#include "clients/dialect/values.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>

enum { EXIT_USAGE = 255 };

void launch_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    console_say(stderr, "%s: %s", program_invocation_short_name, line);
}

int launch_fail(const GError *error)
{
    launch_say("error: %s", error->message);
    return EXIT_FAILURE;
}

bool launch_patience(const Settings *settings, int *seconds, GError **error)
{
    const char *value = settings_value(settings, "immediate");
    int64_t number = value ? 0 : -1;
    bool valid = !text_is_set(value) || value_parse_integer(value, 0, MAX_TASK, &number, NULL);
    *seconds = (int)number;
    return valid || error_set_about(error, ROTA_ERROR_INVALID, "immediate",
                                    "--immediate: \"%s\" is no number of seconds", value);
}

bool launch_pause(int64_t since_us, int seconds)
{
    int64_t left_us = since_us + (int64_t)seconds * G_USEC_PER_SEC - g_get_monotonic_time();
    if (left_us > 0) {
        g_usleep(MIN(left_us, G_USEC_PER_SEC / 2));
    }
    return left_us > 0;
}

/* ---- The table ---- */

static const Option *find_row(const Option *rows, const char *name)
{
    for (const Option *row = rows; row->name; row++) {
        if (g_str_equal(row->name, name)) {
            return row;
        }
    }
    return NULL;
}

static int by_name(const void *one, const void *other)
{
    return strcmp(((const Option *)one)->name, ((const Option *)other)->name);
}

static void make_table(Invocation *invocation)
{
    static const char *const batch_only[] = {"array",        "batch",      "export-file",
                                             "get-user-env", "ignore-pbs", "kill-on-invalid-dep",
                                             "no-requeue",   "parsable",   "requeue",
                                             "wait",         "wrap",       NULL};
    const Launcher *launcher = invocation->launcher;
    GArray *rows = g_array_new(TRUE, TRUE, sizeof(Option));
    for (const Option *row = launcher->rows; row->name; row++) {
        g_array_append_vals(rows, row, 1);
    }
    for (const Option *shared = slurm_options.rows; shared->name; shared++) {
        Option row = *shared;
        if (!(row.uses & ON_LINE) || g_strv_contains(batch_only, row.name) ||
            g_strv_contains(launcher->batch_only, row.name) || find_row(launcher->rows, row.name)) {
            continue;
        }
        if (row.variable) {
            g_autofree char *name =
                g_strconcat(launcher->prefix, row.variable + strlen("SBATCH_"), NULL);
            row.variable = g_string_chunk_insert(invocation->names, name);
        }
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, by_name);
    invocation->table = (OptionTable){DIALECT_SLURM, (Option *)(void *)g_array_free(rows, FALSE)};
}

/* ---- Reading ---- */

static bool has_components(char **words)
{
    for (char **word = words; *word; word++) {
        if (g_str_equal(*word, ":") && word[1]) {
            return true;
        }
    }
    return false;
}

bool invocation_read(Invocation *invocation, const Launcher *launcher, char **words, int *status)
{
    attach_fill_closed_streams();
    *invocation = (Invocation){launcher, .names = g_string_chunk_new(MAX_NAME), .command = words};
    make_table(invocation);
    const Settings *line = &invocation->line;
    g_autoptr(GError) error = NULL;
    *status = EXIT_SUCCESS;
    if (!options_read(&(OptionPlace){&invocation->table, ON_LINE}, &invocation->command,
                      &invocation->line, &error)) {
        launch_say("%s", error->message);
        console_say(stderr, "Try \"%s --help\" for more information",
                    program_invocation_short_name);
        *status = EXIT_USAGE;
    } else if (settings_find(line, "help") || settings_find(line, "usage")) {
        console_help(launcher->usage, &invocation->table, ON_LINE);
    } else if (settings_find(line, "version")) {
        puts(SLURM_VERSION_LINE);
    } else if (has_components(invocation->command)) {
        launch_say("error: \":\" asks for a heterogeneous job, which Rota lacks; to run different "
                   "programs side by side use srun --multi-prog");
        *status = EXIT_FAILURE;
    } else if (!(invocation->folder = console_folder(&error))) {
        *status = launch_fail(error);
    }
    return invocation->folder != NULL;
}

void invocation_clear(Invocation *invocation)
{
    settings_clear(&invocation->line);
    g_free((Option *)invocation->table.rows);
    g_clear_pointer(&invocation->names, g_string_chunk_free);
    g_free(invocation->folder);
}

void invocation_draft(const Invocation *invocation, char **environment, Draft *draft)
{
    draft->folder = invocation->folder;
    draft_start(draft, DIALECT_SLURM, DIALECT_SLURM);
    Settings *settings = &draft->settings;
    options_read_variables(&invocation->table, environment, settings);
    for (const OptionVariable *each = invocation->launcher->variables; each && each->name; each++) {
        const char *value = g_environ_getenv(environment, each->name);
        if (text_is_set(value)) {
            settings_add(settings, DIALECT_SLURM, find_row(invocation->table.rows, each->option),
                         value, each->name);
        }
    }
    settings_begin_source(settings);
    WIRE_EACH (setting, &invocation->line) {
        settings_add(settings, DIALECT_SLURM, setting->option, setting->value, NULL);
    }
}

int invocation_refuse(const GError *error)
{
    launch_fail(error);
    if (error->code == ROTA_ERROR_DENIED || !text_is_set(error_subject(error))) {
        return EXIT_FAILURE;
    }
    launch_say("error: Invalid --%s specification", error_subject(error));
    return EXIT_USAGE;
}

int invocation_apply(Draft *draft)
{
    g_autoptr(GError) error = NULL;
    return draft_apply(draft, &error) && launch_patience(&draft->settings, &(int){0}, &error)
               ? EXIT_SUCCESS
               : invocation_refuse(error);
}
