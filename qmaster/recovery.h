/* recovery.h - makes the qmaster's state from its spool, and frees it. */
#pragma once

#include "qmaster/qmaster.h"

/* A new spool gets the starting configuration. */
Qmaster *recovery_open(uv_loop_t *loop, JournalSettings settings, GError **error);

/* The journal and the verifier must have stopped, and the loop run since. */
void recovery_close(Qmaster *qmaster);
