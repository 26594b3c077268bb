#include "qmaster/jobs/view.h"
#include "qmaster/sched/order/score.h"

#include <string.h>

static JobView view_unscored(const Job *job)
{
    const Profile *profile = group_profile(job->ticket.group);
    return (JobView){
        .job = job_id(job),
        .revision = job->revision,
        .owner = job_submitter(job)->owner,
        .submit_host = job_submitter(job)->host,
        .submit_ms = job->submit_ms,
        .terms = profile->terms,
        .urgency = profile->urgency,
    };
}

JobView view_of_job(const Job *job, int64_t now_ms)
{
    JobView view = view_unscored(job);
    view.score = score_ticket(&job->ticket, now_ms, NULL).score;
    return view;
}

JobView view_of_waiting(const Job *job, TaskBits bits, int64_t now_ms)
{
    JobView view = view_unscored(job);
    view.holds = bits & TASK_HOLDS;
    view.restarts = bits / TASK_RESTART;
    /* No dialect shows a score for what is on hold. */
    view.score = view.holds ? 0 : score_ticket(&job->ticket, now_ms, NULL).score;
    return view;
}

JobView view_of_run(const Run *run, RunDetails *details)
{
    const RunRecord *record = &run->record;
    *details = (RunDetails){
        .running = {record->id.attempt, record->step, record->suspenders, record->alias,
                    record->start_ms, record->placement, record->step_info},
        .task = {record->id.task, record->id.task, 1},
    };
    TaskBits bits = task_map_get(&run->job->tasks, record->id.task);
    JobView view = view_of_job(run->job, record->start_ms);
    view.terms = record->terms;
    view.tasks = (RangeList){1, &details->task};
    view.state = record->stop || record->outcome
                     ? TASK_STOPPING
                     : (record->suspenders ? TASK_SUSPENDED : TASK_RUNNING);
    view.holds = bits & TASK_HOLDS;
    view.restarts = bits / TASK_RESTART;
    view.running = &details->running;
    return view;
}

static bool is_simple(const JobView *view)
{
    return view->waiting && view->waiting->awaited.len == 0 && !view->waiting->placement &&
           view->tasks.len == 1 && view->successors.len == 0 && !view->ranking && !view->progress;
}

static bool have_same_terms(const Terms *one, const Terms *other)
{
    return one->class_name == other->class_name && one->runtime_s == other->runtime_s &&
           one->soft_runtime_s == other->soft_runtime_s &&
           one->memory_per_slot == other->memory_per_slot &&
           one->memory_per_host == other->memory_per_host && one->exclusive == other->exclusive &&
           one->rerun == other->rerun;
}

static bool wait_alike(const Waiting *one, const Waiting *other)
{
    return one->cause == other->cause && one->reason == other->reason &&
           one->limit == other->limit && one->error == other->error &&
           one->blocked == other->blocked && one->behind == other->behind &&
           one->start_ms == other->start_ms;
}

/* Jobs that are alike borrow the same texts, so addresses are compared. An owner and a host are
 * one shared Submitter. */
static bool are_twins(const JobView *one, const JobView *other)
{
    return one->owner.user == other->owner.user && one->revision == other->revision &&
           one->holds == other->holds && one->restarts == other->restarts &&
           one->urgency == other->urgency && have_same_terms(&one->terms, &other->terms) &&
           memcmp(one->tasks.val, other->tasks.val, sizeof(Range)) == 0 &&
           wait_alike(one->waiting, other->waiting);
}

bool view_add_twin(JobPage *page, Models *models, const JobView *view)
{
    if (!is_simple(view)) {
        return false;
    }
    uint64_t key = (uintptr_t)view->owner.user + 31 * (uintptr_t)view->waiting->reason +
                   (uint64_t)view->terms.runtime_s;
    uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    uint32_t *model = &models->rows[hash % G_N_ELEMENTS(models->rows)];
    if (*model == 0 || !are_twins(&page->rows.val[*model - 1], view)) {
        *model = page->rows.len + 1;
        return false;
    }
    *WIRE_PUSH(&page->twins) =
        (JobTwin){page->rows.len, *model - 1, view->job, view->spec, view->submit_ms, view->score};
    return true;
}
