/* job_times.c - the facts about when a job runs, and what it uses. */
#include "clients/slurm/status/job_facts.h"

enum { BLOCK_BYTES = 512 };

/* Below an hour it has milliseconds. */
static int64_t write_cpu(GString *text, int64_t microseconds)
{
    int64_t ms = microseconds / 1000;
    if (ms == 0 || ms >= 3600 * 1000) {
        return write_duration(text, &(Notation){.full_durations = true}, ms / 1000);
    }
    g_string_append_printf(text, "%02d:%02d.%03d", (int)(ms / 60000), (int)(ms / 1000 % 60),
                           (int)(ms % 1000));
    return ms / 1000;
}

static int64_t write_usage(const Notation *notation, const Ending *ending, JobFact fact,
                           GString *text)
{
    Usage usage = ending ? ending->outcome.usage : (Usage){0};
    switch (fact) {
    case JOB_TOTAL_CPU:
        return write_cpu(text, usage.user_us + usage.system_us);
    case JOB_USER_CPU:
        return write_cpu(text, usage.user_us);
    case JOB_SYSTEM_CPU:
        return write_cpu(text, usage.system_us);
    case JOB_MAX_RSS:
        return ending ? write_size(text, notation, usage.max_rss_bytes, 'K') : 0;
    case JOB_MAJOR_FAULTS:
        return ending ? write_number(text, usage.major_faults) : 0;
    case JOB_DISK_READ:
        return ending ? write_size(text, notation, usage.blocks_in * BLOCK_BYTES, 'K') : 0;
    case JOB_DISK_WRITE:
        return ending ? write_size(text, notation, usage.blocks_out * BLOCK_BYTES, 'K') : 0;
    default:
        return 0;
    }
}

int64_t job_write_time(const JobContext *context, const JobRow *row, JobFact fact, GString *text)
{
    const JobView *view = row->view;
    const Notation *notation = &context->notation;
    int64_t limit_s = view->terms.runtime_s > 0 ? view->terms.runtime_s : UNLIMITED;
    int64_t elapsed_s = row_elapsed_s(row, context->now_ms);
    int64_t end_ms = view->ending ? view->ending->outcome.end_ms : 0;
    int64_t start_ms = view->running ? view->running->start_ms : end_ms;
    int64_t submit_ms = context->as_step ? start_ms : view->submit_ms;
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
        return write_moment(text, notation,
                            row->spec->begin_ms > context->now_ms ? row->spec->begin_ms : start_ms);
    case JOB_END_TIME:
        return write_moment(text, notation, end_ms);
    case JOB_EXPECTED_END:
        return write_moment(text, notation,
                            end_ms || !start_ms || limit_s < 0 ? end_ms
                                                               : start_ms + limit_s * 1000);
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
    case JOB_CPU_TIME:
        return write_duration(text, notation, elapsed_s * (int64_t)row_slots(row));
    case JOB_CPU_SECONDS:
        return write_number(text, elapsed_s * (int64_t)row_slots(row));
    default:
        return write_usage(notation, view->ending, fact, text);
    }
}
