/* spares.h - shepherds that have ended a plain run, and wait a little for their user's next.
 *
 * Each is kept with its run's folder, as new files cost more than a short job does. What the
 * shepherd itself keeps is in shepherd/kit.h. Nothing passes from one user to another.
 */
#pragma once

#include <stdbool.h>
#include <uv.h>

enum { MOST_SPARES = 512 };

typedef struct Spares Spares;

/* Removes those that an earlier execd left in the folder of runs, which must outlast this. */
Spares *spares_new(uv_loop_t *loop, const char *runs_folder);

/* Dismisses them all. The loop must run once more. */
void spares_free(Spares *spares);

/* Moves a run's folder aside, and takes over the line to its shepherd. Or else does neither. */
bool spares_put(Spares *spares, uid_t user, const char *folder, int line);

/* Moves one of the user's to `folder`, with no record in it, and returns the line. Or else -1. */
int spares_take(Spares *spares, uid_t user, const char *folder);
