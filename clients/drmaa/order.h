/* order.h - from a job template to what is sent to the qmaster. */
#pragma once

#include "clients/drmaa/attributes.h"

/* `tasks` is NULL for a single job. `mark` goes into the job's context. Runs the client's
 * verifiers, and calls no qmaster. */
bool template_order(const drmaa_job_template_t *template, const Range *tasks, const char *mark,
                    Submission *submission, GError **error);
