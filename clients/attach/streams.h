/* streams.h - carries this process's standard streams to and from a job. */
#pragma once

#include "common/rpc/channel.h"

/* Lets the job start, and returns with its outcome after the last of its output. `outcome` must
 * hold nothing. Every thread must have SIGWINCH blocked. */
bool streams_carry(Channel *channel, bool with_input, Outcome *outcome, GError **error);
