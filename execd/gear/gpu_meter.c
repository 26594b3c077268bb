#include "execd/gear/gpu_meter.h"

#include "execd/gear/nvml.h"

enum { INTERVAL_MS = 1000, MAX_ENTRIES = 4096, MAX_GENERATIONS = 1024, FULLY_BUSY = 100 };

/* Of one run, in one round. */
typedef struct {
    char *folder;
    pid_t shepherd;
    double busy_percent; /* summed over the GPUs */
    int64_t memory;
} Reading;

struct GpuMeter {
    uv_timer_t timer;
    uv_work_t work;
    GHashTable *sums; /* a run's folder -> GpuUsage */
    bool is_working;
    bool is_closed;

    /* While it works, these are the other thread's. */
    LIST_OF(Reading) readings;
    Nvml *nvml;
    int64_t since_us;
    int64_t elapsed_us;
};

/* ---- On the other thread ---- */

static pid_t parent_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *status = NULL;
    const char *line =
        g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nPPid:") : NULL;
    return line ? (pid_t)g_ascii_strtoll(line + strlen("\nPPid:"), NULL, 10) : 0;
}

/* A shepherd is a subreaper, so even a daemon stays below it. */
static Reading *find_owner(const GpuMeter *meter, pid_t pid)
{
    for (int generation = 0; pid > 1 && generation < MAX_GENERATIONS; generation++) {
        pid = parent_of(pid);
        WIRE_EACH (reading, &meter->readings) {
            if (pid > 0 && reading->shepherd == pid) {
                return reading;
            }
        }
    }
    return NULL;
}

static void read_memory(const GpuMeter *meter, NvmlDevice *device)
{
    unsigned count = MAX_ENTRIES;
    g_autofree NvmlProcess *processes = g_new0(NvmlProcess, count);
    if (meter->nvml->processes(device, &count, processes) != NVML_OK) {
        return;
    }
    for (unsigned i = 0; i < MIN(count, MAX_ENTRIES); i++) {
        Reading *reading = find_owner(meter, (pid_t)processes[i].pid);
        if (reading && processes[i].memory < INT64_MAX / MAX_ENTRIES / MAX_ITEMS) {
            reading->memory += (int64_t)processes[i].memory;
        }
    }
}

/* A process may have several samples since the last round, and counts by their mean. */
static void read_busy_share(const GpuMeter *meter, NvmlDevice *device)
{
    unsigned count = MAX_ENTRIES;
    g_autofree NvmlSample *samples = g_new0(NvmlSample, count);
    if (meter->nvml->samples(device, samples, &count, meter->since_us) != NVML_OK) {
        return;
    }
    count = MIN(count, MAX_ENTRIES);
    g_autofree double *percents = g_new0(double, meter->readings.len);
    for (unsigned i = 0; i < count; i++) {
        unsigned pid = samples[i].pid;
        double sum = 0;
        unsigned times = 0;
        for (unsigned j = i; pid && j < count; j++) {
            if (samples[j].pid == pid) {
                sum += samples[j].busy_percent;
                times++;
                samples[j].pid = 0;
            }
        }
        const Reading *reading = times ? find_owner(meter, (pid_t)pid) : NULL;
        if (reading) {
            percents[reading - meter->readings.val] += sum / times;
        }
    }
    WIRE_EACH (reading, &meter->readings) {
        reading->busy_percent += MIN(percents[reading - meter->readings.val], FULLY_BUSY);
    }
}

/* To root, a GPU in MIG mode lists the processes of all its instances. */
static void sample(uv_work_t *work)
{
    GpuMeter *meter = work->data;
    if (meter->readings.len == 0) {
        g_clear_pointer(&meter->nvml, nvml_close);
        return;
    }
    WIRE_EACH (reading, &meter->readings) {
        g_auto(RunRecord) record = {0};
        run_folder_read_record(reading->folder, &record);
        reading->shepherd = record.shepherd;
    }
    meter->nvml = meter->nvml ? meter->nvml : nvml_open(NULL);
    int64_t now_us = g_get_real_time();
    unsigned count = 0;
    if (meter->nvml) {
        meter->nvml->count(&count);
    }
    for (unsigned index = 0; index < MIN(count, MAX_ITEMS); index++) {
        NvmlDevice *device = NULL;
        if (meter->nvml->device(index, &device) == NVML_OK) {
            read_memory(meter, device);
            read_busy_share(meter, device);
        }
    }
    meter->elapsed_us = MAX(now_us - meter->since_us, 0);
    meter->since_us = now_us;
}

