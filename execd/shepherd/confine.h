/* confine.h - the priority, cores and limits of a job's first process. Its hooks have none. */
#pragma once

#include "execd/shepherd/job.h"

/* Before it becomes the owner, as a higher priority takes root. What can't be set is logged. */
void confine_schedule(const Job *job);

/* In the shepherd: takes all of the job to the processors that the execd has given it since. */
void confine_move(const Job *job);

/* Just before its exec, as a limit on file size would hinder the set-up. */
bool confine_limits(const Job *job, GError **error);
