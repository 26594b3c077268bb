/* leases.h - the processors that the runs on this host hold.
 *
 * A job's run and its steps share one set, of which a step that has fewer slots gets a part. When
 * none is free, a job shares those of suspended jobs, then those of running ones, and is moved as
 * soon as there is room.
 */
#pragma once

#include "execd/gear/topology.h"

typedef struct Leases Leases;
typedef struct Lease Lease;

/* A run has other processors from now on, and the file in its folder has them. */
typedef void (*MovedFunc)(void *run);

/* The topology must outlast them. With `is_shared`, only a job that asks for it is bound. */
Leases *leases_new(Topology *topology, bool is_shared, MovedFunc moved);
void leases_free(Leases *leases);

/* Fills in the assignment's cores and processors, which the caller frees. Gives NULL if the run
 * holds none, which the functions below accept. The folder must outlast the lease. */
Lease *leases_take(Leases *leases, Assignment *assignment, const char *folder, void *run);

/* Leaves it in the run's folder, once that exists, and takes it up from there. */
void lease_save(const Lease *lease);
Lease *leases_adopt(Leases *leases, uint32_t job, const char *folder, void *run);

void leases_suspend(Leases *leases, Lease *lease, bool suspended);
void leases_release(Leases *leases, Lease *lease);
