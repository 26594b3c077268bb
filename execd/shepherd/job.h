/* job.h - the one run that a shepherd looks after. It borrows all that it points to. */
#pragma once

#include "common/text.h"
#include "execd/cgroup/cgroup.h"
#include "execd/run_folder.h"
#include "execd/shepherd/kit.h"

typedef struct {
    const Launch *launch;
    const char *host;
    const TextList *host_variables;
    const Account *account;
    const char *folder;
    const char *scratch;
    const TextList *private_folders; /* what it sees in place of /tmp and the like */
    RunRecord *record;
    const Cgroup *cgroup;
    const CgroupLimits *limits;
    const char *programs; /* the folder of Rota's own */
    CoreList cores;       /* that its binding came to */
    TextList visible_gpus;
    int64_t start_by_ms;
    int mail; /* sockets to its companions, or -1 */
    int relay;
    Kit *kit;
} Job;

/* What a process of the run is told, beyond the job. */
typedef struct {
    char *workdir; /* these four are the job's, and absolute */
    char *input;
    char *output;
    char *error;
    char *published; /* the `environment` file as earlier hooks left it, or NULL */

    bool is_hook;
    const Account *stranger; /* of a hook that must not have the job's environment */
    pid_t job_pid;           /* while the job runs */
    const Outcome *outcome;  /* once it has */
} Scene;

/* A job sees the variables of its script's dialect and of the submitting command's. */
static inline bool job_speaks(const Job *job, Dialect dialect)
{
    return job->launch->spec.dialect == dialect || job->launch->spec.command_dialect == dialect;
}

static inline bool job_has_script(const Job *job)
{
    StartMode mode = job->launch->spec.start_mode;
    return mode == START_SCRIPT || mode == START_SCRIPT_IN_SHELL ||
           mode == START_SCRIPT_AS_QUEUE_SAYS;
}

/* The value that `by_host` has for this host, else `usual`. */
static inline const char *job_choose(const Job *job, const AttributeList *by_host,
                                     const char *usual)
{
    WIRE_EACH (entry, by_host) {
        if (g_ascii_strcasecmp(entry->name, job->host) == 0) {
            return entry->value;
        }
    }
    return usual;
}

/* The shell that the job itself asks for, or "". */
static inline const char *job_own_shell(const Job *job)
{
    return job_choose(job, &job->launch->spec.host_shells, job->launch->spec.shell);
}

/* An attached command is taken as the owner would have typed it. */
static inline const char *job_shell(const Job *job)
{
    const Launch *launch = job->launch;
    const char *usual = launch->spec.attachment ? job->account->shell : launch->queue_shell;
    return text_or(job_own_shell(job), text_or(usual, "/bin/sh"));
}

static inline bool job_has_starter(const Job *job)
{
    StartMode mode = job->launch->spec.start_mode;
    return text_is_set(job->launch->setup.starter) && mode != START_LOGIN && mode != START_TASKS;
}

static inline const Share *job_share(const Job *job)
{
    return run_share(job->launch, job->host);
}

/* In bytes, or 0. */
static inline int64_t job_memory_limit(const Job *job)
{
    return job->limits->memory ? job->limits->memory : job->limits->job_memory;
}

/* How the job ended, as a shell's $? would say it. */
static inline int job_shell_status(const Outcome *outcome)
{
    return outcome->signal ? 128 + outcome->signal : outcome->exit_status;
}
