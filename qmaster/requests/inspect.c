/* PROC_HISTORY, PROC_WAIT and PROC_GET_PAYLOAD: the other ways to look at jobs. */
#include "qmaster/history.h"
#include "qmaster/requests/requests.h"

typedef struct {
    Call *call;
    JobPage page;
} HistoryRead;

static bool read_page(Spool *spool, void *data, GError **error)
{
    HistoryRead *read = data;
    return history_read(spool, read->call->arguments, &read->page, error);
}

static void on_page(void *data, const GError *error)
{
    g_autofree HistoryRead *read = data;
    if (error) {
        call_refuse(read->call, error);
    } else {
        call_answer(read->call, &read->page);
    }
    wire_clear(WIRE(JobPage), &read->page);
}

bool handle_history(const Incoming *request, GError **error)
{
    if (!request_check_query(request->call->arguments, error)) {
        return false;
    }
    HistoryRead *read = g_new(HistoryRead, 1);
    *read = (HistoryRead){request->call};
    journal_read(request->qmaster->journal, read_page, on_page, read);
    return true;
}

bool handle_wait(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    Qmaster *qmaster = request->qmaster;
    const Job *job = job_table_find(qmaster->jobs, *(const uint32_t *)request->call->arguments);
    if (!job || job_is_stuck_in_error(job)) {
        return request_answer(request,
                              &(JobEnd){job != NULL, true, job ? job->error_reason : NULL});
    }
    waits_add(qmaster->waits, request->call);
    return true;
}

bool handle_get_payload(const Incoming *request, GError **error)
{
    const Job *job = request_own_job(request, *(const uint32_t *)request->call->arguments, error);
    return job &&
           request_answer(request, &(Payload){*(const Script *)job->script->value,
                                              *(const Environment *)job->environment->value});
}
