/* PROC_SUBMIT: takes a new job. */
#include "common/job_spec.h"
#include "common/units.h"
#include "qmaster/jobs/links.h"
#include "qmaster/requests/admission.h"
#include "qmaster/settle.h"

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

static bool admit(const Incoming *request, GHashTable *fates, GError **error)
{
    Qmaster *qmaster = request->qmaster;
    Submission *submission = request->call->arguments;
    const Account *account = request->account;
    TokenRecord token = {.uid = account->owner.uid};
    memcpy(token.token, submission->token, sizeof token.token);
    Receipt receipt = {tokens_find(qmaster->tokens, &token)};
    if (receipt.job != 0) {
        return request_answer(request, &receipt);
    }

    admission_name_requests(qmaster, &submission->spec);
    g_autoptr(Group) group = scheduler_group(qmaster->scheduler, &submission->spec.needs,
                                             account->owner.user, &account->groups);
    const Dependent dependent = {&submission->spec, account->owner.uid, NULL, submission->strict};
    g_auto(LinkRecordList) links = {0};
    if (!admission_check_group(group, submission->strict, &receipt.warning, error) ||
        !links_resolve(qmaster->jobs, &dependent, fates, &links, error)) {
        return false;
    }
    receipt.job = journal_counters(qmaster->journal)->last_job + 1;
    if (receipt.job > JOB_MAX_ID) {
        return error_set(error, ROTA_ERROR_LIMIT, "this spool has used all of its %d job ids",
                         JOB_MAX_ID);
    }
    if (submission->dry_run) {
        return request_answer(request, &receipt);
    }

    Job *job = make_job(request, submission);
    job_table_add(qmaster->jobs, job);
    links_attach(qmaster->jobs, job, &links, fates);
    settle_enrol(qmaster, job, job->submit_ms);
    job_table_touch(qmaster->jobs, job);
    tokens_add(qmaster->tokens, qmaster->journal, &token, job_id(job));
    return request_answer(request, &receipt);
}

bool handle_submit(const Incoming *request, GError **error)
{
    Submission *submission = request->call->arguments;
    JobSpec *spec = &submission->spec;
    return job_spec_check(spec, error) && job_payload_check(&submission->payload, error) &&
           tasks_normalise(&spec->tasks, error) &&
           admission_check_priority(request, 0, spec->priority, error) &&
           request_with_fates(request, spec, admit, error);
}
