/* ration.h - the time and memory that the connections of one user share.
 *
 * Once their records have taken a slice of time, they wait while the loop serves everyone else, for
 * one turn of it for each slice. Then they go on, the one that has waited longest first.
 */
#pragma once

#include "common/error.h"

#include <uv.h>

typedef struct {
    uv_idle_t renewal;
    int64_t spent_us;
    GQueue waiting;
    int64_t held_bytes; /* of records on their way in, calls under way and answers not yet sent */
    int64_t most_bytes; /* past twice this, a connection that takes more is closed */
} Ration;

/* A place in the queue for a turn. */
typedef struct {
    GList link; /* its data is set while it waits */
    void (*go_on)(void *data);
} RationPlace;

/* It must last until the loop has run after ration_close(). */
void ration_init(Ration *ration, uv_loop_t *loop, int64_t most_bytes);
void ration_close(Ration *ration, uv_close_cb closed); /* that gets `renewal`, and may be NULL */

void ration_spend(Ration *ration, int64_t time_us);

/* Returns false if the time is spent. Then the place's `go_on` gets `data` when its turn comes. */
bool ration_take_turn(Ration *ration, RationPlace *place, void *data);
void ration_leave(Ration *ration, RationPlace *place);