/* ---- On the loop ---- */

static void destroy_if_done(GpuMeter *meter)
{
    if (meter->is_closed && !meter->is_working) {
        g_clear_pointer(&meter->nvml, nvml_close);
        g_hash_table_unref(meter->sums);
        g_free(meter);
    }
}

static void on_sampled(uv_work_t *work, G_GNUC_UNUSED int status)
{
    GpuMeter *meter = work->data;
    WIRE_EACH (reading, &meter->readings) {
        GpuUsage *sum = g_hash_table_lookup(meter->sums, reading->folder);
        if (sum && (reading->busy_percent > 0 || reading->memory > sum->max_memory_bytes)) {
            sum->busy_us +=
                (int64_t)(reading->busy_percent * (double)meter->elapsed_us / FULLY_BUSY);
            sum->max_memory_bytes = MAX(sum->max_memory_bytes, reading->memory);
            run_folder_save(reading->folder, RUN_FILE_GPUS, WIRE(GpuUsage), sum);
        }
        g_free(reading->folder);
    }
    g_clear_pointer(&meter->readings.val, g_free);
    meter->readings.len = 0;
    meter->is_working = false;
    destroy_if_done(meter);
}

/* The round that finds no run is the last. */
static void on_due(uv_timer_t *timer)
{
    GpuMeter *meter = timer->data;
    if (meter->is_working) {
        return;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, meter->sums);
    for (char *folder; g_hash_table_iter_next(&each, (void **)&folder, NULL);) {
        *WIRE_PUSH(&meter->readings) = (Reading){g_strdup(folder)};
    }
    if (meter->readings.len == 0) {
        uv_timer_stop(timer);
    }
    meter->is_working = true;
    uv_queue_work(timer->loop, &meter->work, sample, on_sampled);
}

GpuMeter *gpu_meter_new(uv_loop_t *loop)
{
    GpuMeter *meter = g_new0(GpuMeter, 1);
    meter->sums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    uv_timer_init(loop, &meter->timer);
    meter->timer.data = meter->work.data = meter;
    return meter;
}

static void on_closed(uv_handle_t *timer)
{
    GpuMeter *meter = timer->data;
    meter->is_closed = true;
    destroy_if_done(meter);
}

void gpu_meter_free(GpuMeter *meter)
{
    uv_close((uv_handle_t *)&meter->timer, on_closed);
}

static void watch(GpuMeter *meter, const char *folder, GpuUsage sum)
{
    g_hash_table_insert(meter->sums, g_strdup(folder), g_memdup2(&sum, sizeof sum));
    if (!uv_is_active((uv_handle_t *)&meter->timer)) {
        meter->since_us = g_get_real_time(); /* a last round does not read it */
        uv_timer_start(&meter->timer, on_due, INTERVAL_MS, INTERVAL_MS);
    }
}

void gpu_meter_start(GpuMeter *meter, const char *folder)
{
    run_folder_save(folder, RUN_FILE_GPUS, WIRE(GpuUsage), &(GpuUsage){0});
    watch(meter, folder, (GpuUsage){0});
}

void gpu_meter_adopt(GpuMeter *meter, const char *folder)
{
    GpuUsage sum = {0};
    if (run_folder_load(folder, RUN_FILE_GPUS, WIRE(GpuUsage), &sum)) {
        watch(meter, folder, sum);
    }
}

void gpu_meter_stop(GpuMeter *meter, const char *folder)
{
    g_hash_table_remove(meter->sums, folder);
}

void gpu_meter_read(const char *folder, Usage *usage)
{
    GpuUsage sum = {0};
    run_folder_load(folder, RUN_FILE_GPUS, WIRE(GpuUsage), &sum);
    usage->gpu_busy_us = sum.busy_us;
    usage->max_gpu_memory_bytes = sum.max_memory_bytes;
}
