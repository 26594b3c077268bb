/* spawn.h - starting a shepherd in a run's folder, and finding one that is at work there.
 *
 * Loading a program and the user database's modules costs more than a short job does. So one idle
 * rota-shepherd has done that, and forks each new one (shepherd/nursery.h).
 */
#pragma once

#include "execd/run_folder.h"

typedef struct Spawner Spawner;

/* `program` must outlast the spawner. Freeing it ends only the idle process. */
Spawner *spawner_new(const char *program);
void spawner_free(Spawner *spawner);

/* Returns the writing end of the control FIFO, or -1. That end does not block, and polls as an
 * error once the shepherd is done or dead. With no assignment, the shepherd clears up after one
 * that was killed.
 *
 * `line` is NULL, or holds the line to a spare shepherd whose folder this is (spares.h), or -1.
 * It is left with the line to the run's shepherd, or -1, for the caller to close. */
int spawn_shepherd(Spawner *spawner, const char *folder, const Assignment *assignment, int *line,
                   GError **error);

/* Returns the same end, or -1 if the run has no shepherd. */
int spawn_find_shepherd(const char *folder);
