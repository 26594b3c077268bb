/* PROC_SUBMIT: takes a new job. */
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/jobs/links.h"
#include "qmaster/jobs/settle.h"
#include "qmaster/requests/admission.h"
#include "qmaster/requests/proposal.h"

#include <string.h>

WIRE_DEFINE_AUTO(LinkRecordList)

static Job *make_job(const Incoming *request, const Submission *submission)
{
    Qmaster *qmaster = request->qmaster;
    Parts *parts = qmaster->parts;
    Journal *journal = qmaster->journal;
    const Submitter submitter = {request->account->owner, request->account->groups,
                                 submission->submit_host};
    Job *job = g_new(Job, 1);
    *job = (Job){
        .ticket.job = ++journal_counters(journal)->last_job,
        .revision = 1,
        .submit_ms = units_now_ms(),
        .spec = parts_add(parts, journal, PART_SPEC, &submission->spec),
        .submitter = parts_add(parts, journal, PART_SUBMITTER, &submitter),
        .script = parts_add(parts, journal, PART_SCRIPT, &submission->payload.script),
        .environment =
            parts_add(parts, journal, PART_ENVIRONMENT, &submission->payload.environment),
    };
    task_map_init(&job->tasks, &submission->spec.tasks, submission->spec.hold ? HOLD_USER : 0);
    return job;
}

static TokenRecord token_of(const Incoming *request)
{
    TokenRecord token = {.uid = request->account->owner.uid};
    memcpy(token.token, ((const Submission *)request->call->arguments)->token, sizeof token.token);
    return token;
}

static bool check_counts(const Qmaster *qmaster, const JobSpec *spec, const char *owner,
                         GError **error)
{
    const Settings *settings = &qmaster_cluster(qmaster)->settings;
    const struct {
        const char *name;
        const char *what;
        int64_t limit;
        int64_t count;
    } limits[] = {
        {"max-jobs", "jobs in the cluster", settings->max_jobs,
         id_map_size(qmaster->jobs->by_id) + 1},
        {"max-jobs-per-user", "jobs for each user", settings->max_jobs_per_user,
         job_table_count(qmaster->jobs, owner) + 1},
        {"max-array-tasks", "tasks in an array", settings->max_array_tasks,
         (int64_t)ranges_count(&spec->tasks)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (limits[i].count > value_from_limit(limits[i].limit)) {
            return error_set_about(error, ROTA_ERROR_LIMIT, limits[i].name,
                                   "this site's limit is %" G_GINT64_FORMAT " %s (%s)",
                                   limits[i].limit, limits[i].what, limits[i].name);
        }
    }
    return true;
}

static bool check_open(const Group *group, GError **error)
{
    const char *closed = NULL;
    WIRE_EACH (route, &group_profile(group)->routes) {
        if (!route->queue->rules->is_closed) {
            return true;
        }
        closed = route->queue->name;
    }
    return !closed || error_set_about(error, ROTA_ERROR_WRONG_STATE, "queue",
                                      "queue %s takes no new jobs; use another", closed);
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
    if (!check_counts(qmaster, &submission->spec, account->owner.user, error) ||
        !admission_check_group(group, submission->strict, &receipt.warning, error) ||
        !check_open(group, error) || !scheduler_check_headcount(qmaster->scheduler, group, error) ||
        !links_resolve(qmaster->jobs, &dependent, fates, &links, error)) {
        return false;
    }
    receipt.job = journal_counters(qmaster->journal)->last_job + 1;
    if (receipt.job > JOB_MAX_ID) {
        return error_set(error, ROTA_ERROR_LIMIT, "this spool has used all of its %d job ids",
                         JOB_MAX_ID);
    }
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

    Job *job = make_job(request, submission);
    job_table_add(qmaster->jobs, job);
    links_attach(qmaster->jobs, job, &links, fates);
    settle_enrol(qmaster, job, NULL, job->submit_ms);
    job_table_touch(qmaster->jobs, job);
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
