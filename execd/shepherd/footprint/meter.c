#include "execd/shepherd/footprint/meter.h"

#include "common/process.h"
#include "common/units.h"
#include "common/usage.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* The kernel's sum over all children would hold the peak of the shepherd's earlier runs. */
void meter_reap(Meter *meter, pid_t child, int *status)
{
    struct rusage used = {0};
    wait4(child, status, 0, &used);
    Usage *sum = &meter->reaped;
    sum->user_us += used.ru_utime.tv_sec * G_USEC_PER_SEC + used.ru_utime.tv_usec;
    sum->system_us += used.ru_stime.tv_sec * G_USEC_PER_SEC + used.ru_stime.tv_usec;
    sum->max_rss_bytes = MAX(sum->max_rss_bytes, used.ru_maxrss * INT64_C(1024));
    sum->minor_faults += used.ru_minflt;
    sum->major_faults += used.ru_majflt;
    sum->blocks_in += used.ru_inblock;
    sum->blocks_out += used.ru_oublock;
    sum->voluntary_switches += used.ru_nvcsw;
    sum->involuntary_switches += used.ru_nivcsw;
}

void meter_start(Meter *meter, const Job *job)
{
    meter->job = job;
    meter->before = meter->reaped;
}

static ProcessLimit cpu_limit(const Job *job)
{
    WIRE_EACH (limit, &job->launch->setup.limits) {
        if (limit->kind == LIMIT_CPU) {
            return *limit;
        }
    }
    return (ProcessLimit){LIMIT_CPU, UNLIMITED, UNLIMITED};
}

static bool has_used(const Meter *meter, int64_t seconds)
{
    return seconds != UNLIMITED && meter_used_us(meter) / G_USEC_PER_SEC >= seconds;
}

MeterVerdict meter_sample(Meter *meter)
{
    const Job *job = meter->job;
    Usage *now = &meter->now;
    cgroup_measure_time(job->cgroup, now);
    now->resident_bytes = cgroup_resident_bytes(job->cgroup);
    if (now->resident_bytes > now->peak_bytes) {
        job->record->so_far.peak_bytes = now->peak_bytes = now->resident_bytes;
        run_folder_write_record(job->folder, job->record, NULL);
    }
    if (cgroup_was_starved(job->cgroup)) {
        return METER_STARVED;
    }
    if (has_used(meter, cpu_limit(job).hard)) {
        meter->over_cpu_limit = true;
        return METER_OVER_CPU;
    }
    int64_t soft_memory = job->launch->confinement.soft_memory;
    bool was_over = meter->over_soft_limit;
    meter->over_soft_limit |=
        has_used(meter, cpu_limit(job).soft) || (soft_memory && now->resident_bytes > soft_memory);
    return meter->over_soft_limit && !was_over ? METER_WARN : METER_FINE;
}

/* Samples miss a short peak, and the kernel's own mark counts the page cache. That mark less all
 * that can have gone through the cache is never too high, and is exact for a job with little I/O.
 */
static int64_t find_peak(const Meter *meter, const Usage *usage, int64_t mark)
{
    int64_t cached = usage_read_bytes(usage) + usage_written_bytes(usage);
    int64_t seen = MAX(usage->max_rss_bytes, meter->now.peak_bytes);
    return MAX(seen, mark - cached);
}

static char *size_in_words(int64_t bytes)
{
    double mebibytes = (double)bytes / (1 << 20);
    return mebibytes < 1024 ? g_strdup_printf("%.1f MiB", mebibytes)
                            : g_strdup_printf("%.2f GiB", mebibytes / 1024);
}

static char *explain_starving(const Job *job, bool hit_limit, int64_t peak_bytes)
{
    const CgroupLimits *limits = job->limits;
    g_autofree char *peak = size_in_words(peak_bytes);
    g_autofree char *limit = size_in_words(job_memory_limit(job));
    if (!hit_limit) {
        return g_strdup_printf("it was killed when %s ran out of memory; its peak was %s",
                               job->host, peak);
    }
    return g_strdup_printf("it ran out of memory: its limit on %s was %s%s, and its peak %s",
                           job->host, limit,
                           job->launch->step && !limits->memory ? " for the whole job" : "", peak);
}

static void finish_cgroup(const Meter *meter, Outcome *outcome)
{
    const Cgroup *cgroup = meter->job->cgroup;
    Usage *usage = &outcome->usage;
    CgroupTotals totals = cgroup_spare_totals(meter->job->kit->cgroup, cgroup);
    usage->user_us = totals.time.user_us + meter->before.user_us;
    usage->system_us = totals.time.system_us + meter->before.system_us;
    int64_t mark = totals.peak_bytes;
    usage->peak_bytes = find_peak(meter, usage, mark);

    bool starved =
        outcome->cause == END_OUT_OF_MEMORY || (outcome->cause == END_EXITED && totals.was_starved);
    if (starved) {
        bool hit_limit = job_memory_limit(meter->job) && cgroup_hit_limit(cgroup);
        if (hit_limit) {
            /* The cache had been given up, and libraries that others pay for don't count. */
            usage->peak_bytes = MIN(MAX(usage->peak_bytes, mark), job_memory_limit(meter->job));
            usage->max_rss_bytes = MIN(usage->max_rss_bytes, usage->peak_bytes);
        }
        g_free(outcome->message);
        outcome->message = explain_starving(meter->job, hit_limit, usage->peak_bytes);
        /* The same, however far its script got after the kernel had killed a child. */
        outcome->cause = END_OUT_OF_MEMORY;
        outcome->exit_status = 0;
        outcome->signal = SIGKILL;
    }
}

void meter_finish(const Meter *meter, int64_t runtime_s, Outcome *outcome)
{
    Usage *usage = &outcome->usage;
    *usage = meter->reaped;
    ProcessTraffic traffic = process_reaped_read(&meter->job->kit->traffic);
    usage->read_bytes = traffic.read_bytes + meter->job->record->so_far.read_bytes;
    usage->written_bytes = traffic.written_bytes + meter->job->record->so_far.written_bytes;
    if (cgroup_is_used(meter->job->cgroup)) {
        finish_cgroup(meter, outcome);
    }
    bool over_cpu = meter->over_cpu_limit && outcome->cause == END_EXITED;
    if (outcome->cause == END_TIMEOUT || over_cpu) {
        g_autofree char *peak = size_in_words(usage_peak_bytes(usage));
        g_free(outcome->message);
        outcome->message = g_strdup_printf(
            "it ran out of %s: its limit was %s, and its peak memory %s",
            over_cpu ? "processor time" : "time",
            units_time(over_cpu ? cpu_limit(meter->job).hard : runtime_s).text, peak);
    }
}
