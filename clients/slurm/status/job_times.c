/* job_times.c - the facts about when a job runs. */
#include "clients/slurm/status/job_facts.h"

static int64_t within_period(const JobContext *context, int64_t time_ms)
{
    return time_ms && context->until_ms ? CLAMP(time_ms, context->from_ms, context->until_ms)
                                        : time_ms;
}

/* A step has no limit but its own. */
static int64_t limit_s_of(const JobRow *row)
{
    const JobView *view = row->view;
    int64_t limit_s = row_step(row) ? view->running->step_info->runtime_s : view->terms.runtime_s;
    return limit_s > 0 ? limit_s : UNLIMITED;
}

/* From its begin time, its reservation or the qmaster's forecast. */
static int64_t earliest_start_ms(const JobContext *context, const JobRow *row)
{
    const Reservation *reservation = job_reservation(context, row);
    int64_t time_ms = MAX(row->spec->begin_ms, reservation ? reservation->spec.start_ms : 0);
    if (time_ms > context->now_ms) {
        return time_ms;
    }
    return row->view->waiting ? row->view->waiting->start_ms : 0;
}

int64_t job_write_time(const JobContext *context, const JobRow *row, JobFact fact, GString *text)
{
    const JobView *view = row->view;
    const Notation *notation = &context->notation;
    int64_t limit_s = limit_s_of(row);
    int64_t end_ms = within_period(context, view->ending ? view->ending->outcome.end_ms : 0);
    int64_t start_ms = view->running ? within_period(context, view->running->start_ms) : end_ms;
    int64_t last_ms = end_ms ? end_ms : within_period(context, context->now_ms);
    int64_t elapsed_s = view->running ? MAX(0, last_ms / 1000 - start_ms / 1000) : 0;
    int64_t submit_ms = row_step(row) ? start_ms : view->submit_ms;
    int64_t waited_s = MAX(0, (start_ms ? start_ms : context->now_ms) - submit_ms) / 1000;
    bool is_held = view->waiting && (view->holds || view->waiting->blocked);
    switch (fact) {
    case JOB_SUBMIT_TIME:
        return write_moment(text, notation, submit_ms);
    case JOB_ELIGIBLE_TIME:
        return write_moment(text, notation, is_held ? 0 : MAX(submit_ms, row->spec->begin_ms));
    case JOB_START_TIME:
        return write_moment(text, notation, start_ms);
    case JOB_EXPECTED_START:
        return write_moment(text, notation, start_ms ? start_ms : earliest_start_ms(context, row));
    case JOB_END_TIME:
        return write_moment(text, notation, end_ms);
    case JOB_EXPECTED_END:
        return write_moment(text, notation,
                            end_ms || !start_ms || limit_s < 0 ? end_ms
                                                               : start_ms + limit_s * 1000);
    case JOB_PREEMPT_TIME:
        return write_moment(text, notation,
                            view->ending && view->ending->outcome.cause == END_PREEMPTED ? end_ms
                                                                                         : 0);
    case JOB_DEADLINE:
        return write_moment(text, notation, row->spec->finish_ms);
    case JOB_TIME_MIN:
        return row->spec->needs.least_runtime_s > 0
                   ? write_duration(text, notation, row->spec->needs.least_runtime_s)
                   : 0;
    case JOB_TIME_LIMIT:
        return write_duration(text, notation, limit_s);
    case JOB_TIME_LIMIT_MINUTES:
        return limit_s < 0 ? 0 : write_number(text, (limit_s + 59) / 60);
    case JOB_TIME_LEFT:
        return write_duration(text, notation, limit_s < 0 ? limit_s : MAX(0, limit_s - elapsed_s));
    case JOB_ELAPSED:
        return write_duration(text, notation, elapsed_s);
    case JOB_ELAPSED_SECONDS:
        return write_number(text, elapsed_s);
    case JOB_WAITED:
        return write_duration(text, notation, waited_s);
    case JOB_WAITED_SECONDS:
        return write_number(text, waited_s);
    case JOB_WAITED_CPU_TIME:
        return write_duration(text, notation, waited_s * (int64_t)row_slots(row));
    case JOB_WAITED_CPU_SECONDS:
        return write_number(text, waited_s * (int64_t)row_slots(row));
    case JOB_CPU_TIME:
        return write_duration(text, notation, elapsed_s * (int64_t)row_slots(row));
    case JOB_CPU_SECONDS:
        return write_number(text, elapsed_s * (int64_t)row_slots(row));
    default:
        return 0;
    }
}
