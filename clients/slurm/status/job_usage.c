/* job_usage.c - the facts about what a job and its steps use. */
#include "clients/slurm/status/job_facts.h"

#include "common/text.h"
#include "common/units.h"
#include "common/usage.h"

static const char *const tres_names[] = {[USED_CPU] = "cpu",
                                         [USED_READ] = "fs/disk",
                                         [USED_MEMORY] = "mem",
                                         [USED_PAGES] = "pages",
                                         [USED_WRITTEN] = "fs/disk",
                                         [USED_GPU_MEMORY] = "gres/gpumem",
                                         [USED_GPU_PERCENT] = "gres/gpuutil"};

/* Of all the step's tasks on one host. */
static double amount_of(const Usage *usage, Used what, double tasks, int64_t elapsed_s)
{
    switch (what) {
    case USED_CPU:
        return (double)(usage->user_us + usage->system_us);
    case USED_READ:
        return (double)usage_read_bytes(usage);
    case USED_MEMORY:
        return usage->peak_bytes ? (double)usage->peak_bytes : (double)usage->max_rss_bytes * tasks;
    case USED_PAGES:
        return (double)usage->major_faults;
    case USED_GPU_MEMORY:
        return (double)usage->max_gpu_memory_bytes;
    case USED_GPU_PERCENT:
        return 100.0 * (double)usage->gpu_busy_us / G_USEC_PER_SEC / (double)MAX(elapsed_s, 1);
    default:
        return (double)usage_written_bytes(usage);
    }
}

/* A host reports the sum of its tasks. So a task's figure is the mean on its host, with the tasks
 * spread as the slots are. But the most memory is at least that of the largest process. */
bool step_statistic(const Step *step, Used what, Statistic which, int64_t *value, const char **host)
{
    double tasks = MAX(1, step->running.step_info->tasks);
    double slots = (double)MAX(1, row_slots(&step->row));
    bool least = which == STAT_MIN || which == STAT_MIN_NODE;
    double total = 0;
    double extreme = 0;
    bool applies = what < USED_GPU_MEMORY;
    *host = NULL;
    for (guint i = 0; i < step->runs.len; i++) {
        const StepRun *run = &step->runs.val[i];
        double here = MAX(1, tasks * step->running.placement.shares.val[i].slots / slots);
        double all = amount_of(&run->usage, what, here, row_elapsed_s(&step->row, units_now_ms()));
        double each =
            MAX(all / here, what == USED_MEMORY && !least ? (double)run->usage.max_rss_bytes : 0);
        total += all;
        applies |= usage_has_gpu(&run->usage);
        if (run->is_measured && (!*host || (least ? each < extreme : each > extreme))) {
            extreme = each;
            *host = run->host;
        }
    }
    double result = which == STAT_TOTAL ? total : which == STAT_MEAN ? total / tasks : extreme;
    *value = (int64_t)(result + 0.5);
    return applies && *host != NULL;
}

static int64_t write_statistic(GString *text, const Notation *notation, const Step *step, Used what,
                               Statistic which, bool in_tres)
{
    int64_t value = 0;
    const char *host = NULL;
    if (!step_statistic(step, what, which, &value, &host)) {
        return 0;
    }
    if (in_tres) {
        g_string_append_printf(text, "%s%s=", text->len ? "," : "", tres_names[what]);
    }
    if (which == STAT_MAX_NODE || which == STAT_MIN_NODE) {
        return write_text(text, host);
    }
    if (what == USED_CPU) {
        return write_duration(text, &(Notation){.full_durations = true}, value / G_USEC_PER_SEC);
    }
    return what == USED_PAGES || (in_tres && what != USED_MEMORY && what != USED_GPU_MEMORY)
               ? write_number(text, value)
               : write_size(text, notation, value, 'K');
}

static void add_cpu(Usage *sum, const Step *step)
{
    WIRE_EACH (run, &step->runs) {
        sum->user_us += run->usage.user_us;
        sum->system_us += run->usage.system_us;
    }
}

/* Of a step, or of a job with all its steps. */
static Usage cpu_usage_of(const JobContext *context, const JobRow *row)
{
    Usage sum = {0};
    if (row_step(row)) {
        add_cpu(&sum, row_step(row));
        return sum;
    }
    /* The run of a job with no script is in no step. */
    if (row->spec->attachment && row->view->ending) {
        sum = row->view->ending->outcome.usage;
    }
    const GPtrArray *steps = steps_of(context->steps, row);
    for (guint i = 0; steps && i < steps->len; i++) {
        add_cpu(&sum, steps->pdata[i]);
    }
    return sum;
}

/* Below an hour it has milliseconds. */
static int64_t write_cpu(GString *text, int64_t microseconds)
{
    int64_t ms = microseconds / 1000;
    if (ms == 0 || ms >= INT64_C(3600) * 1000) {
        write_duration(text, &(Notation){.full_durations = true}, ms / 1000);
    } else {
        g_string_append_printf(text, "%02d:%02d.%03d", (int)(ms / 60000), (int)(ms / 1000 % 60),
                               (int)(ms % 1000));
    }
    return microseconds;
}

int64_t job_write_usage(const JobContext *context, const JobRow *row, JobFact fact, GString *text)
{
    if (fact < JOB_STATISTICS) {
        Usage usage = cpu_usage_of(context, row);
        return write_cpu(text, (fact != JOB_SYSTEM_CPU ? usage.user_us : 0) +
                                   (fact != JOB_USER_CPU ? usage.system_us : 0));
    }
    const Step *step = row_step(row);
    Used what = (fact - JOB_STATISTICS) / STAT_COUNT;
    Statistic which = (fact - JOB_STATISTICS) % STAT_COUNT;
    if (!step) {
        return 0;
    }
    if (what < USED_TRES_IN) {
        return write_statistic(text, &context->notation, step, what, which, false);
    }
    for (Used each = 0; each < USED_TRES_IN; each++) {
        if ((each == USED_WRITTEN) == (what == USED_TRES_OUT)) {
            write_statistic(text, &context->notation, step, each, which, true);
        }
    }
    return 0;
}
