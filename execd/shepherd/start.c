#include "execd/shepherd/start.h"

#include "execd/shepherd/files.h"
#include "execd/shepherd/setup.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A child of an earlier run has it no longer, as a shepherd stays only if all of them are gone. */
static StartFailure *share_memory(Kit *kit)
{
    if (!kit->failure) {
        void *shared = mmap(NULL, sizeof *kit->failure, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        kit->failure = shared == MAP_FAILED ? NULL : shared;
    } else {
        *kit->failure = (StartFailure){0};
    }
    return kit->failure;
}

bool start_prepare(Start *start, const Job *job, GError **error)
{
    *start = (Start){job, share_memory(job->kit), -1};
    return start->failure ? files_write(job, &start->environment_fd, error)
                          : error_set_errno(error, "can't map memory");
}

void start_clear(Start *start)
{
    if (start->environment_fd >= 0) {
        close(start->environment_fd);
        start->environment_fd = -1;
    }
}

static pid_t start_process(Start *start, Setup setup)
{
    setup.job = start->job;
    setup.start = *start;
    setup.shepherd = getpid();
    const Cgroup *cgroup = start->job->cgroup;
    pid_t pid = cgroup_is_used(cgroup) && !setup.hook && !setup.note
                    ? cgroup_spare_fork(start->job->kit->cgroup, cgroup)
                    : fork();
    if (pid == 0) {
        setup_run(&setup);
    }
    start_clear(start);
    start->begun = true;
    return pid;
}

pid_t start_job(Start *start)
{
    return start_process(start, (Setup){0});
}

pid_t start_hook(Start *start, const Hook *hook)
{
    const Setup setup = {
        .hook = hook,
        .insists = hook->step != SETUP_PROLOG && hook->step != SETUP_PE_START,
        .scene = {.is_hook = true, .job_pid = hook->job_pid, .outcome = hook->outcome}};
    return start_process(start, setup);
}

pid_t start_note(Start *start, const char *line)
{
    return start_process(start, (Setup){.note = line, .insists = true});
}

bool start_reached_exec(const Start *start)
{
    return start->failure->job_reached_exec;
}

bool start_take_failure(Start *start, Outcome *failure)
{
    StartFailure *shared = start->failure;
    if (!shared->failed) {
        return false;
    }
    shared->failed = false;
    *failure = (Outcome){shared->cause, EXIT_FAILURE, .failed_step = shared->step,
                         .message = g_strndup(shared->message, sizeof shared->message)};
    return true;
}
