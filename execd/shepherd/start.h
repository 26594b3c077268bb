/* start.h - the processes that a shepherd starts, each from the fork to the exec.
 *
 * None is waited for, as its set-up may hang on a user's path. Each leads a session and process
 * group of its own soon after the fork. A result of -1 is the host's fault.
 */
#pragma once

#include "execd/shepherd/job.h"

/* Memory that each process shares with the shepherd until its exec. */
typedef struct StartFailure StartFailure;

typedef struct {
    const Job *job;
    StartFailure *failure;
    int environment_fd; /* -1 if the job gets no such file, and after the first process */
    bool begun;
} Start;

typedef struct {
    SetupStep step;         /* SETUP_NONE for a method */
    const char *line;       /* [USER@]PATH [ARGUMENT...] */
    pid_t job_pid;          /* while the job runs */
    const Outcome *outcome; /* once it has */
} Hook;

/* Writes the job's files into the run's folder. Clear it whether that works or not. */
bool start_prepare(Start *start, const Job *job, GError **error);
void start_clear(Start *start);

/* Only this one is in the run's cgroup. */
pid_t start_job(Start *start);
pid_t start_hook(Start *start, const Hook *hook);

/* Appends a line to the job's error file, as the owner. */
pid_t start_note(Start *start, const char *line);

/* Has the job's own process got that far? */
bool start_reached_exec(const Start *start);

/* Call it once a process has ended. If that never reached its exec, this returns true and fills
 * `failure`, which must hold nothing. */
bool start_take_failure(Start *start, Outcome *failure);
