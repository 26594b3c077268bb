#include "execd/shepherd/watch.h"

#include "common/process.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* A warning that is due at once would come before the script has set its trap. */
enum { EARLIEST_WARNING_S = 1 };

static const int64_t never = INT64_MAX;

typedef enum { ALARM_WARNING, ALARM_SOFT_LIMIT, ALARM_LIMIT, ALARM_KILL, ALARM_COUNT } Alarm;

typedef struct {
    const JobSpec *spec;
    const Mail *mail;
    Outcome *outcome;
    pid_t pid; /* 0 once it is reaped, as the id may then be another's */
    int64_t start_ms;
    int64_t runtime_s;
    int64_t due_ms[ALARM_COUNT];
    bool warned;
    bool suspended;
    bool stopping;
} Watch;

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static int64_t after_start(const Watch *watch, int64_t seconds)
{
    return seconds > 0 && seconds <= UINT32_MAX ? watch->start_ms + seconds * 1000 : never;
}

/* ---- What can be done to the job ---- */

/* The group is signalled in one stroke, so none of it can fork out of reach. */
static void signal_all(const Watch *watch, int signal)
{
    bool reached = watch->pid && killpg(watch->pid, signal) == 0;
    process_signal_descendants(signal, reached ? watch->pid : 0);
}

static void send_signal(const Watch *watch, int signal, bool script_only)
{
    if (!script_only) {
        signal_all(watch, signal);
    } else if (watch->pid) {
        kill(watch->pid, signal);
    }
}

static void suspend(Watch *watch, bool suspended)
{
    if (watch->suspended != suspended && !watch->stopping) {
        watch->suspended = suspended;
        signal_all(watch, suspended ? SIGSTOP : SIGCONT);
        if (suspended) {
            mail_post(watch->mail, MAIL_SUSPEND, NULL);
        }
    }
}

static void stop(Watch *watch, EndCause cause)
{
    if (watch->stopping) {
        return;
    }
    watch->stopping = true;
    watch->outcome->cause = cause;
    for (Alarm alarm = 0; alarm < ALARM_COUNT; alarm++) {
        watch->due_ms[alarm] = never;
    }
    if (watch->spec->stop_signal) {
        signal_all(watch, watch->spec->stop_signal);
        signal_all(watch, SIGCONT);
        watch->due_ms[ALARM_KILL] = now_ms() + watch->spec->stop_grace_s * INT64_C(1000);
    } else {
        signal_all(watch, SIGKILL);
    }
}

static void set_runtime(Watch *watch, int64_t runtime_s)
{
    if (runtime_s == watch->runtime_s || watch->stopping) {
        return;
    }
    watch->runtime_s = runtime_s;
    watch->due_ms[ALARM_LIMIT] = after_start(watch, runtime_s);
    int64_t warning_ms = never;
    if (watch->spec->warn_signal && runtime_s > 0) {
        int64_t warning_s = runtime_s - watch->spec->warn_before_s;
        warning_ms = after_start(watch, MAX(warning_s, EARLIEST_WARNING_S));
    }
    watch->due_ms[ALARM_WARNING] = watch->warned && warning_ms <= now_ms() ? never : warning_ms;
}

/* ---- What happens to it ---- */

static void ring(Watch *watch, Alarm alarm)
{
    watch->due_ms[alarm] = never;
    if (alarm == ALARM_WARNING) {
        watch->warned = true;
        send_signal(watch, watch->spec->warn_signal, watch->spec->warn_script_only);
    } else if (alarm == ALARM_LIMIT) {
        stop(watch, END_TIMEOUT);
    } else {
        signal_all(watch, alarm == ALARM_SOFT_LIMIT ? SIGUSR1 : SIGKILL);
    }
}

/* Returns the time until the next one, as poll() takes it. */
static int ring_due_alarms(Watch *watch)
{
    int64_t next_ms = never;
    for (Alarm alarm = 0; alarm < ALARM_COUNT; alarm++) {
        if (watch->due_ms[alarm] <= now_ms()) {
            ring(watch, alarm);
        }
        next_ms = MIN(next_ms, watch->due_ms[alarm]);
    }
    int64_t wait_ms = next_ms - now_ms();
    return CLAMP(wait_ms, 0, INT_MAX);
}

