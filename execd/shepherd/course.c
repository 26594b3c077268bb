#include "execd/shepherd/course.h"

#include "execd/shepherd/companions/mail.h"
#include "execd/shepherd/companions/relay.h"
#include "execd/shepherd/dialects/variables.h"
#include "execd/shepherd/footprint/scratch.h"
#include "execd/shepherd/watch.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REMOVAL_PATIENCE_MS = 1000 };

typedef struct {
    const Job *job;
    Start start;
    Steering steering;
    Outcome *outcome;
    bool failed; /* the first failure is the one that counts */
    bool has_run;
} Course;

void course_fail(Outcome *outcome, EndCause cause, SetupStep step, const GError *error)
{
    *outcome = (Outcome){.cause = cause,
                         .exit_status = EXIT_FAILURE,
                         .failed_step = step,
                         .message = g_strdup(error->message)};
}

/* Only a fault of the queue's is worth more than the cause of a stop. */
static void note_failure(Course *course, const Outcome *failure)
{
    Outcome *outcome = course->outcome;
    if (course->failed || (outcome->cause != END_EXITED && failure->cause != END_QUEUE_FAULT)) {
        return;
    }
    course->failed = true;
    outcome->cause = failure->cause;
    outcome->failed_step = failure->failed_step;
    text_set(&outcome->message, failure->message);
    if (!course->has_run || failure->cause == END_EXITED) {
        outcome->exit_status = failure->exit_status;
        outcome->signal = 0;
    }
}

/* Returns the wait status, or -1 if the process never reached its exec. */
static int await(Course *course, Phase phase, pid_t pid)
{
    g_auto(Outcome) failure = {0};
    if (pid < 0) {
        failure = (Outcome){course->has_run ? END_QUEUE_FAULT : END_HOST_FAULT, EXIT_FAILURE,
                            .failed_step = course->has_run ? SETUP_EPILOG : SETUP_NONE,
                            .message = g_strdup_printf("can't fork: %m")};
    } else {
        int status = watch_process(&course->steering, phase, pid);
        if (!start_take_failure(&course->start, &failure)) {
            return status;
        }
    }
    note_failure(course, &failure);
    return -1;
}

/* ---- Hooks ---- */

static void judge_hook(Course *course, SetupStep step, int status)
{
    static const char *const names[] = {[SETUP_PROLOG] = "the prolog",
                                        [SETUP_PE_START] = "the PE's start procedure",
                                        [SETUP_PE_STOP] = "the PE's stop procedure",
                                        [SETUP_EPILOG] = "the epilog"};
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    g_autofree char *message = g_strdup_printf("%s %s %d", names[step],
                                               code ? "exited with status" : "was killed by signal",
                                               code ? code : WTERMSIG(status));
    Outcome failure = {END_QUEUE_FAULT, EXIT_FAILURE, .failed_step = step, .message = message};
    if (code == STATUS_RUN_AGAIN) {
        failure.cause = END_REQUEUED;
    } else if (code == STATUS_INTO_ERROR) {
        /* It counts as the job's own status. A job that has no error state fails. */
        failure.cause = END_EXITED;
        failure.exit_status = code;
    }
    note_failure(course, &failure);
}

/* The shepherd is no subreaper meanwhile, so what a hook leaves running is the site's affair. */
static void run_hook(Course *course, SetupStep step, const char *line)
{
    if (!text_is_set(line) || course->job->launch->step) {
        return;
    }
    Phase phase = step >= SETUP_PE_STOP ? PHASE_CLOSING : PHASE_OPENING;
    const Hook hook = {step, line, .outcome = course->has_run ? course->outcome : NULL};
    int status = await(course, phase, start_hook(&course->start, &hook));
    bool interrupted = phase == PHASE_OPENING && course->steering.stopping;
    if (status > 0 && !interrupted) {
        judge_hook(course, step, status);
    }
}

/* ---- The job ---- */

static void remove_cgroup(const Job *job)
{
    if (cgroup_is_used(job->cgroup) && !cgroup_remove(job->cgroup, REMOVAL_PATIENCE_MS)) {
        g_warning("job %u: its cgroup %s can't be removed", job->launch->run.job, job->cgroup->job);
    }
}

