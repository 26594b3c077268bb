/* nursery.h - how runs come to a shepherd.
 *
 * The execd starts one idle process, with a socket as RUN_CONTROL_FD. Each message there is a run's
 * folder, with the descriptors that run_folder.h lists, and for each it forks a shepherd.
 */
#pragma once

#include "common/error.h"

/* A run. Its control FIFO is RUN_CONTROL_FD. */
typedef struct {
    char *folder; /* the caller frees it */
    int assignment;
    int line; /* on which the shepherd's next may come, or -1 */
} Charge;

/* Returns true in each new shepherd. In the idle process it returns false, once the execd is gone.
 */
bool nursery_serve(Charge *charge, GError **error);

/* Tells the execd that the run is over, for a shepherd that would take another. */
void nursery_release(const Charge *charge);

/* Waits for that one. Returns false if there is none, or on SIGTERM. */
bool nursery_await(Charge *charge);
