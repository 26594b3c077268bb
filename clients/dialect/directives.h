/* directives.h - the #$ and #SBATCH lines of a script. */
#pragma once

#include "clients/dialect/option.h"

typedef struct {
    const char *name; /* for messages */
    const char *text; /* from script_read() */
    Dialect dialect;
    const char *prefix; /* NULL for the dialect's own; "" for no directives at all */
} ScriptSource;

const char *directives_prefix(Dialect dialect);

/* True if a line is neither blank nor a comment. Slurm reads no further than the first such. */
bool directives_line_is_command(const char *line);

/* True if the script holds a directive that the dialect would read as options. */
bool directives_present(const char *text, Dialect dialect);

/* The dialect of the directives; `fallback` if there are none, or both kinds. */
Dialect directives_dialect(const char *text, Dialect fallback);

/* Appends the settings, as a source of their own, and a warning for each line that comes too late.
 */
bool directives_read(const ScriptSource *script, Settings *settings, TextList *warnings,
                     GError **error);
