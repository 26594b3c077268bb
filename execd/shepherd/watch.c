#include "execd/shepherd/watch.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static void take_order(Steering *steering)
{
    char bytes[ORDER_SIZE];
    Order order;
    if (read(RUN_CONTROL_FD, bytes, sizeof bytes) == sizeof bytes &&
        wire_decode(WIRE(Order), bytes, sizeof bytes, &order)) {
        steer_obey(steering, &order);
    }
}

static void end_method(Steering *steering)
{
    steering->method = 0;
    g_auto(Outcome) failure = {0};
    if (start_take_failure(steering->start, &failure)) {
        g_warning("job %u: its queue's method failed: %s", steering->job->launch->run.job,
                  failure.message);
    }
}

/* Each child is looked at before it is reaped, as until then its group's id is no other's. */
static void reap(Steering *steering, int *status)
{
    for (siginfo_t child = {0};
         waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid;
         child.si_pid = 0) {
        bool is_first = child.si_pid == steering->pid;
        if (is_first && steering->phase == PHASE_RUNNING) {
            killpg(child.si_pid, SIGKILL);
            steer_enter(steering, PHASE_CLOSING, 0);
        } else if (is_first) {
            steering->pid = 0;
        } else if (child.si_pid == steering->method) {
            end_method(steering);
        }
        waitpid(child.si_pid, is_first ? status : NULL, 0);
    }
}

static void take_signal(Steering *steering, int signals, int *status)
{
    struct signalfd_siginfo signal;
    if (read(signals, &signal, sizeof signal) == sizeof signal) {
        reap(steering, status);
        if (signal.ssi_signo == SIGTERM) {
            steer_abort(steering, END_LOST, "its shepherd was told to end, as at a shutdown",
                        SIGKILL);
        }
    }
}

/* Most jobs leave nothing, and so cost no search of /proc. */
static void kill_the_rest(const Steering *steering)
{
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (reaped == 0) {
            steer_signal_all(steering, SIGKILL);
            waitpid(-1, NULL, 0);
        }
    }
}

int watch_process(Steering *steering, Phase phase, pid_t pid)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGTERM);
    int signals = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals < 0) {
        g_error("signalfd: %m");
    }
    steer_enter(steering, phase, pid);
    int status = 0;
    while (steering->pid || steering->method) {
        int wait_ms = steer_ring_alarms(steering);
        /* Orders wait for a method, so that one never overtakes another. */
        struct pollfd sources[] = {{signals, POLLIN},
                                   {steering->method ? -1 : RUN_CONTROL_FD, POLLIN},
                                   {steering->stopping ? -1 : steering->job->relay}};
        poll(sources, G_N_ELEMENTS(sources), wait_ms);
        if (sources[0].revents) {
            take_signal(steering, signals, &status);
        } else if (sources[1].revents) {
            take_order(steering);
        } else if (sources[2].revents) {
            steer_abort(steering, END_CANCELLED, "the command that it was attached to has gone",
                        SIGHUP);
        }
    }
    close(signals);
    kill_the_rest(steering);
    return status;
}
