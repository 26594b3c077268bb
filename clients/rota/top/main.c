/* rota-top - what `rota top` runs, so that only it loads ncurses. */
#include "clients/console.h"
#include "clients/rota/commands.h"
#include "clients/rota/top/screen.h"
#include "common/text.h"

#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

static void print_board(const Board *board)
{
    puts(board->summary);
    for (Pane pane = 0; pane < PANES; pane++) {
        putchar('\n');
        WIRE_EACH (line, &board->panes[pane]) {
            puts(*line);
        }
    }
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_set_prgname("rota top");
    gboolean once = FALSE;
    double interval_s = 2;
    g_autofree char *named = NULL;
    const GOptionEntry entries[] = {
        {"once", '1', 0, G_OPTION_ARG_NONE, &once, "Print it once, as when there is no terminal"},
        {"interval", 'i', 0, G_OPTION_ARG_DOUBLE, &interval_s,
         "Refresh no more often than this (2)", "SECONDS"},
        {"user", 'u', 0, G_OPTION_ARG_STRING, &named, "Show these users' jobs instead of one's own",
         "PATTERN"},
        {NULL},
    };
    if (!command_parse(&argc, &argv, NULL, entries)) {
        return EXIT_USAGE;
    }
    if (!(interval_s >= 0.2 && interval_s <= 3600)) {
        return command_misused("--interval takes 0.2 to 3600 seconds");
    }
    const char *user = text_or(named, g_get_user_name());
    g_autoptr(Client) client = client_new();
    g_autoptr(GError) error = NULL;
    g_auto(Board) board = {0};
    if (!board_refresh(&board, client, user, &error)) {
        return command_fail(error);
    }
    if (once || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
        g_strcmp0(g_getenv("TERM"), "dumb") == 0) {
        print_board(&board);
        return console_finish(EXIT_SUCCESS);
    }
    return screen_run(&board, client, user, (int)(interval_s * 1000), &error) ? EXIT_SUCCESS
                                                                              : command_fail(error);
}
