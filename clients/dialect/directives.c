#include "clients/dialect/directives.h"

#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/slurm/options.h"
#include "clients/dialect/words.h"
#include "common/text.h"

#include <string.h>

enum { MAX_LATE_WARNINGS = 10 };

const char *directives_prefix(Dialect dialect)
{
    return dialect == DIALECT_SLURM ? "#SBATCH" : "#$";
}

bool directives_line_is_command(const char *line)
{
    return !strchr("#\n", line[strspn(line, " \t\f\v")]);
}

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end ? end + 1 : NULL;
}

static const char *after_prefix(const char *line, const char *prefix)
{
    size_t length = strlen(prefix);
    return length > 0 && strncmp(line, prefix, length) == 0 ? line + length : NULL;
}

bool directives_present(const char *text, Dialect dialect)
{
    for (const char *line = text; line; line = next_line(line)) {
        const char *rest = after_prefix(line, directives_prefix(dialect));
        if (dialect == DIALECT_SLURM && (rest || directives_line_is_command(line))) {
            return rest != NULL;
        }
        /* #$HOME/bin/run is a command that was commented out, and tells of no dialect. */
        rest = rest ? rest + strspn(rest, " \t") : "";
        if (*rest == '-' || words_pasted_dash(rest)) {
            return true;
        }
    }
    return false;
}

Dialect directives_dialect(const char *text, Dialect fallback)
{
    Dialect other = fallback == DIALECT_SLURM ? DIALECT_GRIDENGINE : DIALECT_SLURM;
    return !directives_present(text, fallback) && directives_present(text, other) ? other
                                                                                  : fallback;
}

static bool read_directive(const ScriptSource *script, const char *rest, guint number,
                           Settings *settings, GError **error)
{
    g_autofree char *origin = g_strdup_printf("%s:%u", script->name, number);
    g_autofree char *options = g_strndup(rest, strcspn(rest, "\n"));
    OptionPlace place = {script->dialect == DIALECT_SLURM ? &slurm_options : &gridengine_options,
                         ON_SCRIPT, origin};
    guint first = settings->len;
    if (!options_read_line(&place, options, settings, error)) {
        return false;
    }
    for (guint i = first; i < settings->len; i++) {
        settings->val[i].line = number;
    }
    return true;
}

bool directives_read(const ScriptSource *script, Settings *settings, TextList *warnings,
                     GError **error)
{
    const char *prefix = script->prefix ? script->prefix : directives_prefix(script->dialect);
    guint first_command = 0;
    guint late = 0;
    guint number = 1;
    settings_begin_source(settings);
    for (const char *line = script->text; line; line = next_line(line), number++) {
        const char *rest = after_prefix(line, prefix);
        if (!rest) {
            first_command =
                !first_command && directives_line_is_command(line) ? number : first_command;
        } else if (!first_command || script->dialect == DIALECT_GRIDENGINE) {
            if (!read_directive(script, rest, number, settings, error)) {
                return false;
            }
        } else if (late++ < MAX_LATE_WARNINGS) {
            *WIRE_PUSH(warnings) = g_strdup_printf(
                "%s:%u: this %s line is ignored; move it above the command on line %u",
                script->name, number, prefix, first_command);
        }
    }
    return true;
}
