#include "execd/shepherd/steer.h"

#include "execd/renewal.h"
#include "execd/shepherd/companions/companion.h"
#include "execd/shepherd/confine.h"

#include <signal.h>
#include <time.h>

enum {
    EARLIEST_WARNING_S = 1, /* one that is due at once would come before the script's trap */
    ABORT_GRACE_S = 2,
    SETUP_GRACE_S = 1,
    CLOSING_PATIENCE_S = 120, /* for each hook that clears up after a stopped job */
    SHORTEST_SAMPLING_MS = 100,
    LONGEST_SAMPLING_MS = 2000,
};

static const int64_t never = STEER_NEVER;

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static int64_t after_start(const Steering *steering, int64_t seconds)
{
    return seconds > 0 && seconds <= UINT32_MAX ? steering->start_ms + seconds * 1000 : never;
}

void steer_set_alarm(Steering *steering, Alarm alarm, int64_t seconds)
{
    steering->due_ms[alarm] = now_ms() + seconds * 1000;
}

/* All but those from ALARM_METHOD on. */
static void clear_alarms(Steering *steering)
{
    for (Alarm alarm = 0; alarm < ALARM_METHOD; alarm++) {
        steering->due_ms[alarm] = never;
    }
}

/* They thin out as the job gets older. */
static void plan_sample(Steering *steering)
{
    int64_t pause_ms = (now_ms() - steering->start_ms) / 10;
    bool wanted = steering->phase == PHASE_RUNNING && cgroup_is_used(steering->job->cgroup);
    steering->due_ms[ALARM_SAMPLE] =
        wanted ? now_ms() + CLAMP(pause_ms, SHORTEST_SAMPLING_MS, LONGEST_SAMPLING_MS) : never;
}

/* ---- Suspending ---- */

static void release(Steering *steering)
{
    if (steering->held && steering->phase == PHASE_RUNNING &&
        cgroup_is_used(steering->job->cgroup)) {
        cgroup_hold(steering->job->cgroup, false);
    }
    steering->held = false;
}

/* The hold comes only if they run after this, so that processes show as stopped. */
static void set_suspended(Steering *steering, bool suspended)
{
    const QueueSetup *setup = &steering->job->launch->setup;
    steering->suspended = suspended;
    release(steering);
    if (!steer_use_method(steering, suspended ? setup->suspend_method : setup->resume_method)) {
        steering->held = suspended;
        steer_signal_all(steering, suspended ? SIGSTOP : SIGCONT);
    }
    if (steering->held && cgroup_is_used(steering->job->cgroup)) {
        cgroup_measure_time(steering->job->cgroup, &steering->meter.now);
        plan_sample(steering);
    }
}

static void pursue_suspension(Steering *steering)
{
    const Launch *launch = steering->job->launch;
    if (steering->phase != PHASE_RUNNING || steering->stopping) {
        return;
    }
    companion_tell(steering->job->mail, steering->to_suspend ? NOTICE_SUSPEND : NOTICE_RESUME,
                   NULL);
    steering->due_ms[ALARM_SUSPEND] = never;
    if (steering->to_suspend && launch->spec.notify) {
        steer_signal_all(steering, SIGUSR1);
        steer_set_alarm(steering, ALARM_SUSPEND, launch->setup.notify_s);
    } else if (steering->to_suspend != steering->suspended) {
        set_suspended(steering, steering->to_suspend);
    }
}

/* ---- Stopping ---- */

/* A job that hangs in its set-up has no use for a long grace. */
static void warn_and_wake(Steering *steering, int signal, Alarm next, int64_t seconds)
{
    seconds = start_reached_exec(steering->start) ? seconds : MIN(seconds, SETUP_GRACE_S);
    steer_signal_all(steering, signal);
    steer_signal_all(steering, SIGCONT);
    steer_set_alarm(steering, next, seconds);
}

static void terminate(Steering *steering)
{
    const Launch *launch = steering->job->launch;
    if (steer_use_method(steering, launch->setup.terminate_method)) {
        steer_signal_all(steering, SIGCONT);
        steer_set_alarm(steering, ALARM_KILL, METHOD_PATIENCE_S);
    } else if (launch->spec.stop_signal) {
        warn_and_wake(steering, launch->spec.stop_signal, ALARM_KILL, launch->spec.stop_grace_s);
    } else {
        steer_signal_all(steering, SIGKILL);
    }
}

