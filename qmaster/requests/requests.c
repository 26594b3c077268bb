#include "qmaster/requests/requests.h"

bool request_answer(const Incoming *request, const void *result)
{
    journal_answer(request->qmaster->journal, request->call, result);
    return true;
}

bool request_refuse_non_manager(const Owner *caller, GError **error)
{
    return error_set_about(
        error, ROTA_ERROR_DENIED, caller->user,
        "%s must be a manager, on an admin host, for this; ask one of the cluster's admins",
        caller->user);
}

bool request_check_query(const JobQuery *query, GError **error)
{
    return query->users.len <= MAX_ITEMS ||
           error_set(error, ROTA_ERROR_LIMIT, "that names more than the limit of %d users",
                     MAX_ITEMS);
}

bool request_may_touch(const Incoming *request, const Job *job)
{
    return request->is_operator || request->account->owner.uid == job_submitter(job)->owner.uid;
}

Job *request_own_job(const Incoming *request, uint32_t id, GError **error)
{
    const Run *run = job_table_find_alias(request->qmaster->jobs, id);
    Job *job = run ? run->job : job_table_find(request->qmaster->jobs, id);
    if (job && request_may_touch(request, job)) {
        return job;
    }
    g_autofree char *subject = g_strdup_printf("%u", id);
    if (job) {
        error_fill(error, ROTA_ERROR_DENIED, subject, "job %u belongs to %s", id,
                   job_submitter(job)->owner.user);
    } else {
        error_fill(error, ROTA_ERROR_NO_JOB, subject, "there is no job %u in the queue", id);
    }
    return NULL;
}

/* It tells of no state, so it waits for no commit. */
bool handle_pulse(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    call_answer(request->call, NULL);
    return true;
}
