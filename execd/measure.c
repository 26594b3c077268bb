#include "execd/measure.h"

#include "common/process.h"
#include "execd/cgroup/cgroup.h"
#include "execd/gear/gpu_meter.h"

#include <unistd.h>

typedef struct {
    uv_work_t work;
    Call *call;
    char *folder;
    Usage usage;
} Measuring;

static void add_traffic(Usage *usage, ProcessTraffic traffic)
{
    usage->read_bytes += traffic.read_bytes;
    usage->written_bytes += traffic.written_bytes;
    usage->blocks_in += traffic.blocks_in;
    usage->blocks_out += traffic.blocks_out;
}

static void add_processes(Usage *usage, pid_t shepherd)
{
    int64_t tick_us = G_USEC_PER_SEC / sysconf(_SC_CLK_TCK);
    const ReapedTraffic reaped = process_reaped_open(shepherd);
    add_traffic(usage, process_reaped_read(&reaped));
    process_reaped_close(&reaped);
    g_autoptr(GArray) family = process_descendants(shepherd);
    for (guint i = 0; i < family->len; i++) {
        const Process *process = &g_array_index(family, Process, i);
        usage->user_us += process->user_ticks * tick_us;
        usage->system_us += process->system_ticks * tick_us;
        usage->major_faults += process->major_faults;
        usage->max_rss_bytes = MAX(usage->max_rss_bytes, process->resident_pages * getpagesize());
        add_traffic(usage, process_traffic(process->pid));
    }
}

static void add_up(uv_work_t *work)
{
    Measuring *measuring = work->data;
    Usage *usage = &measuring->usage;
    g_auto(RunRecord) record = {0};
    if (run_folder_read_record(measuring->folder, &record) != RECORD_READ || record.outcome) {
        *usage = record.outcome ? record.outcome->usage : (Usage){0};
        gpu_meter_read(measuring->folder, usage);
        return;
    }
    *usage = record.so_far;
    gpu_meter_read(measuring->folder, usage);
    add_processes(usage, record.shepherd);
    if (cgroup_is_used(&record.cgroup)) {
        cgroup_measure_time(&record.cgroup, usage);
        usage->resident_bytes = cgroup_resident_bytes(&record.cgroup);
    }
    usage->resident_bytes = MAX(usage->resident_bytes, usage->max_rss_bytes);
    usage->peak_bytes = MAX(usage->peak_bytes, usage->resident_bytes);
}

static void answer(uv_work_t *work, G_GNUC_UNUSED int status)
{
    g_autofree Measuring *measuring = work->data;
    call_answer(measuring->call, &measuring->usage);
    g_free(measuring->folder);
}

void measure_run(uv_loop_t *loop, const char *folder, Call *call)
{
    g_autofree char *name = run_folder_name(call->arguments);
    Measuring *measuring = g_new(Measuring, 1);
    *measuring = (Measuring){{.data = measuring}, call, g_build_filename(folder, name, NULL)};
    uv_queue_work(loop, &measuring->work, add_up, answer);
}