/* Returns true if it is left to the caller to end the job. */
static bool begin_stop(Steering *steering, EndCause cause, const char *message)
{
    if (steering->stopping) {
        return false;
    }
    steering->stopping = true;
    release(steering);
    clear_alarms(steering);
    if (steering->phase == PHASE_CLOSING) {
        steer_set_alarm(steering, ALARM_KILL, CLOSING_PATIENCE_S);
        return false;
    }
    steering->outcome->cause = cause;
    text_set(&steering->outcome->message, message);
    if (steering->phase == PHASE_OPENING) {
        steering->outcome->signal = SIGKILL;
        steer_signal_all(steering, SIGKILL);
    }
    return steering->phase == PHASE_RUNNING;
}

static void stop(Steering *steering, EndCause cause)
{
    const Launch *launch = steering->job->launch;
    if (!begin_stop(steering, cause, NULL)) {
        return;
    }
    if (launch->spec.notify) {
        warn_and_wake(steering, SIGUSR2, ALARM_TERMINATE, launch->setup.notify_s);
    } else {
        terminate(steering);
    }
}

void steer_abort(Steering *steering, EndCause cause, const char *message, int signal)
{
    /* SIGKILL also cuts short a stop that is under way. */
    if (begin_stop(steering, cause, message) ||
        (signal == SIGKILL && steering->phase == PHASE_RUNNING)) {
        warn_and_wake(steering, signal, ALARM_KILL, ABORT_GRACE_S);
    }
}

/* ---- The lease ---- */

/* The kernel then wakes this process even from SIGSTOP. */
static void continue_at(int64_t due_ms)
{
    static timer_t timer;
    static bool has_timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    has_timer = has_timer || timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
    if (has_timer) {
        timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value.tv_sec = due_ms / 1000},
                      NULL);
    }
}

static bool lose_lease(Steering *steering)
{
    steer_abort(steering, END_LOST, "its host had no word from the qmaster within its lease",
                SIGKILL);
    return false;
}

bool steer_take_lease(Steering *steering)
{
    return now_ms() < steering->job->start_by_ms ? steer_keep_lease(steering)
                                                 : lose_lease(steering);
}

bool steer_keep_lease(Steering *steering)
{
    g_autofree char *runs_folder = g_path_get_dirname(steering->job->folder);
    const int64_t end_ms = renewal_end_ms(runs_folder, &steering->job->launch->terms);
    if (end_ms <= now_ms()) {
        return lose_lease(steering);
    }
    steering->due_ms[ALARM_LEASE] = end_ms;
    if (end_ms != never) {
        continue_at(end_ms);
    }
    return true;
}

/* ---- Samples ---- */

static void sample(Steering *steering)
{
    int64_t before_us = meter_used_us(&steering->meter);
    MeterVerdict verdict = meter_sample(&steering->meter);
    if (verdict == METER_STARVED || verdict == METER_OVER_CPU) {
        steer_abort(steering, verdict == METER_STARVED ? END_OUT_OF_MEMORY : END_EXITED, NULL,
                    SIGKILL);
        steering->due_ms[ALARM_SAMPLE] = never;
        return;
    }
    if (verdict == METER_WARN) {
        steer_signal_all(steering, SIGXCPU);
    }
    if (steering->held && meter_used_us(&steering->meter) > before_us) {
        cgroup_hold(steering->job->cgroup, true);
    }
    plan_sample(steering);
}

/* ---- Time ---- */

static void set_runtime(Steering *steering, int64_t runtime_s)
{
    const JobSpec *spec = &steering->job->launch->spec;
    if (runtime_s == steering->runtime_s || steering->stopping ||
        steering->phase == PHASE_CLOSING) {
        return;
    }
    steering->runtime_s = runtime_s;
    steering->due_ms[ALARM_LIMIT] = after_start(steering, runtime_s);
    static const int percents[] = {
        [ALARM_TIME_50] = 50, [ALARM_TIME_80] = 80, [ALARM_TIME_90] = 90};
    for (Alarm alarm = ALARM_TIME_50; alarm <= ALARM_TIME_90; alarm++) {
        int64_t due_ms =
            after_start(steering, MIN(runtime_s, INT64_MAX / 100) * percents[alarm] / 100);
        steering->due_ms[alarm] = due_ms > now_ms() ? due_ms : never;
    }
    int64_t warning_ms = never;
    if (spec->warn_signal && runtime_s > 0) {
        int64_t warning_s = runtime_s - spec->warn_before_s;
        warning_ms = after_start(steering, MAX(warning_s, EARLIEST_WARNING_S));
    }
    steering->due_ms[ALARM_WARNING] =
        steering->warned && warning_ms <= now_ms() ? never : warning_ms;
}

