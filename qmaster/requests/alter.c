/* PROC_ALTER: replaces a job's spec. Tasks that are running take up only a new run time. */
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/units.h"
#include "qmaster/audit_words.h"
#include "qmaster/figures/notices.h"
#include "qmaster/jobs/links.h"
#include "qmaster/jobs/settle.h"
#include "qmaster/requests/admission.h"
#include "qmaster/requests/proposal.h"
#include "qmaster/runs/runs.h"

WIRE_DEFINE_AUTO(LinkRecordList)

static int64_t runtime_of(const Terms *terms)
{
    return value_from_limit(terms->runtime_s);
}

static bool has_waiting(const Job *job, const Alteration *alteration)
{
    return task_map_any(&job->tasks, tasks_or_all(&alteration->tasks), TASKS_WAITING);
}

static bool is_chosen(const Run *run, const Alteration *alteration)
{
    return alteration->tasks.len == 0 || ranges_contain(&alteration->tasks, run->record.id.task);
}

static bool is_for_some_runs(const Job *job, const Alteration *alteration)
{
    return alteration->tasks.len > 0 && !has_waiting(job, alteration);
}

static bool check_tasks(const Job *job, const Alteration *alteration, GError **error)
{
    const RangeList *tasks = tasks_or_all(&alteration->tasks);
    if (!tasks) {
        return true;
    }
    if (!ranges_check(tasks, error) ||
        !task_map_check_wanted(&job->tasks, tasks, &(uint64_t){0}, error)) {
        return false;
    }
    if (!task_map_any(&job->tasks, tasks, TASKS_UNFINISHED)) {
        return error_set(error, ROTA_ERROR_NO_JOB, "job %u has no such task left", job_id(job));
    }
    JobSpec retimed = *job_spec(job);
    retimed.needs.runtime_s = alteration->spec.needs.runtime_s;
    g_auto(RangeList) waiting = {0};
    task_map_find(&job->tasks, tasks, TASKS_WAITING, &waiting);
    return (waiting.len ? ranges_count(&waiting) == task_map_count(&job->tasks, PHASE_WAITING)
                        : wire_equal(WIRE(JobSpec), &retimed, &alteration->spec)) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "an array's tasks can only be changed together, but for the run time of "
                     "those that run; name all of job %u",
                     job_id(job));
}

static bool check_unchangeable(const Job *job, const Alteration *alteration, GError **error)
{
    if (alteration->revision != job->revision) {
        return error_set(error, ROTA_ERROR_CONFLICT, "job %u has changed since it was read",
                         job_id(job));
    }
    if (!wire_equal(WIRE(RangeList), &job_spec(job)->tasks, &alteration->spec.tasks)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "a job's tasks can't be changed; delete some, or submit more");
    }
    return check_tasks(job, alteration, error);
}

/* An operator may steer another's job, but not choose what runs as that user. */
static bool check_code(const Incoming *request, const Job *job, const Alteration *alteration,
                       GError **error)
{
    const JobSpec *after = &alteration->spec;
    JobSpec steered = *job_spec(job);
    steered.needs = after->needs;
    steered.account = after->account;
    steered.account_is_project = after->account_is_project;
    steered.project = after->project;
    steered.comment = after->comment;
    steered.context = after->context;
    steered.priority = after->priority;
    steered.deadline_ms = after->deadline_ms;
    steered.override_tickets = after->override_tickets;
    steered.job_share = after->job_share;
    steered.task_limit = after->task_limit;
    steered.begin_ms = after->begin_ms;
    steered.finish_ms = after->finish_ms;
    steered.dependencies = after->dependencies;
    steered.any_dependency = after->any_dependency;
    steered.rerun = after->rerun;
    steered.rerun_as_queue_says = after->rerun_as_queue_says;
    return request->is_manager || request->account->owner.uid == job_submitter(job)->owner.uid ||
           (!alteration->environment && wire_equal(WIRE(JobSpec), &steered, after)) ||
           error_set(error, ROTA_ERROR_DENIED,
                     "an operator may change only when and where another user's job runs");
}

/* Owners were promised their hosts by the run times that borrowers started with. */
static bool check_runtime(const Incoming *request, const Job *job, int64_t runtime_s,
                          GError **error)
{
    const Alteration *alteration = request->call->arguments;
    bool raises = false;
    for (const GList *link = job->runs.head; link; link = link->next) {
        const Run *run = link->data;
        raises =
            raises || (is_chosen(run, alteration) && runtime_s > runtime_of(&run->record.terms));
    }
    return !raises || request->is_manager || has_waiting(job, alteration) ||
           error_set_about(error, ROTA_ERROR_DENIED, "runtime",
                           "only a manager may give a running job more time");
}

static void retime_runs(const Incoming *request, Job *job, int64_t runtime_s)
{
    Qmaster *qmaster = request->qmaster;
    for (const GList *link = job->runs.head; link; link = link->next) {
        Run *run = link->data;
        if (is_chosen(run, request->call->arguments) &&
            (request->is_manager || runtime_s < runtime_of(&run->record.terms))) {
            run->record.terms.runtime_s = value_to_limit(runtime_s);
            runs_retime(qmaster, run);
            runs_steer(qmaster, run);
        }
    }
}

