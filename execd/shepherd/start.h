/* start.h - the job's first process, from the fork to the exec. */
#pragma once

#include "execd/shepherd/job.h"

/* Memory that the process shares with the shepherd until its exec. */
typedef struct StartFailure StartFailure;

typedef struct {
    pid_t pid; /* leads its own session and process group, soon after the fork */
    StartFailure *failure;
} Start;

/* Writes the job's files into the run's folder, and forks. It does not wait for the set-up, which
 * may hang on a user's path. A failure here is the host's. */
bool start_job(const Job *job, Start *start, GError **error);

/* Call it once the process has ended. If it never became the job, the outcome says why. */
void start_finish(Start *start, Outcome *outcome);
