#include "clients/slurm/launch/srun/course.h"

#include "clients/attach/terminal.h"
#include "clients/slurm/launch/srun/ends.h"
#include "common/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNALS, INPUT, FIRST_HOST };
enum { SECOND_INTERRUPT_MS = 1000, BACKGROUND_CHECK_MS = 500 };

/* ---- Streams ---- */

static void write_output(Course *course, int stream, const Blob *bytes)
{
    if (!course->is_mute && !write_whole(course->step->streams[stream], bytes->val, bytes->len)) {
        int cause = errno;
        if (cause != EPIPE) {
            launch_say("error: can't write the tasks' output: %m");
        }
        course->is_mute = true;
        course_give_up(course, cause == EPIPE ? SIGPIPE : W_EXITCODE(EXIT_FAILURE, 0));
    }
}

static bool wants_input(const Course *course)
{
    return course->has_input && !memchr(course->owes, true, course->step->receipt.parts.len) &&
           course->has_readers;
}

/* Reading the terminal from the background would stop srun. */
static bool is_in_background(int fd)
{
    pid_t owner = tcgetpgrp(fd);
    return owner > 0 && owner != getpgrp();
}

static void send_input(Course *course)
{
    char bytes[CHANNEL_CHUNK];
    ssize_t count = read(course->step->streams[STDIN_FILENO], bytes, sizeof bytes);
    if (count < 0 && errno == EAGAIN) {
        return;
    }
    course->has_input = count > 0;
    course->has_readers = false;
    for (guint host = 0; host < course->step->receipt.parts.len; host++) {
        course->owes[host] = course->step->links[host].channel != NULL;
    }
    course_send(course, &(Frame){FRAME_INPUT, {.bytes = {MAX(count, 0), bytes}}});
}

static void receive(Frame *frame, void *data)
{
    Course *course = data;
    int number = frame->Frame_u.number;
    g_autoptr(GError) error = NULL;
    switch (frame->kind) {
    case FRAME_OUTPUT:
    case FRAME_ERRORS:
        write_output(course, frame->kind == FRAME_OUTPUT ? STDOUT_FILENO : STDERR_FILENO,
                     &frame->Frame_u.bytes);
        break;
    case FRAME_TAKEN:
        course->owes[course->host] = false;
        course->has_readers |= number > 0;
        break;
    case FRAME_ENDED:
        course_end_task(course, &frame->Frame_u.end);
        break;
    case FRAME_JOINED:
        course->uses_mpi = true;
        break;
    case FRAME_ABORT:
        course_give_up(course,
                       W_EXITCODE(number & UINT8_MAX ? number & UINT8_MAX : number != 0, 0));
        break;
    default:
        if (!fences_receive(course->fences, course->step, frame, &error)) {
            course_give_up(course, W_EXITCODE(launch_fail(error), 0));
        }
    }
}

/* ---- Signals ---- */

static sigset_t own_signals(void)
{
    static const int numbers[] = {SIGALRM, SIGINT,  SIGPIPE, SIGQUIT,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        sigaddset(&set, numbers[i]);
    }
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) { /* nohup */
        sigaddset(&set, SIGHUP);
    }
    return set;
}

