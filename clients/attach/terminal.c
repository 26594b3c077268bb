#include "clients/attach/terminal.h"

#include <stdatomic.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* A process has one terminal, and the thread that takes signals must be able to restore it. */
static struct termios saved;
static atomic_bool is_raw;

WindowSize terminal_size(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        struct winsize size;
        if (ioctl(fd, TIOCGWINSZ, &size) == 0) {
            return (WindowSize){size.ws_row, size.ws_col};
        }
    }
    return (WindowSize){24, 80};
}

void terminal_make_raw(void)
{
    if (tcgetattr(STDIN_FILENO, &saved) == 0) {
        struct termios raw = saved;
        cfmakeraw(&raw);
        is_raw = true;
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    }
}

void terminal_restore(void)
{
    if (atomic_exchange(&is_raw, false)) {
        tcsetattr(STDIN_FILENO, TCSANOW, &saved);
    }
}
