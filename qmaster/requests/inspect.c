/* PROC_HISTORY, the waits and PROC_GET_PAYLOAD: the other ways to look at jobs. */
#include "common/rpc/procedure.h"
#include "common/units.h"
#include "qmaster/jobs/history.h"
#include "qmaster/jobs/settle.h"
#include "qmaster/requests/requests.h"
#include "qmaster/runs/runs.h"

/* The answer is encoded on the reader's thread too. */
typedef struct {
    Call *call;
    GBytes *answer;
} HistoryRead;

static bool encode(HistoryRead *read, const void *result)
{
    const Call *call = read->call;
    read->answer =
        procedure_result_body(call->procedure, connection_format(call->connection), result);
    return true;
}

static bool read_page(Spool *spool, void *data, GError **error)
{
    HistoryRead *read = data;
    g_auto(JobPage) page = {0};
    return history_read(spool, read->call->arguments, &page, error) && encode(read, &page);
}

static bool read_start(Spool *spool, void *data, GError **error)
{
    HistoryRead *read = data;
    g_auto(JobPage) page = {0};
    if (!history_read(spool, &(JobQuery){{1, read->call->arguments}}, &page, error)) {
        return false;
    }
    JobEnd end = {0};
    WIRE_EACH (row, &page.rows) {
        end.started = end.started || row->running;
    }
    return encode(read, &end);
}

static void on_read(void *data, const GError *error)
{
    g_autofree HistoryRead *read = data;
    g_autoptr(GBytes) answer = read->answer;
    if (error) {
        call_refuse(read->call, error);
    } else {
        call_send(read->call, answer);
    }
}

static void start_read(Qmaster *qmaster, Call *call, ReadFunc read)
{
    journal_read_for(qmaster->journal, connection_peer(call->connection)->uid, read, on_read,
                     g_memdup2(&(HistoryRead){call}, sizeof(HistoryRead)));
}

static void read_or_wait(Qmaster *qmaster, Call *call)
{
    const JobQuery *query = call->arguments;
    if (query->follow && MAX(query->cursor, 1) > journal_counters(qmaster->journal)->last_history) {
        waits_add(qmaster->waits, (Event){EVENT_HISTORY}, call);
        return;
    }
    start_read(qmaster, call, read_page);
}

bool handle_history(const Incoming *request, GError **error)
{
    const JobQuery *query = request->call->arguments;
    if (query->follow && query->jobs.len > 0) {
        return error_set(error, ROTA_ERROR_INVALID, "only the whole history can be followed");
    }
    if (!request_check_query(query, error)) {
        return false;
    }
    if (query->follow && query->cursor == (uint64_t)HISTORY_FROM_NOW) {
        uint64_t last = journal_counters(request->qmaster->journal)->last_history;
        return request_answer(request, &(JobPage){.cursor = last + 1});
    }
    read_or_wait(request->qmaster, request->call);
    return true;
}

void inspect_feed_followers(Qmaster *qmaster)
{
    g_autoptr(GPtrArray) followers = waits_take_all(qmaster->waits, (Event){EVENT_HISTORY});
    for (guint i = 0; i < followers->len; i++) {
        read_or_wait(qmaster, followers->pdata[i]);
    }
}

/* Of a job that has left the queue, only the history says whether it started. */
bool handle_wait(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    Qmaster *qmaster = request->qmaster;
    const Event event = {request->call->procedure == PROC_WAIT ? EVENT_JOB_END : EVENT_JOB_START,
                         *(const uint32_t *)request->call->arguments};
    const Job *job = job_table_find(qmaster->jobs, event.job);
    JobEnd end = {0};
    if (!job && event.kind == EVENT_JOB_START) {
        start_read(qmaster, request->call, read_start);
    } else if (!job || settle_job_has_reached(job, event.kind, &end)) {
        request_answer(request, &end);
    } else {
        waits_add(qmaster->waits, event, request->call);
    }
    return true;
}

bool handle_wait_run(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    const RunId *id = request->call->arguments;
    if (!job_table_find_run(request->qmaster->jobs, *id)) {
        return request_answer(request, &(Outcome){END_LOST});
    }
    waits_add(request->qmaster->waits, (Event){EVENT_RUN_END, id->job, id->attempt}, request->call);
    return true;
}

bool handle_get_payload(const Incoming *request, GError **error)
{
    const Job *job = request_own_job(request, *(const uint32_t *)request->call->arguments, error);
    if (job && !request->is_manager &&
        job_submitter(job)->owner.uid != request->account->owner.uid) {
        return request_refuse_non_manager(&request->account->owner, error);
    }
    return job &&
           request_answer(request, &(Payload){*(const Script *)job->script->value,
                                              *(const Environment *)job->environment->value});
}

static void on_measured(const void *usage, const GError *refusal, void *data)
{
    Call *call = g_steal_pointer((Call **)data);
    if (refusal) {
        call_refuse(call, refusal);
    } else {
        call_answer(call, usage);
    }
}

static void end_measuring(void *data)
{
    g_autofree Call **call = data;
    g_autoptr(GError) error = NULL;
    error_fill(&error, ROTA_ERROR_WRONG_STATE, NULL, "its host is down");
    if (*call) {
        call_refuse(*call, error);
    }
}

bool handle_measure(const Incoming *request, GError **error)
{
    const RunId *id = request->call->arguments;
    if (!request_own_job(request, id->job, error)) {
        return false;
    }
    const Run *run = job_table_find_run(request->qmaster->jobs, *id);
    Connection *connection = run ? runs_node(request->qmaster, run)->connection : NULL;
    if (!connection) {
        return error_set(error, ROTA_ERROR_WRONG_STATE, run ? "its host is down" : "it has ended");
    }
    connection_call(connection, PROC_MEASURE, id, on_measured,
                    g_memdup2(&request->call, sizeof(Call *)), end_measuring);
    return true;
}

bool handle_diagnose(const Incoming *request, GError **error)
{
    uint32_t id = *(const uint32_t *)request->call->arguments;
    const Job *job = job_table_find(request->qmaster->jobs, id);
    if (!job) {
        return error_set(error, ROTA_ERROR_NO_JOB, "job %u is not in the queue", id);
    }
    g_auto(Diagnosis) diagnosis = {0};
    scheduler_diagnose(request->qmaster->scheduler, &job->ticket, units_now_ms(), &diagnosis);
    return request_answer(request, &diagnosis);
}
