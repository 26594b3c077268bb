#include "qmaster/jobs/view.h"
#include "qmaster/sched/order/score.h"

JobView view_of_job(const Job *job, int64_t now_ms)
{
    return (JobView){
        .job = job_id(job),
        .revision = job->revision,
        .owner = job_submitter(job)->owner,
        .submit_host = job_submitter(job)->host,
        .submit_ms = job->submit_ms,
        .terms = group_profile(job->ticket.group)->terms,
        .urgency = group_profile(job->ticket.group)->urgency,
        .score = score_ticket(&job->ticket, now_ms, NULL).score,
    };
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
