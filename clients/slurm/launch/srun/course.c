#include "clients/slurm/launch/srun/course.h"

#include "clients/attach/terminal.h"
#include "clients/slurm/launch/srun/fences.h"
#include "common/ranges.h"
#include "common/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNALS, INPUT, FIRST_HOST };
enum { SECOND_INTERRUPT_MS = 1000, BACKGROUND_CHECK_MS = 500 };

typedef struct {
    Step *step;
    Fences *fences;
    guint host; /* that is being heard */

    bool *ended;      /* by task */
    int worst;        /* a status of wait() */
    bool is_decided;  /* later ends only follow from that one */
    RangeList untold; /* tasks of that host that have failed alike, */
    int untold_status;

    bool *owes; /* by host: it has not yet taken the last input */
    bool has_input;
    bool has_readers;
    bool is_mute; /* nothing reads the output any more */

    bool uses_mpi;
    bool lacks_member; /* a task has gone without finishing MPI */
    bool is_stopping;
    bool is_told_stopped;
    int64_t kill_ms; /* 0 if never */
    int64_t interrupt_ms;
} Course;

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static void send_all(const Course *course, const Frame *frame)
{
    for (guint host = 0; host < course->step->receipt.parts.len; host++) {
        link_send(&course->step->links[host], frame);
    }
}

static void send_signal(const Course *course, int number)
{
    send_all(course, &(Frame){FRAME_SIGNAL, {.number = number}});
}

/* SIGKILL follows after the grace that a cancelled job has. */
static void stop(Course *course, int number)
{
    if (!course->is_stopping) {
        course->kill_ms = now_ms() + course->step->draft.spec.stop_grace_s * 1000L;
    }
    course->is_stopping = true;
    send_signal(course, number);
}

static void note_status(Course *course, int status)
{
    if (!course->is_decided && shell_status(status) > shell_status(course->worst)) {
        course->worst = status;
    }
}

static void give_up(Course *course, int status)
{
    note_status(course, status);
    course->is_decided = true;
    stop(course, SIGKILL);
}

/* ---- The ends of tasks ---- */

static void tell_failures(Course *course)
{
    if (course->untold.len == 0) {
        return;
    }
    int status = course->untold_status;
    g_autofree char *tasks = ranges_format(&course->untold);
    g_autofree char *how = WIFSIGNALED(status)
                               ? g_strconcat(g_strsignal(WTERMSIG(status)),
                                             WCOREDUMP(status) ? " (core dumped)" : "", NULL)
                               : g_strdup_printf("Exited with exit code %d", WEXITSTATUS(status));
    launch_say("error: %s: task%s %s: %s", course->step->wishes.plan.hosts.val[course->host],
               ranges_count(&course->untold) > 1 ? "s" : "", tasks, how);
    wire_clear(WIRE(RangeList), &course->untold);
}

static void note_failure(Course *course, uint32_t task, int status)
{
    RangeList *untold = &course->untold;
    Range *last = untold->len ? &untold->val[untold->len - 1] : NULL;
    if (last && status == course->untold_status && task == last->last + 1) {
        last->last++;
        return;
    }
    if (last && (status != course->untold_status || task < last->last)) {
        tell_failures(course);
    }
    course->untold_status = status;
    ranges_add(untold, task, task, 1);
}

static void end_task(Course *course, const TaskEnd *end)
{
    const Wishes *wishes = &course->step->wishes;
    if (end->task >= wishes->plan.task_hosts.len || course->ended[end->task]) {
        return;
    }
    course->ended[end->task] = true;
    if (end->task == 0) {
        terminal_restore();
    }
    note_status(course, end->status);
    if (end->status) {
        note_failure(course, end->task, end->status);
    }
    course->lacks_member |= !end->left && (end->joined || end->status);
    if (wishes->wait_s && !course->kill_ms) {
        course->kill_ms = now_ms() + wishes->wait_s * 1000L;
    }
}

static bool has_tasks_left(const Course *course)
{
    return memchr(course->ended, false, course->step->wishes.plan.task_hosts.len);
}

