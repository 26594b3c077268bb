#include "qmaster/sched/model/standing.h"

Standing standing_of(const Cluster *cluster, const Applicant *applicant)
{
    Standing standing = {0};
    const Project *project = CLUSTER_FIND(&cluster->projects, applicant->project);
    const Member *member = project ? CLUSTER_FIND(&project->members, applicant->user) : NULL;
    if (member) {
        *WIRE_PUSH(&standing) = &member->entitlement;
    }
    for (; project; project = project->parent) {
        *WIRE_PUSH(&standing) = &project->entitlement;
    }
    const User *user = CLUSTER_FIND(&cluster->users, applicant->user);
    if (user) {
        *WIRE_PUSH(&standing) = &user->entitlement;
    }
    return standing;
}

bool standing_allows_class(const Standing *standing, const char *class, bool otherwise)
{
    g_autofree char *barred = g_strconcat("!", class, NULL);
    WIRE_EACH (entitlement, standing) {
        bool bars = attribute_list_has((*entitlement)->classes, barred);
        if (bars || attribute_list_has((*entitlement)->classes, class)) {
            return !bars;
        }
    }
    return otherwise;
}

const char *standing_default_class(const Standing *standing)
{
    WIRE_EACH (entitlement, standing) {
        if ((*entitlement)->default_class) {
            return (*entitlement)->default_class;
        }
    }
    return NULL;
}

int64_t standing_max_runtime_s(const Standing *standing)
{
    WIRE_EACH (entitlement, standing) {
        if ((*entitlement)->max_runtime_s != 0) {
            return value_from_limit((*entitlement)->max_runtime_s);
        }
    }
    return VALUE_INFINITY;
}

void standing_add_quotas(const Standing *standing, const Cluster *cluster, const JobClass *class,
                         GPtrArray *quotas)
{
    g_ptr_array_extend(quotas, cluster->quotas, NULL, NULL);
    for (LimitSpan span = 0; class && span < LIMIT_SPANS; span++) {
        if (class->limits.quotas[span]) {
            g_ptr_array_add(quotas, class->limits.quotas[span]);
        }
    }
    for (LimitSpan span = 0; span < LIMIT_SPANS; span++) {
        bool found = false;
        WIRE_EACH (entitlement, standing) {
            Quota *quota = (*entitlement)->limits.quotas[span];
            if (quota && (span == SPAN_TOGETHER || !found)) {
                g_ptr_array_add(quotas, quota);
                found = true;
            }
        }
    }
}

bool project_admits(const Project *project, const Applicant *applicant)
{
    return access_admits(&project->access, applicant) &&
           (!project->members_only || CLUSTER_FIND(&project->members, applicant->user));
}
