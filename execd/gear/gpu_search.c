#include "execd/gear/gpu_search.h"

#include "common/text.h"
#include "execd/gear/nvml.h"
#include "execd/gear/topology.h"

#define CAPABILITY_MINORS "/proc/driver/nvidia-caps/mig-minors"

enum { CPU_WORDS = 128 };

/* A word like A100 says it all. Other names, like RTX 2080 Ti, take all their words. */
char *gpu_search_type(const char *product)
{
    static const char *const brands[] = {"nvidia", "tesla",      "geforce",
                                         "quadro", "generation", NULL};
    g_autofree char *lower = g_ascii_strdown(product, -1);
    g_auto(GStrv) halves = g_strsplit(lower, " mig ", 2);
    g_auto(TextList) words = {0};
    text_list_add_split(&words, halves[0], " -");
    GString *type = g_string_new(NULL);
    WIRE_EACH (word, &words) {
        if (g_ascii_isalpha(**word) && strpbrk(*word, "0123456789")) {
            g_string_assign(type, *word);
            break;
        }
        g_string_append(type, g_strv_contains(brands, *word) ? "" : *word);
    }
    if (halves[0] && halves[1]) {
        g_string_append_printf(type, "_%s", halves[1]);
    }
    return g_strcanon(g_string_free(type, FALSE), G_CSET_a_2_z G_CSET_DIGITS "._+", '_');
}

static int identify(const Nvml *nvml, NvmlDevice *device, Gpu *gpu)
{
    char name[NVML_TEXT_SIZE + 1] = "";
    char uuid[NVML_TEXT_SIZE + 1] = "";
    int status = nvml->name(device, name, NVML_TEXT_SIZE);
    status = status ? status : nvml->uuid(device, uuid, NVML_TEXT_SIZE);
    NvmlMemory memory = {0};
    gpu->type = gpu_search_type(name);
    gpu->uuid = g_strdup(uuid);
    gpu->memory = nvml->memory(device, &memory) == NVML_OK ? (int64_t)memory.total : 0;
    return status;
}

static char *list_near_cpus(const Nvml *nvml, NvmlDevice *device)
{
    unsigned long words[CPU_WORDS] = {0};
    g_autoptr(CpuSet) near = hwloc_bitmap_alloc();
    char *list = NULL;
    if (nvml->cpus(device, CPU_WORDS, words) == NVML_OK) {
        hwloc_bitmap_from_ulongs(near, CPU_WORDS, words);
        hwloc_bitmap_list_asprintf(&list, near);
    }
    return list ? g_strdelimit(list, ",", ' ') : NULL;
}

/* The driver's table has lines like "gpu0/gi1/ci0/access 13". */
static bool add_capability(Gpu *gpu, const char *table, const char *holder)
{
    g_autofree char *key = g_strdup_printf("\n%s/access ", holder);
    const char *line = strstr(table, key);
    if (line) {
        *WIRE_PUSH(&gpu->devices) = g_strdup_printf(
            "/dev/nvidia-caps/nvidia-cap%u", (guint)g_ascii_strtoull(line + strlen(key), NULL, 10));
    }
    return line;
}

static bool describe_instance(const Nvml *nvml, NvmlDevice *instance, unsigned minor,
                              const char *table, Gpu *gpu)
{
    unsigned outer = 0;
    unsigned inner = 0;
    if (identify(nvml, instance, gpu) != NVML_OK ||
        nvml->gpu_instance_id(instance, &outer) != NVML_OK ||
        nvml->compute_instance_id(instance, &inner) != NVML_OK) {
        return false;
    }
    g_autofree char *slice = g_strdup_printf("gpu%u/gi%u", minor, outer);
    g_autofree char *part = g_strdup_printf("%s/ci%u", slice, inner);
    return add_capability(gpu, table, slice) && add_capability(gpu, table, part);
}

static void add_instances(const Nvml *nvml, NvmlDevice *device, unsigned minor, const Gpu *whole,
                          GpuList *gpus)
{
    g_autofree char *content = NULL;
    g_file_get_contents(CAPABILITY_MINORS, &content, NULL, NULL);
    g_autofree char *table = g_strconcat("\n", content, NULL);
    unsigned most = 0;
    nvml->most_instances(device, &most);
    for (unsigned index = 0; index < most && gpus->len < MAX_ITEMS; index++) {
        NvmlDevice *instance = NULL;
        if (nvml->instance(device, index, &instance) != NVML_OK) {
            continue;
        }
        Gpu *gpu = WIRE_PUSH(gpus);
        *gpu = (Gpu){g_strdup_printf("%s.%u", whole->id, index), .is_instance = true,
                     .cpus = g_strdup(whole->cpus)};
        wire_copy(WIRE(TextList), &whole->devices, &gpu->devices);
        gpu->is_disabled = !describe_instance(nvml, instance, minor, table, gpu);
        if (gpu->is_disabled) {
            g_warning("MIG instance %s is not offered: NVML or " CAPABILITY_MINORS
                      " does not know it",
                      gpu->id);
        }
    }
}

static int add_gpu(const Nvml *nvml, unsigned index, GpuList *gpus)
{
    NvmlDevice *device = NULL;
    unsigned minor = 0;
    Gpu gpu = {g_strdup_printf("%u", index)};
    int status = nvml->device(index, &device);
    status = status ? status : nvml->minor(device, &minor);
    status = status ? status : identify(nvml, device, &gpu);
    if (status == NVML_OK) {
        *WIRE_PUSH(&gpu.devices) = g_strdup_printf("/dev/nvidia%u", minor);
        gpu.cpus = list_near_cpus(nvml, device);
        unsigned is_divided = 0;
        unsigned will_be = 0;
        nvml->mig_mode(device, &is_divided, &will_be);
        guint before = gpus->len;
        if (is_divided) {
            add_instances(nvml, device, minor, &gpu, gpus);
        }
        /* With no instances it can run nothing, but jobs must still be kept off it. */
        gpu.is_disabled = is_divided != 0;
        if (gpus->len == before) {
            wire_copy(WIRE(Gpu), &gpu, WIRE_PUSH(gpus));
        }
    }
    wire_clear(WIRE(Gpu), &gpu);
    return status;
}

void gpu_search(GpuList *gpus)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Nvml) nvml = nvml_open(&error);
    unsigned count = 0;
    int status = nvml ? nvml->count(&count) : NVML_OK;
    if (error || status != NVML_OK) {
        g_warning("no GPUs are found: %s", nvml ? nvml->explain(status) : error->message);
        return;
    }
    for (unsigned index = 0; index < count && gpus->len < MAX_ITEMS; index++) {
        status = add_gpu(nvml, index, gpus);
        if (status != NVML_OK) {
            g_warning("GPU %u is not offered: %s", index, nvml->explain(status));
        }
    }
}
