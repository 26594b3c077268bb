/* heap.h - how the qmaster's memory is allocated. */
#pragma once

#include <glib.h>

/* Huge pages spare a large queue a tenth of its time, and would only bloat a small one. */
void heap_follow_queue(guint jobs);
