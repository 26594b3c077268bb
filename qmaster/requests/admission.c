#include "qmaster/requests/admission.h"

#include "common/text.h"

void admission_name_requests(const Qmaster *qmaster, JobSpec *spec)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    WIRE_EACH (request, &spec->needs.requests) {
        const Complex *complex = complex_set_find(cluster->complexes, request->name, NULL);
        if (complex && !cluster_class(cluster, request->name)) {
            text_set(&request->name, complex->name);
        }
    }
}

bool admission_check_priority(const Incoming *request, int32_t before, int32_t after,
                              GError **error)
{
    return after <= MAX(before, 0) || request->is_manager ||
           error_set_about(error, ROTA_ERROR_DENIED, "priority",
                           "only a manager may raise a job's priority above 0");
}

bool admission_check_group(const Group *group, bool strict, char **warning, GError **error)
{
    const GError *problem = group_problem(group);
    if (problem && (strict || problem->code != ROTA_ERROR_IMPOSSIBLE)) {
        g_propagate_error(error, g_error_copy(problem));
        return false;
    }
    *warning = problem ? problem->message : NULL;
    return true;
}
