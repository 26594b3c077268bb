/* standing.h - what a job's user and project are entitled to, and which limits they are under. */
#pragma once

#include "qmaster/sched/model/cluster.h"

/* The entitlements of the user within the project, of the project, of its ancestors and of the
 * user, as far as there are any. Free `val`. */
typedef LIST_OF(const Entitlement *) Standing;

Standing standing_of(const Cluster *cluster, const Applicant *applicant);

/* The nearest list of classes that has the class, or has it after a !, decides. */
bool standing_allows_class(const Standing *standing, const char *class, bool otherwise);

/* Of these two, the nearest that is set counts. They give NULL and VALUE_INFINITY for none. */
const char *standing_default_class(const Standing *standing);
int64_t standing_max_runtime_s(const Standing *standing);

/* Adds the quotas of the cluster and of the class, which may be NULL. Of the standing's it adds
 * every one on jobs together, and the nearest of each other span. */
void standing_add_quotas(const Standing *standing, const Cluster *cluster, const JobClass *class,
                         GPtrArray *quotas);

bool project_admits(const Project *project, const Applicant *applicant);
