#include "clients/slurm/launch/host/streams.h"

#include "clients/slurm/launch/file_names.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

/* A process that a task left behind may write for ever. */
enum { MAX_DRAIN_READS = 256 };

static int own_copy(int fd)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, STREAM_COUNT);
    if (copy < 0) {
        host_fail("can't make the tasks' streams: %m");
    }
    return copy;
}

static void keep_end(Task *task, int stream, int ours, int theirs)
{
    fcntl(ours, F_SETFL, O_NONBLOCK);
    *(stream == STDIN_FILENO ? &task->input : &task->outlets[stream].fd) = ours;
    task->theirs[stream] = theirs;
}

static void open_pipe(Task *task, int stream)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        host_fail("can't make the tasks' streams: %m");
    }
    keep_end(task, stream, ends[stream == STDIN_FILENO], ends[stream != STDIN_FILENO]);
}

/* Returns the master. With no size it is only there to make stdio flush each line. */
static int open_terminal(const WindowSize *size, int *slave)
{
    int master = -1;
    struct termios modes;
    if (openpty(&master, slave, NULL, NULL,
                size ? &(struct winsize){size->rows, size->columns} : NULL) != 0 ||
        tcgetattr(*slave, &modes) != 0) {
        host_fail("can't open a terminal: %m");
    }
    modes.c_iflag |= IUTF8;
    modes.c_oflag = size ? modes.c_oflag : 0;
    tcsetattr(*slave, TCSANOW, &modes);
    fcntl(master, F_SETFD, FD_CLOEXEC);
    fcntl(*slave, F_SETFD, FD_CLOEXEC);
    return master;
}

/* A file that tasks share is emptied only once. Each reads its input from the start. */
static int open_file(Host *host, Task *task, int stream)
{
    char *path = file_name_fill(host->plan.routes[stream].pattern, task->variables);
    bool is_shared = stream != STDIN_FILENO;
    int fd = is_shared ? GPOINTER_TO_INT(g_hash_table_lookup(host->open_files, path)) : 0;
    fd = fd > 0 ? fd : file_name_open(path, stream, host->plan.append);
    if (fd < 0) {
        task->trouble = g_strdup_printf("can't open %s: %m", path);
    } else if (is_shared) {
        g_hash_table_insert(host->open_files, path, GINT_TO_POINTER(fd));
    }
    return fd;
}

static void open_stream(Host *host, Task *task, int stream)
{
    const Plan *plan = &host->plan;
    const Route *route = &plan->routes[stream];
    int file = text_is_set(route->pattern) ? open_file(host, task, stream) : -1;
    if (file >= 0 && (stream == STDIN_FILENO || !plan->label)) {
        task->theirs[stream] = own_copy(file);
    } else if (route->task != EVERY_TASK && route->task != task->rank) {
        task->theirs[stream] = open("/dev/null", O_RDWR | O_CLOEXEC);
    } else if (plan->unbuffered && stream == STDOUT_FILENO) {
        int slave = -1;
        int master = open_terminal(NULL, &slave);
        keep_end(task, stream, master, slave);
    } else {
        open_pipe(task, stream);
    }
    task->outlets[stream].file = file;
}

void streams_open(Host *host, Task *task)
{
    task->input = task->terminal = -1;
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        task->outlets[stream] = (Outlet){-1, -1, g_string_new(NULL)};
    }
    if (task_has_terminal(host, task)) {
        int slave = -1; /* it stays open here, so that the task may close its own */
        task->terminal = open_terminal(host->plan.terminal, &slave);
        keep_end(task, STDIN_FILENO, own_copy(task->terminal), own_copy(slave));
        keep_end(task, STDOUT_FILENO, own_copy(task->terminal), own_copy(slave));
        task->theirs[STDERR_FILENO] = own_copy(slave);
        return;
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        open_stream(host, task, stream);
    }
}

void streams_resize(const Host *host, WindowSize size)
{
    if (host->tasks.val->terminal >= 0) {
        ioctl(host->tasks.val->terminal, TIOCSWINSZ, &(struct winsize){size.rows, size.columns});
    }
}

/* ---- Input ---- */