/* The others of an MPI program would wait for ever for one that has gone. */
static void react(Course *course)
{
    tell_failures(course);
    bool is_doomed = (course->uses_mpi && course->lacks_member) ||
                     (course->worst && course->step->wishes.kills_on_failure);
    if (is_doomed && !course->is_stopping && has_tasks_left(course)) {
        launch_say("Terminating %s", step_name(course->step).text);
        course->is_decided = course->worst && !course->step->wishes.kills_on_failure;
        stop(course, SIGTERM);
    }
}

static void tell_stopped(Course *course, const Outcome *outcome)
{
    const Plan *plan = &course->step->wishes.plan;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *moment = g_date_time_format(now, "%FT%T");
    const char *host = plan->hosts.val[course->host];
    console_say(stderr, "slurmstepd-%s: error: *** STEP %u.%u ON %s CANCELLED AT %s%s ***", host,
                plan->job, plan->step, host, moment,
                outcome->cause == END_TIMEOUT ? " DUE TO TIME LIMIT" : "");
    course->is_told_stopped = true;
}

/* Tasks that nobody has told of have ended with their host's run. */
static void end_host(Course *course, const Outcome *outcome)
{
    const Plan *plan = &course->step->wishes.plan;
    bool is_stopped = outcome->cause == END_CANCELLED || outcome->cause == END_TIMEOUT;
    int status = outcome->signal ? outcome->signal : W_EXITCODE(MAX(outcome->exit_status, 1), 0);
    bool is_sudden = false;
    for (uint32_t task = 0; task < plan->task_hosts.len; task++) {
        if (plan->task_hosts.val[task] == course->host && !course->ended[task]) {
            is_sudden = true;
            end_task(course, &(TaskEnd){task, status});
        }
    }
    course->owes[course->host] = false;
    if (is_stopped && !course->is_told_stopped) {
        tell_stopped(course, outcome);
    } else if (is_sudden && !is_stopped) {
        if (text_is_set(outcome->message)) {
            launch_say("error: %s: %s", plan->hosts.val[course->host], outcome->message);
        }
        stop(course, SIGKILL);
    }
}

/* ---- Streams ---- */

static void write_output(Course *course, int stream, const Blob *bytes)
{
    if (!course->is_mute && !write_whole(course->step->streams[stream], bytes->val, bytes->len)) {
        int cause = errno;
        if (cause != EPIPE) {
            launch_say("error: can't write the tasks' output: %m");
        }
        course->is_mute = true;
        give_up(course, cause == EPIPE ? SIGPIPE : W_EXITCODE(EXIT_FAILURE, 0));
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
    send_all(course, &(Frame){FRAME_INPUT, {.bytes = {MAX(count, 0), bytes}}});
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
        end_task(course, &frame->Frame_u.end);
        break;
    case FRAME_JOINED:
        course->uses_mpi = true;
        break;
    case FRAME_ABORT:
        give_up(course, W_EXITCODE(number & UINT8_MAX ? number & UINT8_MAX : number != 0, 0));
        break;
    default:
        if (!fences_receive(course->fences, course->step, frame, &error)) {
            give_up(course, W_EXITCODE(launch_fail(error), 0));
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
        stop(course, SIGKILL);
    } else if (settings_find(settings, "disable-status") ||
               (course->interrupt_ms && now_ms() - course->interrupt_ms <= SECOND_INTERRUPT_MS)) {
        launch_say("sending Ctrl-C to %s", name.text);
        stop(course, course->is_stopping ? SIGKILL : SIGINT);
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
        send_all(course, &(Frame){FRAME_RESIZE, {.size = terminal_size()}});
    } else if (number == SIGTERM || number == SIGHUP || number == SIGQUIT) {
        launch_say("forcing job termination");
        stop(course, number == SIGQUIT ? SIGKILL : number);
    } else if (number != SIGPIPE) {
        send_signal(course, number);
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
        stop(course, SIGKILL);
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
                end_host(course, &link->outcome);
            }
            react(course);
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
