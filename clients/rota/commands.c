#include "clients/rota/commands.h"

#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>

int command_fail(const GError *error)
{
    g_autofree char *shown = text_printable(error->message);
    fprintf(stderr, "%s: %s\n", g_get_prgname(), shown);
    return EXIT_FAILURE;
}

int command_misused(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *shown = text_printable(message);
    fprintf(stderr, "%s: %s; see \"%s --help\"\n", g_get_prgname(), shown, g_get_prgname());
    return EXIT_USAGE;
}

bool command_parse(int *argc, char ***argv, const char *operands, const GOptionEntry *entries)
{
    g_autoptr(GOptionContext) context = g_option_context_new(operands);
    g_option_context_set_strict_posix(context, operands && g_str_has_prefix(operands, "--"));
    if (entries) {
        g_option_context_add_main_entries(context, entries, NULL);
    }
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, argc, argv, &error)) {
        command_misused("%s", error->message);
        return false;
    }
    if (*argc > 1 && g_str_equal((*argv)[1], "--")) {
        (*argv)++;
        (*argc)--;
    }
    if (*argc > 1 && !operands) {
        command_misused("unexpected \"%s\"", (*argv)[1]);
        return false;
    }
    return true;
}
