/* PROC_START_STEP: runs a command within a running job. */
#include "common/hostlist.h"
#include "common/job_spec.h"
#include "qmaster/requests/requests.h"
#include "qmaster/runs/runs.h"

static Run *find_run(const Incoming *request, GError **error)
{
    const StepRequest *step = request->call->arguments;
    const Job *job = request_own_job(request, step->job, error);
    if (job && job_submitter(job)->owner.uid != request->account->owner.uid) {
        error_fill(error, ROTA_ERROR_DENIED, NULL, "only its owner may run a command in job %u",
                   step->job);
        return NULL;
    }
    for (const GList *link = job ? job->runs.tail : NULL; link; link = link->prev) {
        Run *run = link->data;
        bool is_named = run->record.alias == step->job || !job_spec_is_array(job_spec(job)) ||
                        run->record.id.task == step->task;
        if (is_named && run->record.stop == STOP_NONE && !run->record.outcome) {
            return run;
        }
    }
    if (job) {
        error_fill(error, ROTA_ERROR_WRONG_STATE, NULL, "job %u is not running", step->job);
    }
    return NULL;
}

static bool check_room(const Qmaster *qmaster, const Run *run, const Share *share, GError **error)
{
    const Placement *placement = &run->record.placement;
    const PeOffer *pe = CLUSTER_FIND(&qmaster_cluster(qmaster)->pes, placement->pe);
    if (!pe || !pe->pe.control_slaves) {
        return error_set(error, ROTA_ERROR_DENIED,
                         "job %u has no parallel environment with control-slaves",
                         run->record.id.job);
    }
    uint32_t busy = pe->pe.job_is_first_task && share == placement->shares.val;
    for (const GList *link = run->steps.head; link; link = link->next) {
        busy += g_str_equal(((const Run *)link->data)->record.placement.shares.val[0].host,
                            share->host);
    }
    if (busy >= share->slots) {
        return error_set_about(error, ROTA_ERROR_LIMIT, share->host,
                               "job %u already runs a task in each of its %u slots on %s",
                               run->record.id.job, share->slots, share->host);
    }
    return nodes_get(qmaster->nodes, share->host)->connection ||
           error_set_about(error, ROTA_ERROR_WRONG_STATE, share->host, "host %s is down",
                           share->host);
}

bool handle_start_step(const Incoming *request, GError **error)
{
    const StepRequest *step = request->call->arguments;
    if (!job_spec_check(&step->spec, error) ||
        !job_payload_check(&(Payload){.environment = step->environment}, error)) {
        return false;
    }
    Run *run = find_run(request, error);
    if (!run) {
        return false;
    }
    WIRE_EACH (share, &run->record.placement.shares) {
        if (hostlist_same_host(share->host, step->host)) {
            return check_room(request->qmaster, run, share, error) &&
                   request_answer(request,
                                  &runs_start_step(request->qmaster, run, share, step)->record.id);
        }
    }
    return error_set_about(error, ROTA_ERROR_NO_HOST, step->host,
                           "job %u has no slot on host \"%s\"", step->job, step->host);
}
