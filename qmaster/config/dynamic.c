#include "qmaster/config/dynamic.h"

#include "common/text.h"
#include "qmaster/config/resolve.h"

static bool check_switching(const char *verb, const Switching *switching, GError **error)
{
    if (!text_is_set(switching->program) || *switching->program != '/') {
        return error_set(error, ROTA_ERROR_INVALID,
                         "dynamic hosts need a %s-program: write /PATH, and then any arguments",
                         verb);
    }
    if (switching->timeout_s == UNLIMITED || switching->timeout_s > INT64_C(24) * 3600) {
        return error_set(error, ROTA_ERROR_LIMIT, "%s-timeout is from 00:00:01 to 24:00:00", verb);
    }
    return switching->per_minute != 0 ||
           error_set(error, ROTA_ERROR_INVALID, "%s-rate is at least 1 a minute, or INFINITY",
                     verb);
}

static bool claim_host(Host *host, const HostGroup *group, GError **error)
{
    if (host->fleet) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "%s is dynamic in hostgroup %s already; list it under hosts here",
                         host->name, host->fleet);
    }
    host->fleet = group->name;
    return (host->slots != UNLIMITED && host->memory != UNLIMITED) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "a dynamic host can't report its size while it is off; declare it with "
                     "<host name=\"%s\" slots=\"...\" memory=\"...\"/>",
                     host->name);
}

bool dynamic_link(Cluster *cluster, HostGroup *group, GError **error)
{
    if (!text_is_set(group->dynamic_list)) {
        return true;
    }
    group->dynamic = bitmap_new(cluster->hosts.len);
    if (!resolve_hosts(cluster, group->dynamic_list, group->dynamic, error) ||
        !check_switching("resume", &group->resume, error) ||
        !check_switching("suspend", &group->suspend, error)) {
        return false;
    }
    BITMAP_EACH (host, group->dynamic, group->dynamic) {
        if (!claim_host(&cluster->hosts.val[host], group, error)) {
            return false;
        }
    }
    return group->max_failures != 0 ||
           error_set(error, ROTA_ERROR_INVALID, "max-failures is at least 1, or INFINITY");
}
