#include "common/usage.h"

void usage_add(Usage *sum, const Usage *more)
{
    sum->user_us += more->user_us;
    sum->system_us += more->system_us;
    sum->max_rss_bytes = MAX(sum->max_rss_bytes, more->max_rss_bytes);
    sum->minor_faults += more->minor_faults;
    sum->major_faults += more->major_faults;
    sum->blocks_in += more->blocks_in;
    sum->blocks_out += more->blocks_out;
    sum->voluntary_switches += more->voluntary_switches;
    sum->involuntary_switches += more->involuntary_switches;
    sum->peak_bytes = MAX(sum->peak_bytes, more->peak_bytes);
    sum->resident_bytes += more->resident_bytes;
    sum->read_bytes += more->read_bytes;
    sum->written_bytes += more->written_bytes;
    sum->gpu_busy_us += more->gpu_busy_us;
    sum->max_gpu_memory_bytes = MAX(sum->max_gpu_memory_bytes, more->max_gpu_memory_bytes);
}
