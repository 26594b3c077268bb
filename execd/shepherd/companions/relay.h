/* relay.h - the companion that carries an attached job's streams to its command and back.
 *
 * It dials only when the job's first process asks, so a job that a hook sends back to the queue
 * leaves the command waiting. It closes its socket once the command is gone.
 */
#pragma once

#include "execd/shepherd/companions/companion.h"

/* Returns -1 if the job is not attached. */
int relay_open(const Job *job);

/* In the job's first process, which leads a session: takes the standard streams, and the terminal
 * if there is one. */
bool relay_attach(const Job *job, GError **error);
