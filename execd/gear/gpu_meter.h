/* gpu_meter.h - samples, off the event loop, what the processes of each run do on the GPUs.
 *
 * The sums are kept in the run's folder, so they outlast the execd.
 */
#pragma once

#include "execd/run_folder.h"

#include <uv.h>

typedef struct GpuMeter GpuMeter;

GpuMeter *gpu_meter_new(uv_loop_t *loop);

/* The loop must run once more. */
void gpu_meter_free(GpuMeter *meter);

/* Starts on a new run, or goes on with one if an earlier execd had started on it. */
void gpu_meter_start(GpuMeter *meter, const char *folder);
void gpu_meter_adopt(GpuMeter *meter, const char *folder);
void gpu_meter_stop(GpuMeter *meter, const char *folder);

/* Puts in what has been measured of a run, if anything. Any thread may call it. */
void gpu_meter_read(const char *folder, Usage *usage);
