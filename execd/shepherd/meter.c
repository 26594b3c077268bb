#include "execd/shepherd/meter.h"

#include "common/process.h"
#include "common/units.h"

#include <signal.h>
#include <sys/resource.h>

enum { BLOCK_BYTES = 512 };

static Usage children_usage(void)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    return (Usage){
        .user_us = used.ru_utime.tv_sec * G_USEC_PER_SEC + used.ru_utime.tv_usec,
        .system_us = used.ru_stime.tv_sec * G_USEC_PER_SEC + used.ru_stime.tv_usec,
        .max_rss_bytes = used.ru_maxrss * INT64_C(1024),
        .minor_faults = used.ru_minflt,
        .major_faults = used.ru_majflt,
        .blocks_in = used.ru_inblock,
        .blocks_out = used.ru_oublock,
        .voluntary_switches = used.ru_nvcsw,
        .involuntary_switches = used.ru_nivcsw,
    };
}

void meter_start(Meter *meter, const Job *job)
{
    *meter = (Meter){job, children_usage()};
}

void meter_sample(Meter *meter)
{
    const Job *job = meter->job;
    Usage *now = &meter->now;
    cgroup_measure_time(job->cgroup, now);
    now->resident_bytes = cgroup_resident_bytes(job->cgroup);
    if (now->resident_bytes > now->max_rss_bytes) {
        now->max_rss_bytes = now->resident_bytes;
        job->record->so_far.max_rss_bytes = now->max_rss_bytes;
        run_folder_write_record(job->folder, job->record, NULL);
    }
}

/* Samples miss a short peak, and the kernel's own mark counts the page cache. That mark less all
 * that can have gone through the cache is never too high, and is exact for a job with little I/O.
 */
static int64_t find_peak(const Meter *meter, const Usage *usage, int64_t mark)
{
    int64_t cached = MAX(usage->read_bytes, usage->blocks_in * BLOCK_BYTES) +
                     MAX(usage->written_bytes, usage->blocks_out * BLOCK_BYTES);
    int64_t seen = MAX(usage->max_rss_bytes, meter->now.max_rss_bytes);
    return MAX(seen, mark - cached);
}

static char *size_in_words(int64_t bytes)
{
    return g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
}

static char *explain_starving(const Job *job, bool hit_limit, int64_t peak_bytes)
{
    const CgroupLimits *limits = job->limits;
    g_autofree char *peak = size_in_words(peak_bytes);
    g_autofree char *limit = size_in_words(limits->memory ? limits->memory : limits->job_memory);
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
    cgroup_measure_time(cgroup, usage);
    usage->user_us += meter->before.user_us;
    usage->system_us += meter->before.system_us;
    int64_t mark = cgroup_peak_bytes(cgroup);
    usage->max_rss_bytes = find_peak(meter, usage, mark);

    bool starved = outcome->cause == END_OUT_OF_MEMORY ||
                   (outcome->cause == END_EXITED && cgroup_was_starved(cgroup));
    if (starved) {
        /* At the limit, the cache had been given up. */
        bool hit_limit = cgroup_hit_limit(cgroup);
        usage->max_rss_bytes = MAX(usage->max_rss_bytes, hit_limit ? mark : 0);
        g_free(outcome->message);
        outcome->message = explain_starving(meter->job, hit_limit, usage->max_rss_bytes);
        /* The same, however far its script got after the kernel had killed a child. */
        outcome->cause = END_OUT_OF_MEMORY;
        outcome->exit_status = 0;
        outcome->signal = SIGKILL;
    }
}

void meter_finish(const Meter *meter, Outcome *outcome)
{
    Usage *usage = &outcome->usage;
    *usage = children_usage();
    ProcessTraffic traffic = process_traffic_of_reaped(meter->job->record->shepherd);
    usage->read_bytes = traffic.read_bytes;
    usage->written_bytes = traffic.written_bytes;
    if (cgroup_is_used(meter->job->cgroup)) {
        finish_cgroup(meter, outcome);
    }
}