static void take_order(Watch *watch)
{
    char bytes[ORDER_SIZE];
    Order order;
    if (read(RUN_CONTROL_FD, bytes, sizeof bytes) != sizeof bytes ||
        !wire_decode(WIRE(Order), bytes, sizeof bytes, &order)) {
        return;
    }
    switch (order.kind) {
    case ORDER_STOP:
        stop(watch, END_CANCELLED);
        break;
    case ORDER_SUSPEND:
        suspend(watch, order.value != 0);
        break;
    case ORDER_SET_RUNTIME:
        set_runtime(watch, order.value);
        break;
    case ORDER_SIGNAL_ALL:
    case ORDER_SIGNAL_SCRIPT:
        send_signal(watch, (int)order.value, order.kind == ORDER_SIGNAL_SCRIPT);
        break;
    }
}

/* Orphans are reaped as they end. The first process is left for last, to keep its group's id. */
static bool has_ended(const Watch *watch)
{
    for (siginfo_t child = {0}; waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
         child.si_pid = 0) {
        if (child.si_pid == 0 || child.si_pid == watch->pid) {
            return child.si_pid != 0;
        }
        waitpid(child.si_pid, NULL, 0);
    }
    return true;
}

/* Returns true if the job is over. */
static bool take_signal(Watch *watch, int signals)
{
    struct signalfd_siginfo signal;
    if (read(signals, &signal, sizeof signal) != sizeof signal) {
        return false;
    }
    if (has_ended(watch)) {
        return true;
    }
    if (signal.ssi_signo == SIGTERM && !watch->stopping) {
        watch->outcome->cause = END_LOST;
        watch->outcome->message = g_strdup("its shepherd was told to end, as at a shutdown");
    }
    return signal.ssi_signo == SIGTERM;
}

/* ---- The end ---- */

static void kill_and_reap(Watch *watch)
{
    int status = 0;
    kill(watch->pid, SIGKILL);
    killpg(watch->pid, SIGKILL);
    waitpid(watch->pid, &status, 0);
    watch->pid = 0;
    watch->outcome->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    watch->outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

    /* Most jobs leave nothing, and so cost no search of /proc. */
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (reaped == 0) {
            signal_all(watch, SIGKILL);
            waitpid(-1, NULL, 0);
        }
    }
}

static Usage children_usage(void)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    return (Usage){
        .user_us = used.ru_utime.tv_sec * G_USEC_PER_SEC + used.ru_utime.tv_usec,
        .system_us = used.ru_stime.tv_sec * G_USEC_PER_SEC + used.ru_stime.tv_usec,
        .max_rss_bytes = used.ru_maxrss * INT64_C(1024),
        .minor_faults = used.ru_minflt,
        .major_faults = used.ru_majflt,
        .blocks_in = used.ru_inblock,
        .blocks_out = used.ru_oublock,
        .voluntary_switches = used.ru_nvcsw,
        .involuntary_switches = used.ru_nivcsw,
    };
}

void watch_job(const Job *job, pid_t pid, const Mail *mail, Outcome *outcome)
{
    const Terms *terms = &job->launch->terms;
    Watch watch = {
        &job->launch->spec, mail, outcome, pid, now_ms(), .due_ms = {never, never, never, never}};
    watch.due_ms[ALARM_SOFT_LIMIT] = after_start(&watch, terms->soft_runtime_s);
    set_runtime(&watch, terms->runtime_s);

    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGTERM);
    int signals = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals < 0) {
        g_error("signalfd: %m");
    }
    for (bool over = false; !over;) {
        struct pollfd sources[] = {{signals, POLLIN}, {RUN_CONTROL_FD, POLLIN}};
        poll(sources, G_N_ELEMENTS(sources), ring_due_alarms(&watch));
        if (sources[0].revents) {
            over = take_signal(&watch, signals);
        }
        if (sources[1].revents && !over) {
            take_order(&watch);
        }
    }
    close(signals);
    kill_and_reap(&watch);
    outcome->usage = children_usage();
}
