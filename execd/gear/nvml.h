/* nvml.h - the few calls of NVIDIA's management library that Rota makes, loaded at run time.
 *
 * The library is part of the driver, which can't reset a GPU or change its MIG mode while any
 * process has it open. So it is open only to look for GPUs, and while jobs have some.
 */
#pragma once

#include "common/error.h"

typedef struct NvmlDevice NvmlDevice;

enum { NVML_OK = 0, NVML_NOT_FOUND = 6, NVML_TOO_SMALL = 7 };
enum { NVML_TEXT_SIZE = 96 };

typedef struct {
    unsigned long long total, free, used;
} NvmlMemory;

typedef struct {
    unsigned pid;
    unsigned long long memory; /* all ones if it is not known */
    unsigned gpu_instance, compute_instance;
} NvmlProcess;

typedef struct {
    unsigned pid;
    unsigned long long time_us;
    unsigned busy_percent, memory_percent, encoder_percent, decoder_percent;
} NvmlSample;

typedef struct {
    int (*init)(void);
    int (*shutdown)(void);
    const char *(*explain)(int status);
    int (*count)(unsigned *count);
    int (*device)(unsigned index, NvmlDevice **device);
    int (*name)(NvmlDevice *device, char *text, unsigned size);
    int (*uuid)(NvmlDevice *device, char *text, unsigned size);
    int (*minor)(NvmlDevice *device, unsigned *minor);
    int (*memory)(NvmlDevice *device, NvmlMemory *memory);
    int (*cpus)(NvmlDevice *device, unsigned words, unsigned long *set);
    int (*mig_mode)(NvmlDevice *device, unsigned *current, unsigned *pending);
    int (*most_instances)(NvmlDevice *device, unsigned *count);
    int (*instance)(NvmlDevice *device, unsigned index, NvmlDevice **instance);
    int (*gpu_instance_id)(NvmlDevice *instance, unsigned *id);
    int (*compute_instance_id)(NvmlDevice *instance, unsigned *id);
    int (*processes)(NvmlDevice *device, unsigned *count, NvmlProcess *processes);
    int (*samples)(NvmlDevice *device, NvmlSample *samples, unsigned *count,
                   unsigned long long since_us);
} Nvml;

/* Gives NULL, and no error, on a host that lacks the library. */
Nvml *nvml_open(GError **error);
void nvml_close(Nvml *nvml);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Nvml, nvml_close)
