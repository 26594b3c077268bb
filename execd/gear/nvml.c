#include "execd/gear/nvml.h"

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

static const struct {
    const char *symbol;
    size_t offset;
} calls[] = {
    {"nvmlInit_v2", offsetof(Nvml, init)},
    {"nvmlShutdown", offsetof(Nvml, shutdown)},
    {"nvmlErrorString", offsetof(Nvml, explain)},
    {"nvmlDeviceGetCount_v2", offsetof(Nvml, count)},
    {"nvmlDeviceGetHandleByIndex_v2", offsetof(Nvml, device)},
    {"nvmlDeviceGetName", offsetof(Nvml, name)},
    {"nvmlDeviceGetUUID", offsetof(Nvml, uuid)},
    {"nvmlDeviceGetMinorNumber", offsetof(Nvml, minor)},
    {"nvmlDeviceGetMemoryInfo", offsetof(Nvml, memory)},
    {"nvmlDeviceGetCpuAffinity", offsetof(Nvml, cpus)},
    {"nvmlDeviceGetMigMode", offsetof(Nvml, mig_mode)},
    {"nvmlDeviceGetMaxMigDeviceCount", offsetof(Nvml, most_instances)},
    {"nvmlDeviceGetMigDeviceHandleByIndex", offsetof(Nvml, instance)},
    {"nvmlDeviceGetGpuInstanceId", offsetof(Nvml, gpu_instance_id)},
    {"nvmlDeviceGetComputeInstanceId", offsetof(Nvml, compute_instance_id)},
    {"nvmlDeviceGetComputeRunningProcesses_v2", offsetof(Nvml, processes)},
    {"nvmlDeviceGetProcessUtilization", offsetof(Nvml, samples)},
};

/* It stays loaded, as it may have started threads. */
Nvml *nvml_open(GError **error)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return NULL;
    }
    Nvml nvml = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        void *function = dlsym(library, calls[i].symbol);
        if (!function) {
            error_fill(error, ROTA_ERROR_SYSTEM, NULL, "NVML lacks %s; install a newer driver",
                       calls[i].symbol);
            return NULL;
        }
        memcpy((char *)&nvml + calls[i].offset, &function, sizeof function);
    }
    int status = nvml.init();
    if (status != NVML_OK) {
        error_fill(error, ROTA_ERROR_SYSTEM, NULL, "NVML does not start: %s", nvml.explain(status));
        return NULL;
    }
    return g_memdup2(&nvml, sizeof nvml);
}

void nvml_close(Nvml *nvml)
{
    nvml->shutdown();
    g_free(nvml);
}
