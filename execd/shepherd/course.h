/* course.h - a run from start to end: prolog, the PE's start, the job, the PE's stop, epilog. */
#pragma once

#include "execd/shepherd/job.h"

/* Starts the job's companions, and fills all of the outcome but its time. The caller has every
 * signal blocked. */
void course_run(Job *job, Outcome *outcome);

/* For a job that can't start. */
void course_fail(Outcome *outcome, EndCause cause, SetupStep step, const GError *error);
