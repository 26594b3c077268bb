#include "clients/slurm/launch/srun/ends.h"

#include "clients/attach/terminal.h"
#include "common/ranges.h"
#include "common/text.h"

#include <signal.h>
#include <sys/wait.h>

void course_send(const Course *course, const Frame *frame)
{
    for (guint host = 0; host < course->step->receipt.parts.len; host++) {
        link_send(&course->step->links[host], frame);
    }
}

void course_signal(const Course *course, int number)
{
    course_send(course, &(Frame){FRAME_SIGNAL, {.number = number}});
}

void course_stop(Course *course, int number)
{
    if (!course->is_stopping) {
        course->kill_ms = now_ms() + course->step->draft.spec.stop_grace_s * 1000L;
    }
    course->is_stopping = true;
    course_signal(course, number);
}

static void note_status(Course *course, int status)
{
    if (!course->is_decided && shell_status(status) > shell_status(course->worst)) {
        course->worst = status;
    }
}

void course_give_up(Course *course, int status)
{
    note_status(course, status);
    course->is_decided = true;
    course_stop(course, SIGKILL);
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

void course_end_task(Course *course, const TaskEnd *end)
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
void course_react(Course *course)
{
    tell_failures(course);
    bool is_doomed = (course->uses_mpi && course->lacks_member) ||
                     (course->worst && course->step->wishes.kills_on_failure);
    if (is_doomed && !course->is_stopping && has_tasks_left(course)) {
        launch_say("Terminating %s", step_name(course->step).text);
        course->is_decided = course->worst && !course->step->wishes.kills_on_failure;
        course_stop(course, SIGTERM);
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
                outcome->cause == END_TIMEOUT     ? " DUE TO TIME LIMIT"
                : outcome->cause == END_PREEMPTED ? " DUE TO PREEMPTION"
                                                  : "");
    course->is_told_stopped = true;
}

/* Tasks that nobody has told of have ended with their host's run. */
void course_end_host(Course *course, const Outcome *outcome)
{
    const Plan *plan = &course->step->wishes.plan;
    bool is_stopped = outcome->cause == END_CANCELLED || outcome->cause == END_TIMEOUT ||
                      outcome->cause == END_PREEMPTED;
    int status = outcome->signal ? outcome->signal : W_EXITCODE(MAX(outcome->exit_status, 1), 0);
    bool is_sudden = false;
    for (uint32_t task = 0; task < plan->task_hosts.len; task++) {
        if (plan->task_hosts.val[task] == course->host && !course->ended[task]) {
            is_sudden = true;
            course_end_task(course, &(TaskEnd){task, status});
        }
    }
    course->owes[course->host] = false;
    if (is_stopped && !course->is_told_stopped) {
        tell_stopped(course, outcome);
    } else if (is_sudden && !is_stopped) {
        if (text_is_set(outcome->message)) {
            launch_say("error: %s: %s", plan->hosts.val[course->host], outcome->message);
        }
        course_stop(course, SIGKILL);
    }
}