static void ring(Steering *steering, Alarm alarm)
{
    const JobSpec *spec = &steering->job->launch->spec;
    steering->due_ms[alarm] = never;
    switch (alarm) {
    case ALARM_TIME_50:
    case ALARM_TIME_80:
    case ALARM_TIME_90:
        companion_tell(steering->job->mail, NOTICE_TIME_50 + (alarm - ALARM_TIME_50), NULL);
        break;
    case ALARM_WARNING:
        steering->warned = true;
        if (spec->warn_script_only || steering->job->launch->step) {
            steer_signal_job(steering, spec->warn_signal, spec->warn_script_only);
        }
        break;
    case ALARM_SOFT_LIMIT:
        steer_signal_job(steering, SIGUSR1, false);
        break;
    case ALARM_LIMIT:
        stop(steering, END_TIMEOUT);
        break;
    case ALARM_SUSPEND:
        set_suspended(steering, true);
        break;
    case ALARM_TERMINATE:
        terminate(steering);
        break;
    case ALARM_KILL:
        steer_signal_all(steering, SIGKILL);
        break;
    case ALARM_GIVE_UP:
        g_warning("job %u: some of its processes can't be killed", steering->job->launch->run.job);
        steering->outcome->left_processes = steering->has_given_up = true;
        break;
    case ALARM_LEASE:
        if (steering->phase != PHASE_CLOSING) {
            steer_keep_lease(steering);
        }
        break;
    case ALARM_SAMPLE:
        sample(steering);
        break;
    default:
        if (steering->method) {
            killpg(steering->method, SIGKILL);
        }
    }
}

int steer_ring_alarms(Steering *steering)
{
    for (Alarm alarm = 0; alarm < ALARM_COUNT; alarm++) {
        if (steering->due_ms[alarm] <= now_ms()) {
            ring(steering, alarm);
        }
    }
    int64_t next_ms = never;
    for (Alarm alarm = 0; alarm < ALARM_COUNT; alarm++) {
        next_ms = MIN(next_ms, steering->due_ms[alarm]);
    }
    int64_t wait_ms = next_ms - now_ms();
    return CLAMP(wait_ms, 0, INT_MAX);
}

/* ---- From outside ---- */

void steer_init(Steering *steering, Start *start, Outcome *outcome)
{
    const Terms *terms = &start->job->launch->terms;
    *steering = (Steering){start->job, start, outcome, .start_ms = now_ms()};
    for (Alarm alarm = 0; alarm < ALARM_COUNT; alarm++) {
        steering->due_ms[alarm] = never;
    }
    steering->due_ms[ALARM_SOFT_LIMIT] = after_start(steering, terms->soft_runtime_s);
    set_runtime(steering, terms->runtime_s);
}

void steer_enter(Steering *steering, Phase phase, pid_t pid)
{
    steering->phase = phase;
    steering->pid = pid;
    plan_sample(steering);
    if (pid) {
        steering->due_ms[ALARM_GIVE_UP] = never;
        steering->has_given_up = false;
    }
    if (phase == PHASE_RUNNING && steering->moved) {
        confine_move(steering->job);
    }
    if (phase == PHASE_RUNNING && steering->to_suspend) {
        pursue_suspension(steering);
    } else if (phase == PHASE_CLOSING) {
        clear_alarms(steering);
        if (steering->stopping) {
            steer_set_alarm(steering, ALARM_KILL, CLOSING_PATIENCE_S);
        }
    }
}

void steer_obey(Steering *steering, const Order *order)
{
    switch (order->kind) {
    case ORDER_STOP:
        stop(steering, order->value ? END_PREEMPTED : END_CANCELLED);
        break;
    case ORDER_SUSPEND:
        if (steering->to_suspend != (order->value != 0)) {
            steering->to_suspend = order->value != 0;
            pursue_suspension(steering);
        }
        break;
    case ORDER_SET_RUNTIME:
        set_runtime(steering, order->value);
        break;
    case ORDER_SIGNAL_ALL:
    case ORDER_SIGNAL_SCRIPT:
        steer_signal_job(steering, (int)order->value, order->kind == ORDER_SIGNAL_SCRIPT);
        break;
    case ORDER_MOVE:
        steering->moved = true;
        if (steering->phase == PHASE_RUNNING) {
            confine_move(steering->job);
        }
        break;
    }
}
