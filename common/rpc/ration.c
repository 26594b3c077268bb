#include "common/rpc/ration.h"

/* As long as a pass of the scheduler. One huge request must not shut its user out for long. */
enum { SLICE_US = 2000, MOST_SPENT_US = 16 * SLICE_US };

void ration_init(Ration *ration, uv_loop_t *loop, int64_t most_bytes)
{
    *ration = (Ration){.most_bytes = most_bytes};
    uv_idle_init(loop, &ration->renewal);
}

void ration_close(Ration *ration, uv_close_cb closed)
{
    uv_close((uv_handle_t *)&ration->renewal, closed);
}

static void renew(uv_idle_t *renewal)
{
    Ration *ration = (Ration *)renewal;
    ration->spent_us -= SLICE_US;
    for (GList *link = NULL;
         ration->spent_us < SLICE_US && (link = g_queue_pop_head_link(&ration->waiting));) {
        ((RationPlace *)link)->go_on(g_steal_pointer(&link->data));
    }
    if (ration->spent_us < SLICE_US) {
        uv_idle_stop(renewal);
    }
}

void ration_spend(Ration *ration, int64_t time_us)
{
    ration->spent_us = MIN(ration->spent_us + time_us, MOST_SPENT_US);
    if (ration->spent_us >= SLICE_US) {
        uv_idle_start(&ration->renewal, renew);
    }
}

bool ration_take_turn(Ration *ration, RationPlace *place, void *data)
{
    if (ration->spent_us >= SLICE_US) {
        place->link.data = data;
        g_queue_push_tail_link(&ration->waiting, &place->link);
    }
    return !place->link.data;
}

void ration_leave(Ration *ration, RationPlace *place)
{
    if (g_steal_pointer(&place->link.data)) {
        g_queue_unlink(&ration->waiting, &place->link);
    }
}
