/* gpu_search.h - the GPUs that NVML knows of. One in MIG mode counts as its instances. */
#pragma once

#include "common/wire.h"

/* Appends them. One that does not answer is logged and left out. */
void gpu_search(GpuList *gpus);

/* A short name for a product, such as "a100" or "a100_1g.5gb". The caller frees it. */
char *gpu_search_type(const char *product);
