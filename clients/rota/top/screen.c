#include "clients/rota/top/screen.h"

#include "common/text.h"

#include <curses.h>
#include <poll.h>
#include <unistd.h>

/* It rests so many times as long as a refresh took, so that a busy qmaster is asked less. */
enum { REST_FACTOR = 20, MAX_REST_MS = 60 * 1000 };

typedef struct {
    Board *board;
    char *trouble; /* why the board is stale */
    Pane focus;
    int first[PANES]; /* the line on top, after the heading */
    int heights[PANES];
} Screen;

/* A character that does not fit is left out, where ncurses would wrap it. */
static void put_line(int y, const char *text, chtype style)
{
    attrset(style);
    mvhline(y, 0, ' ' | style, COLS);
    move(y, 0);
    for (const char *at = text; *at && getcury(stdscr) == y; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (getcurx(stdscr) + 1 + g_unichar_iswide(character) > COLS) {
            break;
        }
        bool is_shown = character < 0x80 || (g_get_charset(NULL) && g_unichar_isprint(character));
        if ((is_shown ? addnstr(at, (int)(g_utf8_next_char(at) - at)) : addch('?')) == ERR) {
            break;
        }
    }
}

static int lines_in(const Screen *screen, Pane pane)
{
    return (int)screen->board->panes[pane].len - 1;
}

/* Deals the rows to the panes in turn, to each as many as it can use. */
static void share_rows(Screen *screen, int rows)
{
    for (Pane pane = 0; pane < PANES; pane++) {
        screen->heights[pane] = 0;
    }
    for (int before = rows + 1; rows > 0 && rows < before;) {
        before = rows;
        for (Pane pane = 0; pane < PANES && rows > 0; pane++) {
            bool wants = screen->heights[pane] < lines_in(screen, pane);
            screen->heights[pane] += wants;
            rows -= wants;
        }
    }
}

static void draw(Screen *screen)
{
    erase();
    put_line(0, screen->board->summary, A_BOLD);
    share_rows(screen, LINES - 2 - 2 * PANES);
    int y = 1;
    for (Pane pane = 0; pane < PANES && y + 2 < LINES; pane++) {
        char **lines = screen->board->panes[pane].val;
        int *first = &screen->first[pane];
        *first = CLAMP(*first, 0, lines_in(screen, pane) - screen->heights[pane]);
        put_line(++y, lines[0], pane == screen->focus ? A_REVERSE : A_UNDERLINE);
        for (int i = 0; i < screen->heights[pane]; i++) {
            put_line(++y, lines[1 + *first + i], A_NORMAL);
        }
        y++;
    }
    Pane focus = screen->focus;
    int shown = screen->heights[focus];
    g_autofree char *help = g_strdup_printf(
        "%d-%d of %d   q quit   Tab next pane   arrows, PgUp, PgDn, Home, End scroll",
        screen->first[focus] + (shown > 0), screen->first[focus] + shown, lines_in(screen, focus));
    put_line(LINES - 1, text_or(screen->trouble, help), screen->trouble ? A_REVERSE : A_DIM);
    refresh();
}

static void obey(Screen *screen, int key)
{
    int page = MAX(screen->heights[screen->focus], 1);
    int all = lines_in(screen, screen->focus);
    const int moves[][2] = {{KEY_UP, -1}, {KEY_DOWN, 1},      {'k', -1},
                            {'j', 1},     {KEY_PPAGE, -page}, {KEY_NPAGE, page},
                            {' ', page},  {KEY_HOME, -all},   {KEY_END, all}};
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        screen->first[screen->focus] += key == moves[i][0] ? moves[i][1] : 0;
    }
    screen->focus = (screen->focus + (key == '\t') + (key == KEY_BTAB) * (PANES - 1)) % PANES;
}

static int terminal_events(void)
{
    struct pollfd terminal = {STDIN_FILENO, POLLIN};
    return poll(&terminal, 1, 0) > 0 ? terminal.revents : 0;
}

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

/* Returns when the next is due. A key ends a call, so that a qmaster that hangs keeps no one. */
static int64_t update(Screen *screen, Client *client, const char *user, int interval_ms)
{
    g_autoptr(GError) error = NULL;
    int64_t start_ms = now_ms();
    if (board_refresh(screen->board, client, user, &error)) {
        g_clear_pointer(&screen->trouble, g_free);
        return now_ms() + MAX(interval_ms, MIN(REST_FACTOR * (now_ms() - start_ms), MAX_REST_MS));
    }
    if (!terminal_events()) {
        g_autofree char *message = g_strconcat("trying again: ", error->message, NULL);
        g_free(screen->trouble);
        screen->trouble = text_printable(message);
    }
    return now_ms() + interval_ms;
}

bool screen_run(Board *board, Client *client, const char *user, int interval_ms, GError **error)
{
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    if (!terminal) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "the terminal \"%s\" is not known; set TERM, or use --once",
                         text_or(g_getenv("TERM"), ""));
    }
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    curs_set(0);
    client_set_patience(client, 0);
    client_set_stop(client, STDIN_FILENO);

    Screen screen = {board, .focus = PANE_JOBS};
    int64_t due_ms = now_ms() + interval_ms;
    for (int key = ERR; key != 'q' && key != 'Q' && !(terminal_events() & ~POLLIN); key = getch()) {
        obey(&screen, key);
        if (key == ERR && now_ms() >= due_ms) {
            due_ms = update(&screen, client, user, interval_ms);
        }
        draw(&screen);
        timeout((int)MAX(due_ms - now_ms(), 0));
    }
    endwin();
    delscreen(terminal);
    g_free(screen.trouble);
    return true;
}
