/* A stand-in for NVIDIA's libnvidia-ml.so.1, which test_rota_gpus.py builds.
 *
 * Its host has two A100, a V100, an A100 with two MIG instances, and one GPU that has failed. The
 * file $FAKE_NVML_LOAD has a line "GPU PID BYTES PERCENT" for each process that uses one.
 */
#include <stdio.h>
#include <stdlib.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 3, NOT_FOUND = 6, GPU_IS_LOST = 15 };
enum { GPUS = 5, DIVIDED = 3, FAILED = 4 };

typedef struct {
    const char *name;
    const char *uuid;
    unsigned number; /* its minor, or an instance's id */
    unsigned long long gibibytes;
} Device;

static Device devices[] = {
    {"NVIDIA A100-SXM4-80GB", "GPU-a", 1, 80},
    {"NVIDIA A100-SXM4-80GB", "GPU-b", 0, 80},
    {"Tesla V100-PCIE-16GB", "GPU-c", 2, 16},
    {"NVIDIA A100-SXM4-80GB", "GPU-d", 3, 80},
    {"NVIDIA A100-SXM4-80GB MIG 1g.10gb", "MIG-e", 7, 10},
    {"NVIDIA A100-SXM4-80GB MIG 1g.10gb", "MIG-f", 8, 10},
};

struct Process {
    unsigned pid;
    unsigned long long bytes;
    unsigned instances[2];
};

struct Sample {
    unsigned pid;
    unsigned long long time;
    unsigned percents[4];
};

static int give(unsigned *result, unsigned value)
{
    *result = value;
    return SUCCESS;
}

static unsigned read_load(const Device *device, struct Process *processes, struct Sample *samples)
{
    FILE *file = fopen(getenv("FAKE_NVML_LOAD"), "r");
    unsigned count = 0;
    for (char line[100]; file && fgets(line, sizeof line, file);) {
        char *at = line;
        long gpu = strtol(at, &at, 10);
        unsigned pid = strtoul(at, &at, 10);
        unsigned long long bytes = strtoull(at, &at, 10);
        if (gpu == device - devices && processes) {
            processes[count++] = (struct Process){pid, bytes};
        } else if (gpu == device - devices && samples) {
            samples[count++] = (struct Sample){pid, 0, {strtoul(at, &at, 10)}};
        }
    }
    if (file) {
        fclose(file);
    }
    return count;
}

int nvmlInit_v2(void)
{
    return SUCCESS;
}

int nvmlShutdown(void)
{
    return SUCCESS;
}

const char *nvmlErrorString(int status)
{
    return status == GPU_IS_LOST ? "GPU is lost" : "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    return give(count, GPUS);
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device **device)
{
    *device = &devices[index];
    return index == FAILED ? GPU_IS_LOST : SUCCESS;
}

int nvmlDeviceGetName(const Device *device, char *text, unsigned size)
{
    return snprintf(text, size, "%s", device->name) < 0;
}

int nvmlDeviceGetUUID(const Device *device, char *text, unsigned size)
{
    return snprintf(text, size, "%s", device->uuid) < 0;
}

int nvmlDeviceGetMinorNumber(const Device *device, unsigned *minor)
{
    return give(minor, device->number);
}

int nvmlDeviceGetMemoryInfo(const Device *device, unsigned long long *total_free_used)
{
    total_free_used[0] = device->gibibytes << 30;
    return SUCCESS;
}

/* The V100 is near processor 1, and the others are near 0. */
int nvmlDeviceGetCpuAffinity(const Device *device, unsigned words, unsigned long *set)
{
    set[0] = device->gibibytes == 16 ? 2 : 1;
    return words > 0 ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetMigMode(const Device *device, unsigned *current, unsigned *pending)
{
    if (device->gibibytes == 16) {
        return NOT_SUPPORTED;
    }
    *pending = device == &devices[DIVIDED];
    return give(current, *pending);
}

int nvmlDeviceGetMaxMigDeviceCount(const Device *device, unsigned *count)
{
    return give(count, device == &devices[DIVIDED] ? 7 : 0);
}

int nvmlDeviceGetMigDeviceHandleByIndex(Device *device, unsigned index, Device **instance)
{
    if (index >= 2) {
        return NOT_FOUND;
    }
    *instance = device + 1 + index;
    return SUCCESS;
}

int nvmlDeviceGetGpuInstanceId(const Device *instance, unsigned *id)
{
    return give(id, instance->number);
}

int nvmlDeviceGetComputeInstanceId(const Device *instance, unsigned *id)
{
    return instance > &devices[DIVIDED] ? give(id, 0) : NOT_SUPPORTED;
}

int nvmlDeviceGetComputeRunningProcesses_v2(const Device *device, unsigned *count,
                                            struct Process *processes)
{
    return give(count, read_load(device, processes, NULL));
}

int nvmlDeviceGetProcessUtilization(const Device *device, struct Sample *samples, unsigned *count,
                                    unsigned long long since)
{
    *count = since > 0 ? read_load(device, NULL, samples) : 0;
    return *count > 0 ? SUCCESS : NOT_FOUND;
}