void course_block_signals(void)
{
    const sigset_t set = own_signals();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static void interrupt(Course *course)
{
    const Settings *settings = &course->step->draft.settings;
    const StepName name = step_name(course->step);
    if (settings_find(settings, "quit-on-interrupt")) {
        course_stop(course, SIGKILL);
    } else if (settings_find(settings, "disable-status") ||
               (course->interrupt_ms && now_ms() - course->interrupt_ms <= SECOND_INTERRUPT_MS)) {
        launch_say("sending Ctrl-C to %s", name.text);
        course_stop(course, course->is_stopping ? SIGKILL : SIGINT);
    } else {
        guint running = 0;
        for (guint task = 0; task < course->step->wishes.plan.task_hosts.len; task++) {
            running += !course->ended[task];
        }
        launch_say("interrupt (one more within 1 sec to abort)");
        launch_say("%s: %u of %u tasks running", name.text, running,
                   course->step->wishes.plan.task_hosts.len);
    }
    course->interrupt_ms = now_ms();
}

static void take_signal(Course *course, int number)
{
    if (number == SIGINT) {
        interrupt(course);
    } else if (number == SIGWINCH) {
        course_send(course, &(Frame){FRAME_RESIZE, {.size = terminal_size()}});
    } else if (number == SIGTERM || number == SIGHUP || number == SIGQUIT) {
        launch_say("forcing job termination");
        course_stop(course, number == SIGQUIT ? SIGKILL : number);
    } else if (number != SIGPIPE) {
        course_signal(course, number);
    }
}

/* ---- The loop ---- */

/* Returns how long there is until the tasks are killed, for poll(). */
static int keep_time(Course *course)
{
    int64_t left_ms = course->kill_ms - now_ms();
    if (course->kill_ms && left_ms <= 0) {
        if (!course->is_stopping) {
            launch_say("First task exited %us ago", course->step->wishes.wait_s);
        }
        course_stop(course, SIGKILL);
        course->kill_ms = 0;
    }
    return course->kill_ms ? (int)MIN(left_ms, INT_MAX) : -1;
}

/* Returns false once all hosts have ended. */
static bool take_turn(Course *course, struct pollfd *sources)
{
    Step *step = course->step;
    guint hosts = step->receipt.parts.len;
    int wait_ms = keep_time(course);
    int input = wants_input(course) ? step->streams[STDIN_FILENO] : -1;
    if (input >= 0 && is_in_background(input)) {
        input = -1;
        wait_ms = (int)MIN((guint)wait_ms, BACKGROUND_CHECK_MS);
    }
    sources[INPUT] = (struct pollfd){input, POLLIN};
    for (guint host = 0; host < hosts; host++) {
        sources[FIRST_HOST + host] = link_source(&step->links[host]);
    }
    poll(sources, FIRST_HOST + hosts, wait_ms);

    struct signalfd_siginfo signal;
    if (sources[SIGNALS].revents && read(sources[SIGNALS].fd, &signal, sizeof signal) > 0) {
        take_signal(course, (int)signal.ssi_signo);
    }
    if (sources[INPUT].revents && !is_in_background(input)) {
        send_input(course);
    }
    bool going = false;
    for (course->host = 0; course->host < hosts; course->host++) {
        Link *link = &step->links[course->host];
        if (sources[FIRST_HOST + course->host].revents) {
            link_pump(link, receive, course);
            if (!link->channel) {
                course_end_host(course, &link->outcome);
            }
            course_react(course);
        }
        going |= link->channel != NULL;
    }
    return going;
}

int course_follow(Step *step)
{
    const Plan *plan = &step->wishes.plan;
    const Route *input = &plan->routes[STDIN_FILENO];
    g_autoptr(Fences) fences = fences_new();
    g_autofree bool *ended = g_new0(bool, plan->task_hosts.len);
    g_autofree bool *owes = g_new0(bool, plan->hosts.len);
    Course course = {step,
                     fences,
                     .ended = ended,
                     .owes = owes,
                     .has_readers = true,
                     .has_input =
                         !text_is_set(input->pattern) &&
                         (input->task == EVERY_TASK || input->task < plan->task_hosts.len)};

    const sigset_t signals = own_signals();
    g_autofree struct pollfd *sources = g_new(struct pollfd, FIRST_HOST + plan->hosts.len);
    sources[SIGNALS] = (struct pollfd){signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), POLLIN};
    if (plan->terminal) {
        terminal_make_raw();
    }
    while (take_turn(&course, sources)) {
    }
    terminal_restore();
    close(sources[SIGNALS].fd);
    return course.worst;
}