/* A job of the daemon's own user may have changed its cgroup in any way. */
static bool keep_cgroup(const Course *course)
{
    const Job *job = course->job;
    return job->kit->may_stay && job->account->uid != geteuid() &&
           course->outcome->cause == END_EXITED &&
           cgroup_spare_put(&job->kit->cgroup, job->cgroup, job->limits);
}

static bool make_cgroup(Course *course)
{
    const Job *job = course->job;
    g_autoptr(GError) error = NULL;
    if (!cgroup_is_used(job->cgroup) ||
        cgroup_spare_take(&job->kit->cgroup, job->cgroup, job->limits) ||
        cgroup_make(job->cgroup, job->limits, &error)) {
        return true;
    }
    note_failure(course, &(Outcome){END_HOST_FAULT, EXIT_FAILURE, .message = error->message});
    remove_cgroup(job);
    return false;
}

/* A job that never got to its exec may be stuck on the very file that they would go to. */
static void write_last_words(Course *course)
{
    const Job *job = course->job;
    const Outcome *outcome = course->outcome;
    bool was_stuck = outcome->signal == SIGKILL && !start_reached_exec(&course->start);
    if (job->launch->spec.attachment || was_stuck) {
        return;
    }
    bool passed_limit = outcome->cause == END_TIMEOUT || outcome->cause == END_OUT_OF_MEMORY ||
                        (outcome->cause == END_EXITED && course->steering.meter.over_cpu_limit);
    g_autofree char *own =
        passed_limit ? g_strdup_printf("rota: the job was stopped, as %s\n", outcome->message)
                     : NULL;
    g_autofree char *usual = variables_closing_line(job, outcome);
    g_autofree char *lines = g_strconcat(text_or(own, ""), usual, NULL);
    pid_t writer = *lines ? start_note(&course->start, lines) : -1;
    if (writer > 0) {
        await(course, PHASE_CLOSING, writer);
    }
}

static void run_job(Course *course)
{
    Outcome *outcome = course->outcome;
    meter_start(&course->steering.meter, course->job);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int status = await(course, PHASE_RUNNING, start_job(&course->start));
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    if (status >= 0) {
        course->has_run = true;
        outcome->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
        outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    }
    meter_finish(&course->steering.meter, course->steering.runtime_s, outcome);
    if (!keep_cgroup(course)) {
        remove_cgroup(course->job);
    }
    write_last_words(course);
}

static bool may_go_on(Course *course)
{
    return !course->failed && !course->steering.stopping && steer_keep_lease(&course->steering);
}

/* A closing hook runs whenever its opening one had its turn, however that went. */
static void run_phases(Course *course)
{
    const QueueSetup *setup = &course->job->launch->setup;
    steer_init(&course->steering, &course->start, course->outcome);
    if (!steer_take_lease(&course->steering)) {
        return;
    }
    run_hook(course, SETUP_PROLOG, setup->prolog);
    if (may_go_on(course)) {
        run_hook(course, SETUP_PE_START, setup->pe_start);
        if (may_go_on(course) && make_cgroup(course)) {
            run_job(course);
        }
        run_hook(course, SETUP_PE_STOP, setup->pe_stop);
    }
    run_hook(course, SETUP_EPILOG, setup->epilog);
}

void course_run(Job *job, Outcome *outcome)
{
    job->mail = mail_open(job);
    job->relay = relay_open(job);
    Course course = {job, .start.environment_fd = -1, .outcome = outcome};
    g_autoptr(GError) error = NULL;
    SpareScratch *spare = job->kit->may_stay ? &job->kit->scratch : NULL;
    if (scratch_make_all(job->record, job->account, spare, &error) &&
        start_prepare(&course.start, job, &error)) {
        companion_tell(job->mail, NOTICE_BEGIN, NULL);
        run_phases(&course);
    } else {
        course_fail(outcome, END_HOST_FAULT, SETUP_NONE, error);
    }
    start_clear(&course.start);
    scratch_remove_all(job->record, job->account, spare);
    companion_tell(job->mail, NOTICE_END, outcome);
    companion_tell(job->relay, NOTICE_END, outcome);
    if (job->mail >= 0) {
        close(job->mail);
    }
}
