/* PROC_START_STEP: runs a command within a running job. */
#include "qmaster/sched/steps.h"
#include "common/hostlist.h"
#include "common/job_spec.h"
#include "qmaster/requests/requests.h"
#include "qmaster/runs/runs.h"

static Run *find_run(const Qmaster *qmaster, const StepRequest *step, GError **error)
{
    const Run *aliased = job_table_find_alias(qmaster->jobs, step->job);
    const Job *job = aliased ? aliased->job : job_table_find(qmaster->jobs, step->job);
    for (const GList *link = job ? job->runs.tail : NULL; link; link = link->prev) {
        Run *run = link->data;
        bool is_named =
            aliased ? run == aliased
                    : !job_spec_is_array(job_spec(job)) || run->record.id.task == step->task;
        if (is_named && run->record.stop == STOP_NONE && !run->record.outcome) {
            return run;
        }
    }
    error_fill(error, ROTA_ERROR_WRONG_STATE, NULL, "job %u is not running", step->job);
    return NULL;
}

static bool lay_out_pe_task(const Qmaster *qmaster, const Run *run, const char *host,
                            StepPartList *parts, GError **error)
{
    const Placement *placement = &run->record.placement;
    const Share *share = NULL;
    WIRE_EACH (candidate, &placement->shares) {
        share = hostlist_same_host(candidate->host, host) ? candidate : share;
    }
    if (!share) {
        return error_set_about(error, ROTA_ERROR_NO_HOST, host, "job %u has no slot on host \"%s\"",
                               run->record.id.job, host);
    }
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
    *WIRE_PUSH(parts) = (StepPart){.host = share->host, 1, share->slots};
    return nodes_get(qmaster->nodes, share->host)->connection ||
           error_set_about(error, ROTA_ERROR_WRONG_STATE, share->host, "host %s is down",
                           share->host);
}

static ShareUse *find_uses(const Qmaster *qmaster, const Run *run)
{
    enum { MAX_STEPS_BEYOND_SLOTS = 512 };
    const ShareList *shares = &run->record.placement.shares;
    ShareUse *uses = g_new0(ShareUse, shares->len);
    g_autofree uint32_t *counts = g_new0(uint32_t, shares->len);
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < shares->len; i++) {
        g_hash_table_insert(numbers, shares->val[i].host, GUINT_TO_POINTER(i));
        uses[i].closed = !nodes_get(qmaster->nodes, shares->val[i].host)->connection;
    }
    for (const GList *link = run->steps.head; link; link = link->next) {
        const RunRecord *other = &((const Run *)link->data)->record;
        const Share *held = other->placement.shares.val;
        guint i = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, held->host));
        uses[i].closed |= ++counts[i] >= shares->val[i].slots + MAX_STEPS_BEYOND_SLOTS;
        if (other->step_info->overlaps) {
            continue;
        }
        uses[i].slots += held->slots;
        for (guint gpu = 0; other->step_info->chose_gpus && gpu < held->gpus.len; gpu++) {
            *WIRE_PUSH(&uses[i].gpus) = held->gpus.val[gpu].id;
        }
    }
    return uses;
}

static bool start_tasks(Qmaster *qmaster, Run *run, StepRequest *step, StepReceipt *receipt,
                        GError **error)
{
    const Placement *placement = &run->record.placement;
    g_autofree ShareUse *uses = find_uses(qmaster, run);
    bool fits = steps_lay_out(placement, uses, step, &receipt->parts, error);
    const guint hosts = receipt->parts.len;
    g_autofree GpuGrantList *gpus = g_new0(GpuGrantList, hosts);
    for (guint i = 0, part = 0; fits && step->gpus && part < hosts; i++) {
        if (placement->shares.val[i].host == receipt->parts.val[part].host) {
            gpus[part] = steps_choose_gpus(&placement->shares.val[i], &uses[i], step,
                                           &receipt->parts.val[part], hosts);
            part++;
        }
    }
    if (fits) {
        runs_start_step(qmaster, run, step, receipt, step->gpus ? gpus : NULL);
    }
    for (guint part = 0; part < hosts; part++) {
        g_free(gpus[part].val);
    }
    for (guint i = 0; i < placement->shares.len; i++) {
        g_free(uses[i].gpus.val);
    }
    return fits;
}

static bool start_pe_task(Qmaster *qmaster, Run *run, StepRequest *step, StepReceipt *receipt,
                          GError **error)
{
    const char *host = step->spec.needs.required_hosts.val[0];
    if (!lay_out_pe_task(qmaster, run, host, &receipt->parts, error)) {
        return false;
    }
    runs_start_step(qmaster, run, step, receipt, NULL);
    return true;
}

static bool find_started(const Run *run, const StepRequest *step, StepReceipt *receipt)
{
    for (const GList *link = run->steps.head; link; link = link->next) {
        const RunRecord *record = &((const Run *)link->data)->record;
        if (memcmp(record->step_token, step->token, TOKEN_SIZE) == 0) {
            const Share *share = record->placement.shares.val;
            receipt->step = record->step;
            *WIRE_PUSH(&receipt->parts) =
                (StepPart){record->id, share->host, record->step_tasks, share->slots};
        }
    }
    return receipt->parts.len > 0;
}

static bool start_or_wait(Qmaster *qmaster, Call *call, GError **error)
{
    StepRequest *step = call->arguments;
    Run *run = find_run(qmaster, step, error);
    if (!run) {
        return false;
    }
    StepReceipt receipt = {0};
    g_autoptr(GError) refusal = NULL;
    if (find_started(run, step, &receipt) || (step->info.is_pe_task ? start_pe_task : start_tasks)(
                                                 qmaster, run, step, &receipt, &refusal)) {
        journal_answer(qmaster->journal, call, &receipt);
    } else if (step->waits && refusal->code == ROTA_ERROR_CONFLICT) {
        waits_add(qmaster->waits, runs_room_event(run), call);
    } else {
        g_propagate_error(error, g_steal_pointer(&refusal));
        g_free(receipt.parts.val);
        return false;
    }
    g_free(receipt.parts.val);
    return true;
}

bool handle_start_step(const Incoming *request, GError **error)
{
    const StepRequest *step = request->call->arguments;
    if (!job_spec_check(&step->spec, error) ||
        !job_payload_check(&(Payload){.environment = step->environment}, error)) {
        return false;
    }
    if (strlen(step->info.name) > MAX_NAME || step->info.runtime_s < 0) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "a step's name has at most %d bytes, and its run time is not negative",
                         MAX_NAME);
    }
    if (step->info.is_pe_task && step->spec.needs.required_hosts.len != 1) {
        return error_set(error, ROTA_ERROR_INVALID, "a PE's task runs on one host");
    }
    const Job *job = request_own_job(request, step->job, error);
    if (job && job_submitter(job)->owner.uid != request->account->owner.uid) {
        return error_set(error, ROTA_ERROR_DENIED, "only its owner may run a command in job %u",
                         step->job);
    }
    return job && start_or_wait(request->qmaster, request->call, error);
}

void steps_retry(Qmaster *qmaster)
{
    for (Event *event = NULL; (event = g_queue_pop_head(&qmaster->step_rooms)); g_free(event)) {
        g_autoptr(GPtrArray) calls = waits_take_all(qmaster->waits, *event);
        for (guint i = 0; i < calls->len; i++) {
            g_autoptr(GError) error = NULL;
            if (!start_or_wait(qmaster, calls->pdata[i], &error)) {
                journal_refuse(qmaster->journal, calls->pdata[i], error);
            }
        }
    }
}