void streams_take_input(Host *host, Blob *input)
{
    host->input_ended = input->len == 0;
    g_free(host->input.val);
    host->input = *input;
    *input = (Blob){0};
    /* A terminal has no end but its key. */
    struct termios modes;
    if (host->input_ended && tcgetattr(host->tasks.val->terminal, &modes) == 0) {
        host->input = (Blob){1, g_memdup2(&modes.c_cc[VEOF], 1)};
    }
    WIRE_EACH (task, &host->tasks) {
        task->fed = 0;
    }
}

static void feed(const Host *host, Task *task)
{
    ssize_t count = streams_is_hungry(host, task) ? write(task->input, host->input.val + task->fed,
                                                          host->input.len - task->fed)
                                                  : 0;
    task->fed += MAX(count, 0);
    if (!task->pid || (count < 0 && errno != EAGAIN) ||
        (host->input_ended && task->fed == host->input.len)) {
        close(task->input);
        task->input = -1;
    }
}

void streams_feed(Host *host)
{
    int32_t readers = 0;
    bool is_taken = host->input.len > 0;
    WIRE_EACH (task, &host->tasks) {
        if (task->input >= 0) {
            feed(host, task);
        }
        readers += task->input >= 0;
        is_taken &= !streams_is_hungry(host, task);
    }
    if (is_taken) {
        host->input.len = 0;
        host_send(&(Frame){FRAME_TAKEN, {.number = readers}});
    }
}

/* ---- Output ---- */

static GString *label_lines(const Host *host, const Task *task, const char *text, size_t size)
{
    int width = g_snprintf(NULL, 0, "%u", host->plan.task_hosts.len - 1);
    GString *lines = g_string_sized_new(size);
    for (const char *line = text; line < text + size;) {
        const char *end = memchr(line, '\n', text + size - line);
        end = end ? end : text + size;
        g_string_append_printf(lines, "%*u: ", width, task->rank);
        g_string_append_c(g_string_append_len(lines, line, end - line), '\n');
        line = end + 1;
    }
    return lines;
}

static void emit(const Host *host, Task *task, int stream, size_t size)
{
    Outlet *outlet = &task->outlets[stream];
    if (size == 0) {
        return;
    }
    g_autoptr(GString) labelled =
        host->plan.label ? label_lines(host, task, outlet->line->str, size) : NULL;
    const Blob bytes =
        labelled ? (Blob){labelled->len, labelled->str} : (Blob){size, outlet->line->str};
    if (outlet->file < 0) {
        host_send(
            &(Frame){stream == STDOUT_FILENO ? FRAME_OUTPUT : FRAME_ERRORS, {.bytes = bytes}});
    } else if (!write_whole(outlet->file, bytes.val, bytes.len)) {
        host_fail("can't write the output of task %u: %m", task->rank);
    }
    g_string_erase(outlet->line, 0, (gssize)size);
}

/* Whole lines keep the output of different tasks apart. */
bool streams_pass(const Host *host, Task *task, int stream)
{
    Outlet *outlet = &task->outlets[stream];
    if (outlet->fd < 0) {
        return false;
    }
    char bytes[CHANNEL_CHUNK];
    ssize_t count = read(outlet->fd, bytes, sizeof bytes);
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
        close(outlet->fd);
        outlet->fd = -1;
    }
    GString *line = g_string_append_len(outlet->line, bytes, MAX(count, 0));
    const Plan *plan = &host->plan;
    bool is_prompt = !plan->label && (plan->unbuffered || plan->task_hosts.len == 1 ||
                                      task_has_terminal(host, task));
    const char *last = memrchr(line->str, '\n', line->len);
    size_t whole = last ? (size_t)(last + 1 - line->str) : 0;
    emit(host, task, stream,
         is_prompt || outlet->fd < 0 || line->len - whole >= CHANNEL_CHUNK ? line->len : whole);
    return count > 0;
}

void streams_drain(const Host *host, Task *task)
{
    for (int stream = STDOUT_FILENO; stream < STREAM_COUNT; stream++) {
        for (int reads = 0; reads < MAX_DRAIN_READS && streams_pass(host, task, stream); reads++) {
        }
        emit(host, task, stream, task->outlets[stream].line->len);
    }
}
