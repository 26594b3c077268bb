/* rota-tasks - run a step's tasks on this host for srun, or hold an allocation. */
#include "clients/slurm/launch/host/pmi.h"
#include "clients/slurm/launch/host/pmix_host.h"
#include "clients/slurm/launch/host/start.h"
#include "clients/slurm/launch/host/streams.h"
#include "common/text.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_UP_S = 2 };
enum { FROM_SRUN, CHILDREN, FIRST_TASK };
enum { TASK_PMI = STREAM_COUNT, SOURCES_PER_TASK };

static void signal_tasks(const Host *host, int number)
{
    WIRE_EACH (task, &host->tasks) {
        if (task->pid && killpg(task->pid, number) != 0) {
            kill(task->pid, number);
        }
    }
}

/* What is sent to the run reaches each of its processes, and is meant for the tasks. This one takes
 * a request to stop only while it has none. */
static void block_signals(bool stops_too)
{
    sigset_t blocked;
    sigfillset(&blocked);
    if (!stops_too) {
        sigdelset(&blocked, SIGTERM);
        sigdelset(&blocked, SIGHUP);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

static void begin(Host *host, Plan *plan)
{
    if (plan->format != TASKS_FORMAT) {
        host_fail("srun is of another release than this node's Rota");
    }
    host->plan = *plan;
    *plan = (Plan){0};
    host->open_files = g_hash_table_new(g_str_hash, g_str_equal);
    getrlimit(RLIMIT_NOFILE, &host->files);
    raise_file_limit();
    start_list_tasks(host);
    block_signals(true);
    /* First, as libpmix waits for its port with select(), which takes only low descriptors. */
    if (host->plan.serves_pmix) {
        pmix_host_open(host);
    }
    if (host->plan.serves_pmi) {
        pmi_open(host);
    }
    WIRE_EACH (task, &host->tasks) {
        streams_open(host, task);
    }
    start_tasks(host);

    sigset_t missed;
    sigpending(&missed);
    if (sigismember(&missed, SIGTERM) || sigismember(&missed, SIGHUP)) {
        signal_tasks(host, SIGTERM);
    }
}

static void send_variables(void)
{
    g_auto(TextList) variables = {0};
    for (char **entry = environ; *entry; entry++) {
        if (g_str_has_prefix(*entry, "SLURM_")) {
            text_list_add(&variables, *entry);
        }
    }
    host_send(&(Frame){FRAME_VARIABLES, {.variables = variables}});
}

static void receive(Frame *frame, void *data)
{
    Host *host = data;
    switch (frame->kind) {
    case FRAME_HOLD:
        send_variables();
        break;
    case FRAME_RELEASE:
        exit_like(frame->Frame_u.number);
    case FRAME_PLAN:
        begin(host, &frame->Frame_u.plan);
        break;
    case FRAME_INPUT:
        streams_take_input(host, &frame->Frame_u.bytes);
        break;
    case FRAME_SIGNAL:
        signal_tasks(host, frame->Frame_u.number);
        break;
    case FRAME_RESIZE:
        streams_resize(host, frame->Frame_u.size);
        break;
    default:
        if (frame->kind == FRAME_FENCE && g_str_equal(frame->Frame_u.fence.key, PMI_FENCE_KEY)) {
            pmi_end_barrier(host, &frame->Frame_u.fence.data);
        } else {
            pmix_host_receive(frame);
        }
    }
}

static void hear_srun(Host *host, GByteArray *heard)
{
    uint8_t bytes[CHANNEL_CHUNK];
    ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
    if (count <= 0 && host->tasks.len == 0) {
        sleep(HANG_UP_S); /* the shepherd's SIGHUP records the cause */
        exit_like(SIGHUP);
    }
    /* Tasks that have lost srun are the shepherd's to stop, after whatever grace is due. */
    host->is_deserted = count <= 0;
    GError *error = NULL;
    if (!frames_take(g_byte_array_append(heard, bytes, MAX(count, 0)), receive, host, &error)) {
        host_fail("%s", error->message);
    }
}

G_NORETURN static void finish(Host *host)
{
    int worst = 0;
    WIRE_EACH (task, &host->tasks) {
        streams_drain(host, task);
        worst = shell_status(task->end.status) > shell_status(worst) ? task->end.status : worst;
    }
    pmix_host_close();
    exit_like(worst);
}

static void reap(Host *host, int children)
{
    struct signalfd_siginfo signal;
    if (read(children, &signal, sizeof signal) < 0 || host->tasks.len == 0) {
        return;
    }
    bool is_over = true;
    WIRE_EACH (task, &host->tasks) {
        if (task->pid && waitpid(task->pid, &task->end.status, WNOHANG) > 0) {
            task->pid = 0;
            streams_drain(host, task);
            if (task->pmi >= 0) {
                pmi_serve(host, task); /* an abort is not waited for */
            }
            host_send(&(Frame){FRAME_ENDED, {.end = task->end}});
        }
        is_over &= task->pid == 0;
    }
    if (is_over) {
        finish(host);
    }
}

static void take_turn(Host *host, GByteArray *heard, int children)
{
    size_t count = FIRST_TASK + (size_t)host->tasks.len * SOURCES_PER_TASK;
    g_autofree struct pollfd *sources = g_new(struct pollfd, count);
    sources[FROM_SRUN] = (struct pollfd){host->is_deserted ? -1 : STDIN_FILENO, POLLIN};
    sources[CHILDREN] = (struct pollfd){children, POLLIN};
    WIRE_EACH (task, &host->tasks) {
        struct pollfd *own = &sources[FIRST_TASK + task->local * SOURCES_PER_TASK];
        own[STDIN_FILENO] =
            (struct pollfd){streams_is_hungry(host, task) ? task->input : -1, POLLOUT};
        own[STDOUT_FILENO] = (struct pollfd){task->outlets[STDOUT_FILENO].fd, POLLIN};
        own[STDERR_FILENO] = (struct pollfd){task->outlets[STDERR_FILENO].fd, POLLIN};
        own[TASK_PMI] = (struct pollfd){task->pmi, POLLIN};
    }
    poll(sources, count, -1);
    WIRE_EACH (task, &host->tasks) {
        const struct pollfd *own = &sources[FIRST_TASK + task->local * SOURCES_PER_TASK];
        for (int stream = STDOUT_FILENO; stream < STREAM_COUNT; stream++) {
            if (own[stream].revents) {
                streams_pass(host, task, stream);
            }
        }
        if (own[TASK_PMI].revents) {
            pmi_serve(host, task);
        }
    }
    if (sources[FROM_SRUN].revents) {
        hear_srun(host, heard);
    }
    if (sources[CHILDREN].revents) {
        reap(host, children);
    }
    streams_feed(host);
}

int main(int argc, char **argv)
{
    if (argc > 1 || isatty(STDIN_FILENO)) {
        puts("usage: rota-tasks\nRuns a step's tasks on one host. srun and salloc start it.");
        return argc == 2 && g_str_equal(argv[1], "--help") ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    block_signals(false);
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    int children = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
    if (children < 0) {
        host_fail("signalfd: %m");
    }
    Host host = {0};
    GByteArray *heard = g_byte_array_new();
    for (;;) {
        take_turn(&host, heard, children);
    }
}
