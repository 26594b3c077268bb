#include "qmaster/heap.h"

#include <stdbool.h>
#include <sys/prctl.h>

enum { LARGE_QUEUE = 50000 };

/* jemalloc reads this. Its thread gives freed memory back even while the daemon is idle. */
const char *malloc_conf = "narenas:2,background_thread:true,dirty_decay_ms:5000,thp:always";

void heap_follow_queue(guint jobs)
{
    static bool is_large = true;
    if (is_large != (jobs >= LARGE_QUEUE)) {
        is_large = !is_large;
        prctl(PR_SET_THP_DISABLE, (unsigned long)!is_large, 0UL, 0UL, 0UL);
    }
}
