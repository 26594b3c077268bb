/* job_targets.h - how scontrol's keywords find jobs, and tell of those that they fail on. */
#pragma once

#include "clients/slurm/scontrol/keywords.h"
#include "clients/slurm/status/job_search.h"

#define NO_JOB "Invalid job id specified"
#define FINISHED "Job has already finished"
#define DENIED "Access/permission denied"

/* Prints "PROBLEM for job 7", and returns false. */
bool report_failure(const char *problem, const Target *target);

/* Tells a job that has ended from one that never was. */
const char *why_absent(Client *client, uint32_t job);

/* Adds the unfinished jobs of a name: the caller's, or for root anyone's. */
bool add_named(JobSearch *found, Client *client, const char *name, GError **error);

/* Adds the jobs that the call's words name. */
bool read_targets(const Call *call, JobSearch *found, GError **error);
