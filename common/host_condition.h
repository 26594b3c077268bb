/* host_condition.h - a host's state in one word. */
#pragma once

#include "common/wire.h"

/* Only `up`, `drain`, `power` and the slots count. */
HostCondition host_condition(const HostView *host);
const char *host_condition_name(HostCondition condition);

/* True if it has no execd, and is no dynamic host that is meant to have none. */
static inline bool host_is_silent(const HostView *host)
{
    return !host->up && (host->power == POWER_STATIC || host->power == POWER_ON);
}
