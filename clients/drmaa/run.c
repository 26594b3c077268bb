/* drmaa_run_job() and drmaa_run_bulk_jobs(). A bulk job is an array. */
#include "clients/dialect/slurm/refusal.h"
#include "clients/drmaa/order.h"
#include "clients/drmaa/session.h"
#include "clients/gridengine/submit/refusal.h"
#include "common/ranges.h"

static int refuse(const GError *error, Buffer diagnosis)
{
    g_autofree char *reason = gridengine_refusal(error);
    return reply_fail(diagnosis, DRMAA_ERRNO_DENIED_BY_DRM, "%s", reason);
}

static int run(const drmaa_job_template_t *template, const Range *tasks, uint32_t *job,
               Buffer diagnosis)
{
    g_autoptr(DrmaaSession) session = own_session_get(diagnosis);
    if (!session) {
        return DRMAA_ERRNO_NO_ACTIVE_SESSION;
    }
    g_autoptr(GError) error = NULL;
    g_auto(Submission) submission = {0};
    if (!template_order(template, tasks, session->mark, &submission, &error)) {
        return refuse(error, diagnosis);
    }
    const JobSpec *spec = &submission.spec;
    if (spec->tasks.len != (tasks != NULL) ||
        (tasks && !wire_equal(WIRE(Range), tasks, spec->tasks.val))) {
        return reply_fail(diagnosis, DRMAA_ERRNO_DENIED_BY_DRM,
                          "a verifier changed the job's tasks, which the program has to know");
    }

    g_autoptr(GMutexLocker) line = g_mutex_locker_new(&session->line);
    g_auto(Receipt) receipt = {0};
    if (!(spec->dialect == DIALECT_SLURM
              ? slurm_submit(session->client, &submission, &receipt, &error)
              : client_call(session->client, PROC_SUBMIT, &submission, &receipt, &error))) {
        int code = reply_call_failed(diagnosis, error, DRMAA_ERRNO_DENIED_BY_DRM);
        return code == DRMAA_ERRNO_DENIED_BY_DRM ? refuse(error, diagnosis) : code;
    }
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&session->lock);
    roster_add(session->roster, receipt.job, spec, &spec->tasks);
    *job = receipt.job;
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_run_job(char *job_id, size_t job_id_size, const drmaa_job_template_t *jt, char *diagnosis,
                  size_t diagnosis_size)
{
    if (!job_id || !jt) {
        return reply_null(DIAGNOSIS);
    }
    /* A part of an id would name some other job. */
    if (job_id_size < sizeof "4294967295") {
        return reply_fail(DIAGNOSIS, DRMAA_ERRNO_INVALID_ARGUMENT,
                          "%zu bytes may not hold the job's id; give DRMAA_JOBNAME_BUFFER",
                          job_id_size);
    }
    uint32_t job = 0;
    int code = run(jt, NULL, &job, DIAGNOSIS);
    if (!code) {
        g_snprintf(job_id, job_id_size, "%u", job);
    }
    return code;
}

int drmaa_run_bulk_jobs(drmaa_job_ids_t **job_ids, const drmaa_job_template_t *jt, int start,
                        int end, int incr, char *diagnosis, size_t diagnosis_size)
{
    if (!job_ids || !jt) {
        return reply_null(DIAGNOSIS);
    }
    *job_ids = NULL;
    if (start < 1 || end < start || incr < 1) {
        return reply_fail(DIAGNOSIS, DRMAA_ERRNO_INVALID_ARGUMENT,
                          "the tasks %d to %d by %d must start at 1 or above, and rise", start, end,
                          incr);
    }
    drmaa_job_ids_t ids = {.tasks = {start, end, incr}};
    ids.tasks.last = range_last(ids.tasks);
    int code = run(jt, &ids.tasks, &ids.job, DIAGNOSIS);
    *job_ids = code ? NULL : g_memdup2(&ids, sizeof ids);
    return code;
}