static void replace_parts(Qmaster *qmaster, Job *job, const Alteration *alteration)
{
    Parts *parts = qmaster->parts;
    Journal *journal = qmaster->journal;
    Part *spec = parts_add(parts, journal, PART_SPEC, &alteration->spec);
    parts_unref(parts, journal, job_table_swap_spec(qmaster->jobs, job, spec));
    Part *environment = parts_add(parts, journal, PART_ENVIRONMENT, alteration->environment);
    parts_unref(parts, journal, job->environment);
    job->environment = environment;
    job->revision++;
}

static bool changes_links(const JobSpec *before, const JobSpec *after)
{
    bool has_namesakes = false;
    WIRE_EACH (dependency, &after->dependencies) {
        has_namesakes = has_namesakes || dependency->kind == AFTER_NAMESAKES;
    }
    return !wire_equal(WIRE(DependencyList), &before->dependencies, &after->dependencies) ||
           before->any_dependency != after->any_dependency ||
           (has_namesakes && !g_str_equal(before->name, after->name));
}

static bool alter(const Proposal *proposal, GError **error)
{
    const Incoming *request = &proposal->request;
    GHashTable *fates = proposal->fates;
    Qmaster *qmaster = request->qmaster;
    Alteration *alteration = request->call->arguments;
    JobSpec *spec = &alteration->spec;
    Job *job = request_own_job(request, alteration->job, error);
    if (!job || !check_unchangeable(job, alteration, error)) {
        return false;
    }

    admission_name_requests(qmaster, &spec->needs);
    const Submitter *submitter = job_submitter(job);
    g_autoptr(Group) group = qmaster_group(qmaster, spec, submitter);
    int64_t runtime_s = runtime_of(&group_profile(group)->terms);
    bool retimes =
        is_for_some_runs(job, alteration) ||
        runtime_s != runtime_of(&group_profile(job->ticket.group)->terms) ||
        (spec->needs.runtime_s != 0 && spec->needs.runtime_s != job_spec(job)->needs.runtime_s);
    /* A manager may let a running job outlast its class's or queue's limit. */
    const GError *problem = group_problem(group);
    bool excused =
        (group == job->ticket.group && !alteration->strict) ||
        (request->is_manager && retimes && !has_waiting(job, alteration) && problem &&
         (problem->code == ROTA_ERROR_NOT_ADMITTED || problem->code == ROTA_ERROR_IMPOSSIBLE));

    Receipt receipt = {job_id(job), .remarks = proposal->remarks};
    bool relinks = changes_links(job_spec(job), spec);
    const Dependent dependent = {spec, submitter->owner.uid, job, alteration->strict};
    g_auto(LinkRecordList) links = {0};
    if ((!excused && !admission_check_group(group, alteration->strict, &receipt.warning, error)) ||
        (retimes && !check_runtime(request, job, runtime_s, error)) ||
        (relinks && !links_resolve(qmaster->jobs, &dependent, fates, &links, error))) {
        return false;
    }

    if (alteration->dry_run) {
        admission_forecast(qmaster, group, &receipt);
        return request_answer(request, &receipt);
    }

    audit_note_alteration(request, job);
    notices_add_job(qmaster, NOTICE_CHANGED, job);
    if (is_for_some_runs(job, alteration)) {
        retime_runs(request, job, runtime_s);
        return request_answer(request, &receipt);
    }

    settle_withdraw(qmaster, job);
    replace_parts(qmaster, job, alteration);
    if (relinks) {
        links_attach(qmaster->jobs, job, &links, fates);
    }
    if (retimes) {
        retime_runs(request, job, runtime_s);
    }
    settle_enrol(qmaster, job, NULL, units_now_ms());
    job_table_touch(qmaster->jobs, job);
    return request_answer(request, &receipt);
}

static bool check(const Proposal *proposal, GError **error)
{
    return job_spec_check(proposal->spec, error) &&
           job_payload_check(&(Payload){.environment = *proposal->environment}, error);
}

bool handle_alter(const Incoming *request, GError **error)
{
    Alteration *alteration = request->call->arguments;
    const Job *job = request_own_job(request, alteration->job, error);
    if (!job || !check_unchangeable(job, alteration, error) ||
        !admission_check_rights(request, job_spec(job), &alteration->spec, error) ||
        !check_code(request, job, alteration, error)) {
        return false;
    }
    if (!alteration->environment) {
        alteration->environment = g_new(Environment, 1);
        wire_copy(WIRE(Environment), job->environment->value, alteration->environment);
    }
    const Submitter *submitter = job_submitter(job);
    admission_choose_project(request->qmaster, submitter->owner.user, &alteration->spec);
    return proposal_prepare((Proposal){*request, &alteration->spec, alteration->environment,
                                       submitter->host, &submitter->owner, job_id(job), check,
                                       alter},
                            error);
}
