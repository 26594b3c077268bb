/* job_json.h - jobs and their runs, as /api/v1 shows them. */
#pragma once

#include "clients/web/exchange.h"

/* waiting, held, error, running, suspended, stopping, succeeded, failed, cancelled or requeued. */
const char *job_json_state(const JobView *view);
const char *job_json_result(EndCause cause, bool is_clean, bool waits_again);
const char *job_json_cause(EndCause cause);

/* A job by its first row, or if it has ended by its last. */
json_t *job_json(const JobRow *row);

json_t *job_json_progress(const Progress *progress);

/* A run, or tasks that were cancelled while they waited. `usage` may be NULL. */
json_t *job_json_run(const JobRow *row, const Usage *usage);
