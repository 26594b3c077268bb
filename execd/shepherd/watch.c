#include "execd/shepherd/watch.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STARVING_LOOKS = 200, STARVING_PAUSE_US = 250 };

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
        meter_reap(&steering->meter, child.si_pid, is_first ? status : NULL);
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

/* Returns true while the job has processes left. Most have none, and cost no search of /proc. */
static bool kill_the_rest(Steering *steering)
{
    if (waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0) {
        return false;
    }
    if (cgroup_is_used(steering->job->cgroup)) {
        cgroup_signal(steering->job->cgroup, SIGKILL);
    }
    steer_signal_all(steering, SIGKILL);
    return true;
}

/* The kernel tells before it has chosen its victim, which may be in another run of the job. */
static void take_starving(Steering *steering, int watch)
{
    eventfd_read(watch, &(eventfd_t){0});
    for (int look = 0; look < STARVING_LOOKS; look++, g_usleep(STARVING_PAUSE_US)) {
        if (cgroup_was_starved(steering->job->cgroup)) {
            steer_abort(steering, END_OUT_OF_MEMORY, NULL, SIGKILL);
            return;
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
    const Job *job = steering->job;
    bool is_limited = phase == PHASE_RUNNING && (job->limits->job_memory || job->limits->memory);
    int starving =
        is_limited && cgroup_is_used(job->cgroup) ? cgroup_watch_memory(job->cgroup) : -1;
    steer_enter(steering, phase, pid);
    int status = SIGKILL;
    while (steering->pid || steering->method ||
           (phase == PHASE_RUNNING && kill_the_rest(steering))) {
        int wait_ms = steer_ring_alarms(steering);
        if (steering->has_given_up) {
            steer_enter(steering, PHASE_CLOSING, 0);
            steering->method = 0;
            break;
        }
        /* Orders wait for a method, so that one never overtakes another. */
        struct pollfd sources[] = {{signals, POLLIN},
                                   {steering->method ? -1 : RUN_CONTROL_FD, POLLIN},
                                   {steering->stopping ? -1 : job->relay},
                                   {steering->pid ? starving : -1, POLLIN}};
        poll(sources, G_N_ELEMENTS(sources), wait_ms);
        if (sources[0].revents) {
            take_signal(steering, signals, &status);
        } else if (sources[1].revents) {
            take_order(steering);
        } else if (sources[2].revents) {
            steer_abort(steering, END_CANCELLED, "the command that it was attached to has gone",
                        SIGHUP);
        } else if (sources[3].revents) {
            take_starving(steering, starving);
        }
    }
    if (starving >= 0) {
        close(starving);
    }
    close(signals);
    return status;
}
