#include "execd/measure.h"

#include "common/process.h"
#include "execd/run_folder.h"

#include <unistd.h>

typedef struct {
    uv_work_t work;
    Call *call;
    char *folder;
    Usage usage;
} Measuring;

static void add_up(uv_work_t *work)
{
    Measuring *measuring = work->data;
    g_auto(RunRecord) record = {0};
    if (run_folder_read_record(measuring->folder, &record) != RECORD_READ || record.outcome) {
        measuring->usage = record.outcome ? record.outcome->usage : (Usage){0};
        return;
    }
    Usage *usage = &measuring->usage;
    int64_t tick_us = G_USEC_PER_SEC / sysconf(_SC_CLK_TCK);
    g_autoptr(GArray) family = process_descendants(record.shepherd);
    for (guint i = 0; i < family->len; i++) {
        const Process *process = &g_array_index(family, Process, i);
        usage->user_us += process->user_ticks * tick_us;
        usage->system_us += process->system_ticks * tick_us;
        usage->major_faults += process->major_faults;
        usage->max_rss_bytes = MAX(usage->max_rss_bytes, process->resident_pages * getpagesize());
    }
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
