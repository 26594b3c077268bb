/* job.h - the one run that a shepherd looks after. It borrows all that it points to. */
#pragma once

#include "common/text.h"
#include "execd/run_folder.h"
#include "execd/shepherd/account.h"

#define JOB_DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

typedef struct {
    const Launch *launch;
    const char *host;
    const TextList *host_variables;
    const Account *account;
    const char *folder;
    const char *scratch;
    uint64_t mark;
} Job;

/* Where the job's first process stands, and what it has open. All are absolute. */
typedef struct {
    char *workdir;
    char *input;
    char *output;
    char *error;
} JobPaths;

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

static inline const char *job_shell(const Job *job)
{
    return text_or(job_own_shell(job), text_or(job->launch->queue_shell, "/bin/sh"));
}
