#include "common/host_condition.h"

HostCondition host_condition(const HostView *host)
{
    if ((host->drain && host->drain->is_down) || host_is_silent(host)) {
        return HOST_DOWN;
    }
    if (host->drain) {
        return HOST_DRAINED;
    }
    if (host->power == POWER_STOPPING) {
        return HOST_STOPPING;
    }
    if (!host->up) {
        return host->power == POWER_STARTING ? HOST_STARTING : HOST_OFF;
    }
    const uint32_t used = host->slots_used - host->slots_aside;
    return used == 0 ? HOST_IDLE : used < host->slots ? HOST_MIXED : HOST_FULL;
}

const char *host_condition_name(HostCondition condition)
{
    static const char *const names[HOST_CONDITIONS] = {"idle", "mixed", "full",     "drained",
                                                       "down", "off",   "starting", "stopping"};
    return names[condition];
}
