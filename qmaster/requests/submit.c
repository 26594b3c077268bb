/* PROC_SUBMIT: takes a new job. */
#include "common/job_spec.h"
#include "common/units.h"
#include "qmaster/jobs/links.h"
#include "qmaster/jobs/settle.h"
#include "qmaster/requests/admission.h"
#include "qmaster/requests/proposal.h"

#include <string.h>

WIRE_DEFINE_AUTO(LinkRecordList)

static TokenRecord token_of(const Incoming *request)
{
    TokenRecord token = {.uid = request->account->owner.uid};
    memcpy(token.token, ((const Submission *)request->call->arguments)->token, sizeof token.token);
    return token;
}

static bool admit(const Proposal *proposal, GError **error)
{
    const Incoming *request = &proposal->request;
    Qmaster *qmaster = request->qmaster;
    Submission *submission = request->call->arguments;
    const Account *account = request->account;
    GHashTable *fates = proposal->fates;
    const TokenRecord token = token_of(request);
    Receipt receipt = {tokens_find(qmaster->tokens, &token), .remarks = proposal->remarks};
    if (receipt.job != 0) {
        return request_answer(request, &receipt);
    }

    admission_name_requests(qmaster, &submission->spec.needs);
    g_autoptr(Group) group =
        qmaster_group(qmaster, &submission->spec, &(Submitter){account->owner, account->groups});
    const Dependent dependent = {&submission->spec, account->owner.uid, NULL, submission->strict};
    g_auto(LinkRecordList) links = {0};
    if (!admission_check_newcomer(request, &submission->spec, group,
                                  (Intake){1, submission->strict, &receipt.warning}, error) ||
        !links_resolve(qmaster->jobs, &dependent, fates, &links, error)) {
        return false;
    }
    receipt.job = journal_counters(qmaster->journal)->last_job + 1;
    if (submission->dry_run) {
        int64_t now_ms = units_now_ms();
        Ticket ticket = {receipt.job};
        qmaster_enrol(qmaster, &ticket, &submission->spec,
                      &(Submitter){account->owner, account->groups}, now_ms);
        const Forecast forecast = forecasts_try(scheduler_forecasts(qmaster->scheduler), &ticket,
                                                now_ms, ticket.since_ms);
        scheduler_withdraw(qmaster->scheduler, &ticket);
        receipt.start_ms = forecast.start_ms;
        receipt.placement = forecast.placement;
        admission_forecast(qmaster, group, &receipt);
        request_answer(request, &receipt);
        wire_clear(WIRE(Placement), &receipt.placement);
        return true;
    }

    const Submitter submitter = {account->owner, account->groups, submission->submit_host};
    const Job *job = settle_add_job(
        qmaster, &(Newcomer){&submission->spec, &submitter, &submission->payload, &links, fates});
    tokens_add(qmaster->tokens, &token, job_id(job), g_get_monotonic_time());
    return request_answer(request, &receipt);
}

static bool check(const Proposal *proposal, GError **error)
{
    Submission *submission = proposal->request.call->arguments;
    return job_spec_check(proposal->spec, error) &&
           job_payload_check(&submission->payload, error) &&
           tasks_normalise(&proposal->spec->tasks, error);
}

bool handle_submit(const Incoming *request, GError **error)
{
    Submission *submission = request->call->arguments;
    JobSpec *spec = &submission->spec;
    const TokenRecord token = token_of(request);
    const Receipt earlier = {tokens_find(request->qmaster->tokens, &token)};
    if (earlier.job != 0) {
        return request_answer(request, &earlier);
    }
    admission_choose_project(request->qmaster, request->account->owner.user, spec);
    return journal_check_room(request->qmaster->journal, error) &&
           admission_check_rights(request, &(JobSpec){0}, spec, error) &&
           proposal_prepare((Proposal){*request, spec, &submission->payload.environment,
                                       submission->submit_host, &request->account->owner, 0, check,
                                       admit},
                            error);
}
