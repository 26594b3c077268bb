/* watch.h - a running job: its orders, its time limits and its end. */
#pragma once

#include "execd/shepherd/mail.h"

/* Returns once the first process has ended and nothing else of the job is left, with the outcome's
 * cause, status and usage filled in. The caller is a subreaper with every signal blocked, and has
 * no child but the job. SIGTERM kills the job, which then counts as lost. */
void watch_job(const Job *job, pid_t pid, const Mail *mail, Outcome *outcome);
