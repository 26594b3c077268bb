/* measure.h - what a run's processes have used so far. */
#pragma once

#include "common/rpc/connection.h"

/* Answers the call with a Usage. /proc may block, so it is read on another thread. */
void measure_run(uv_loop_t *loop, const char *folder, Call *call);
