#include "clients/console.h"

#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

void console_say(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *shown = text_printable(line);
    if (stream != stdout) {
        fflush(stdout);
    }
    fprintf(stream, "%s\n", shown);
}

void console_warn(const char *prefix, TextList *warnings)
{
    WIRE_EACH (warning, warnings) {
        console_say(stderr, "%s%s", prefix, *warning);
    }
    wire_clear(WIRE(TextList), warnings);
}

int console_help(const char *usage, const OptionTable *table, OptionUse use)
{
    g_autofree char *help = options_help(table, use);
    printf("%susage: %s\n%s",
           table->dialect == DIALECT_GRIDENGINE ? GRIDENGINE_VERSION_LINE "\n" : "", usage, help);
    return EXIT_SUCCESS;
}

int console_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout)) {
        return status;
    }
    fprintf(stderr, "%s: error: the answer could not be written to standard output\n",
            program_invocation_short_name);
    return status ? status : EXIT_FAILURE;
}

char *console_folder(GError **error)
{
    char *folder = get_current_dir_name();
    if (!folder) {
        error_fill_errno(error, "cannot tell the current folder");
    }
    return folder;
}
