#include "qmaster/fleets/program.h"

#include "common/units.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT_BYTES = 4096 };

struct Program {
    char *name;
    pid_t pid;
    int process; /* a pidfd */
    int output;  /* no pipe, as what the program leaves running may keep that open */
    int64_t timeout_s;
    bool is_overdue;
    uv_poll_t watch;
    uv_timer_t deadline;
    int open_handles;
    ProgramEnded ended;
    void *data;
};

static void program_free(Program *program)
{
    if (program->process >= 0) {
        close(program->process);
    }
    if (program->output >= 0) {
        close(program->output);
    }
    g_free(program->name);
    g_free(program);
}

static void on_closed(uv_handle_t *handle)
{
    Program *program = handle->data;
    if (--program->open_handles == 0) {
        program_free(program);
    }
}

static int reap(Program *program)
{
    int status = 0;
    waitpid(program->pid, &status, 0);
    uv_close((uv_handle_t *)&program->watch, on_closed);
    uv_close((uv_handle_t *)&program->deadline, on_closed);
    return status;
}

/* Logs the end of its output, and returns the last line. */
static char *log_output(const Program *program)
{
    char text[KEPT_BYTES + 1] = {0};
    const off_t size = lseek(program->output, 0, SEEK_END);
    const ssize_t count = pread(program->output, text, KEPT_BYTES, MAX(size - KEPT_BYTES, 0));
    const char *last = "";
    for (char *rest = count > 0 ? text : NULL; rest;) {
        const char *line = g_strchomp(strsep(&rest, "\n"));
        if (*line) {
            g_message("%s: %s", program->name, line);
            last = line;
        }
    }
    return g_strndup(last, MAX_NAME);
}

static void on_ended(uv_poll_t *watch, G_GNUC_UNUSED int poll_status, G_GNUC_UNUSED int events)
{
    Program *program = watch->data;
    const int status = reap(program);
    g_autofree char *last = log_output(program);
    g_autofree char *how =
        program->is_overdue
            ? g_strconcat("did not end within ", units_time(program->timeout_s).text, NULL)
        : WIFEXITED(status) ? g_strdup_printf("exited with status %d", WEXITSTATUS(status))
                            : g_strdup_printf("was killed by signal %d", WTERMSIG(status));
    g_autofree char *failure = g_strconcat(how, *last ? ": " : "", last, NULL);
    program->ended(status == 0 ? NULL : failure, program->data);
}

static void on_deadline(uv_timer_t *timer)
{
    Program *program = timer->data;
    program->is_overdue = true;
    kill(-program->pid, SIGKILL);
}

/* libuv would fork, which holds up a large qmaster while its page tables are copied. */
static int spawn(Program *program, char **words, char **environment)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, program->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, program->output, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int status =
        posix_spawn(&program->pid, words[0], &files, &attributes, words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return status;
}

Program *program_start(uv_loop_t *loop, char **words, char **environment, int64_t timeout_s,
                       ProgramEnded ended, void *data, GError **error)
{
    Program *program = g_new(Program, 1);
    *program = (Program){g_strdup(words[0]),
                         .process = -1,
                         memfd_create("output", MFD_CLOEXEC),
                         timeout_s,
                         .open_handles = 2,
                         ended,
                         data};
    int cause = program->output < 0 ? errno : spawn(program, words, environment);
    if (cause == 0 && (program->process = pidfd_open(program->pid, 0)) < 0) {
        cause = errno;
        kill(-program->pid, SIGKILL);
        waitpid(program->pid, NULL, 0);
    }
    if (cause != 0) {
        error_fill(error, ROTA_ERROR_SYSTEM, NULL, "%s can't be run: %s", words[0],
                   g_strerror(cause));
        program_free(program);
        return NULL;
    }
    uv_poll_init(loop, &program->watch, program->process);
    uv_timer_init(loop, &program->deadline);
    program->watch.data = program->deadline.data = program;
    uv_poll_start(&program->watch, UV_READABLE, on_ended);
    uv_timer_start(&program->deadline, on_deadline, timeout_s * 1000, 0);
    return program;
}

void program_abandon(Program *program)
{
    kill(-program->pid, SIGKILL);
    reap(program);
}
