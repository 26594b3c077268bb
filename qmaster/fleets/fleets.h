/* fleets.h - hosts on demand. A fleet is the dynamic hosts of one host group.
 *
 *     off --wanted--> starting --its execd is ready--> on --idle or silent--> stopping --> off
 *                         '--the program fails, or time is up: marked down--------^
 *
 * A change is committed before its program runs, and the next qmaster runs again those that it
 * finds unfinished. No job is given to a host before that is up.
 */
#pragma once

#include "qmaster/qmaster.h"

Fleets *fleets_new(void);
void fleets_free(Fleets *fleets);
bool fleets_load(Fleets *fleets, Spool *spool, GError **error);

/* Programs run only between these two. The second kills those that have not ended. */
void fleets_start(Qmaster *qmaster, uv_loop_t *loop);
void fleets_stop(Qmaster *qmaster);

/* Call it when the scheduler is new. */
void fleets_adopt_cluster(Qmaster *qmaster);

/* Call it when a host's connection or drain has changed. */
void fleets_stir(Qmaster *qmaster);

/* Starts, stops and forgets hosts, if that is due. Returns true if it has looked. */
bool fleets_tend(Qmaster *qmaster, int64_t now_ms);

/* When it must be called again even if nothing happens, or 0. */
int64_t fleets_due_ms(const Qmaster *qmaster, int64_t now_ms);

void fleets_view(const Qmaster *qmaster, FleetViewList *views);
