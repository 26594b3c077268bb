/* holdings.h - the processors that the runs on this host hold.
 *
 * A job's run and its steps share one set, of which a step that has fewer slots gets a part. When
 * none is free, a job shares those of suspended jobs, then those of running ones, and is moved as
 * soon as there is room.
 */
#pragma once

#include "execd/gear/topology.h"

typedef struct Holdings Holdings;
typedef struct Holding Holding;

/* A run has other processors from now on, and the file in its folder has them. */
typedef void (*MovedFunc)(void *run);

/* The topology must outlast them. With `is_shared`, only a job that asks for it is bound. */
Holdings *holdings_new(Topology *topology, bool is_shared, MovedFunc moved);
void holdings_free(Holdings *holdings);

/* Fills in the assignment's cores and processors, which the caller frees. Gives NULL if the run
 * holds none, which the functions below accept. The folder must outlast the holding. */
Holding *holdings_take(Holdings *holdings, Assignment *assignment, const char *folder, void *run);

/* Leaves it in the run's folder, once that exists, and takes it up from there. */
void holding_save(const Holding *holding);
Holding *holdings_adopt(Holdings *holdings, uint32_t job, const char *folder, void *run);

void holdings_suspend(Holdings *holdings, Holding *holding, bool suspended);
void holdings_release(Holdings *holdings, Holding *holding);
