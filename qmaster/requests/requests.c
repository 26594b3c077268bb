#include "qmaster/requests/requests.h"

#include "qmaster/jobs/links.h"

typedef struct {
    Incoming request;
    const JobSpec *spec;
    FatesHandler handle;
    GHashTable *fates;
    IdList missing;
} Deferral;

bool request_answer(const Incoming *request, const void *result)
{
    journal_answer(request->qmaster->journal, request->call, result);
    return true;
}

bool request_refuse_non_manager(const Owner *caller, GError **error)
{
    return error_set_about(error, ROTA_ERROR_DENIED, caller->user,
                           "%s must be a manager for this; ask one of the cluster's admins",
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
    return request->is_manager || request->account->owner.uid == job_submitter(job)->owner.uid;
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

static void deferral_free(Deferral *deferral)
{
    account_unref(deferral->request.account);
    g_hash_table_unref(deferral->fates);
    g_free(deferral->missing.val);
    g_free(deferral);
}

static bool read_fates(Spool *spool, void *data, GError **error)
{
    Deferral *deferral = data;
    WIRE_EACH (job, &deferral->missing) {
        if (!fates_load(deferral->fates, spool, *job, false, error)) {
            return false;
        }
    }
    return true;
}

static void on_fates(void *data, const GError *failure);

/* More jobs may have left the queue during a read, so it looks again after each. */
static bool go_on(Deferral *deferral, GError **error)
{
    Qmaster *qmaster = deferral->request.qmaster;
    deferral->missing.len = 0;
    WIRE_EACH (dependency, &deferral->spec->dependencies) {
        if (fates_lack(deferral->fates, qmaster->jobs, dependency->job)) {
            *WIRE_PUSH(&deferral->missing) = dependency->job;
        }
    }
    if (deferral->missing.len > 0) {
        journal_read(qmaster->journal, read_fates, on_fates, deferral);
        return true;
    }
    bool handled = deferral->handle(&deferral->request, deferral->fates, error);
    deferral_free(deferral);
    return handled;
}

static void on_fates(void *data, const GError *failure)
{
    Deferral *deferral = data;
    const Incoming request = deferral->request;
    g_autoptr(GError) error = NULL;
    if (failure) {
        call_refuse(request.call, failure);
        deferral_free(deferral);
    } else if (!go_on(deferral, &error)) {
        journal_refuse(request.qmaster->journal, request.call, error);
    }
}

bool request_with_fates(const Incoming *request, const JobSpec *spec, FatesHandler handle,
                        GError **error)
{
    Deferral *deferral = g_new(Deferral, 1);
    *deferral = (Deferral){*request, spec, handle, fates_new()};
    deferral->request.account = g_rc_box_acquire(request->account);
    deferral->request.node = NULL;
    return go_on(deferral, error);
}
