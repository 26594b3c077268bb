/* renewal.h - when this host last had the qmaster's word, for runs with a lease.
 *
 * Shepherds keep the lease themselves, so it holds while the execd is dead or stopped. The time is
 * that of a file, which a full disk can't keep from changing. Times are the monotonic clock's.
 */
#pragma once

#include "common/protocol.h"

#include <glib.h>

/* The qmaster has answered a call that was sent then. */
void renewal_note(const char *runs_folder, int64_t sent_ms);

/* When a run's lease ends as things stand, or INT64_MAX if it has none. */
int64_t renewal_end_ms(const char *runs_folder, const Terms *terms);
