/* usage.h - figures that follow from a Usage, whichever release or kind of host measured it. */
#pragma once

#include "common/wire.h"

enum { USAGE_BLOCK_BYTES = 512 };

/* Of all its processes together, where the host could tell. */
static inline int64_t usage_peak_bytes(const Usage *usage)
{
    return MAX(usage->peak_bytes, usage->max_rss_bytes);
}

/* A mapped file shows only in the blocks, and the page cache's hits only in the bytes. */
static inline int64_t usage_read_bytes(const Usage *usage)
{
    return MAX(usage->read_bytes, usage->blocks_in * USAGE_BLOCK_BYTES);
}

static inline int64_t usage_written_bytes(const Usage *usage)
{
    return MAX(usage->written_bytes, usage->blocks_out * USAGE_BLOCK_BYTES);
}

static inline double usage_io_gigabytes(const Usage *usage)
{
    return (double)(usage_read_bytes(usage) + usage_written_bytes(usage)) / (1 << 30);
}

static inline bool usage_has_gpu(const Usage *usage)
{
    return usage->gpu_busy_us > 0 || usage->max_gpu_memory_bytes > 0;
}

/* Of each peak, the higher counts. */
void usage_add(Usage *sum, const Usage *more);
