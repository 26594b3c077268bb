/* Signals, and the site's methods in their place. */

#include "common/process.h"
#include "execd/shepherd/steer.h"

#include <signal.h>
#include <string.h>

/* The group is signalled in one stroke, so none of it can fork out of reach. */
void steer_signal_all(Steering *steering, int signal)
{
    uint32_t timeout_s = steering->job->launch->confinement.kill_timeout_s;
    if (signal == SIGKILL && timeout_s && steering->due_ms[ALARM_GIVE_UP] == STEER_NEVER) {
        steer_set_alarm(steering, ALARM_GIVE_UP, timeout_s);
    }
    if (steering->phase == PHASE_RUNNING && cgroup_is_used(steering->job->cgroup)) {
        cgroup_signal(steering->job->cgroup, signal);
        return;
    }
    bool reached = steering->pid && killpg(steering->pid, signal) == 0;
    process_signal_descendants(signal, reached ? steering->pid : 0);
}

void steer_signal_job(Steering *steering, int signal, bool script_only)
{
    if (steering->phase == PHASE_RUNNING && script_only) {
        kill(steering->pid, signal);
    } else if (steering->phase == PHASE_RUNNING) {
        steer_signal_all(steering, signal);
    }
}

/* Returns 0 unless the text is a signal's number, or its name with SIG. */
static int parse_signal(const char *text)
{
    for (int signal = 1; g_str_has_prefix(text, "SIG") && signal < NSIG; signal++) {
        if (g_strcmp0(text + strlen("SIG"), sigabbrev_np(signal)) == 0) {
            return signal;
        }
    }
    guint64 number = 0;
    return g_ascii_string_to_unsigned(text, 10, 1, NSIG - 1, &number, NULL) ? (int)number : 0;
}

bool steer_use_method(Steering *steering, const char *method)
{
    int signal = parse_signal(text_or(method, ""));
    if (signal) {
        steer_signal_all(steering, signal);
        return true;
    }
    if (!text_is_set(method) || steering->job->launch->step) {
        return false;
    }
    if (steering->method) {
        killpg(steering->method, SIGKILL); /* only a stop at the time limit overtakes one */
    }
    pid_t pid = start_hook(steering->start, &(Hook){.line = method, .job_pid = steering->pid});
    steering->method = MAX(pid, 0);
    steer_set_alarm(steering, ALARM_METHOD, METHOD_PATIENCE_S);
    return pid > 0;
}
