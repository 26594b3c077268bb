#include "clients/gridengine/jsv/child.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_LINE = 1 << 20 };

struct Child {
    GPid pid;
    int input[2]; /* the reading end stays open here too, so that no write raises SIGPIPE */
    int output;
    GString *unsent;
    GString *unread;
};

static void set_up(G_GNUC_UNUSED void *data)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

Child *child_start(const char *path, GError **error)
{
    g_autofree Child *child = g_new0(Child, 1);
    if (pipe2(child->input, O_CLOEXEC) != 0) {
        error_fill_errno(error, "cannot make a pipe");
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes_and_fds(NULL, (const char *const[]){path, NULL}, NULL,
                                          G_SPAWN_DO_NOT_REAP_CHILD, set_up, NULL, child->input[0],
                                          -1, -1, NULL, NULL, 0, &child->pid, NULL, &child->output,
                                          NULL, &cause)) {
        close(child->input[0]);
        close(child->input[1]);
        error_fill(error, ROTA_ERROR_SYSTEM, NULL, "%s", cause->message);
        return NULL;
    }
    g_unix_set_fd_nonblocking(child->input[1], TRUE, NULL);
    child->unsent = g_string_new(NULL);
    child->unread = g_string_new(NULL);
    return g_steal_pointer(&child);
}

static void send_some(Child *child)
{
    ssize_t count = write(child->input[1], child->unsent->str, child->unsent->len);
    g_string_erase(child->unsent, 0, MAX(count, 0));
}

/* Waits until some text has gone either way. */
static bool exchange(Child *child, int64_t deadline_us, GError **error)
{
    struct pollfd ends[] = {{child->output, POLLIN},
                            {child->unsent->len ? child->input[1] : -1, POLLOUT}};
    int64_t left_ms = (deadline_us - g_get_monotonic_time()) / 1000;
    if (left_ms <= 0 || poll(ends, G_N_ELEMENTS(ends), (int)MIN(left_ms, INT_MAX)) == 0) {
        return error_set(error, ROTA_ERROR_UNREACHABLE, "its time is up");
    }
    if (ends[1].revents) {
        send_some(child);
    }
    if (ends[0].revents) {
        char block[4096];
        ssize_t count = read(child->output, block, sizeof block);
        if (count == 0 || (count < 0 && errno != EINTR)) {
            return error_set(error, ROTA_ERROR_SYSTEM, "it has ended");
        }
        g_string_append_len(child->unread, block, MAX(count, 0));
    }
    return child->unread->len <= MAX_LINE ||
           error_set(error, ROTA_ERROR_LIMIT, "a line of it passes the limit of 1 MiB");
}

void child_end(Child *child, int patience_ms)
{
    send_some(child);
    g_string_truncate(child->unsent, 0);
    close(child->input[1]);

    g_autoptr(GError) end = NULL;
    int64_t deadline_us = g_get_monotonic_time() + patience_ms * G_TIME_SPAN_MILLISECOND;
    while (exchange(child, deadline_us, &end)) {
        g_string_truncate(child->unread, 0);
    }
    /* One that has ended by itself may leave a helper behind on purpose. */
    if (end->code != ROTA_ERROR_SYSTEM) {
        killpg(child->pid, SIGKILL);
    }
    kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);

    close(child->input[0]);
    close(child->output);
    g_string_free(child->unsent, TRUE);
    g_string_free(child->unread, TRUE);
    g_free(child);
}

void child_say(Child *child, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    for (const char *at = line; *at; at++) {
        if (*at == '\n' || *at == '\r') {
            g_string_append(child->unsent, *at == '\n' ? "\\n" : "\\r");
        } else {
            g_string_append_c(child->unsent, *at);
        }
    }
    g_string_append_c(child->unsent, '\n');
}

char *child_listen(Child *child, int64_t deadline_us, GError **error)
{
    GString *unread = child->unread;
    const char *end = NULL;
    while (!(end = memchr(unread->str, '\n', unread->len))) {
        if (!exchange(child, deadline_us, error)) {
            return NULL;
        }
    }
    char *line = g_strndup(unread->str, end - unread->str);
    g_string_erase(unread, 0, end - unread->str + 1);
    return g_strchomp(line);
}
