/* quotas.h - compiles a <quota>. */
#pragma once

#include "qmaster/sched/model/cluster.h"

/* Checks it, and adds it to the cluster if it is enabled. */
bool quotas_link(Cluster *cluster, const ConfigObject *object, const ConfigChild **at_fault,
                 GError **error);

/* Adds the quota that the scheduler's max-running-per-user stands for. */
void quotas_add_implied(Cluster *cluster);

/* Makes a quota of each list. `element` must be a constant, and `holder` is for messages. */
bool quotas_link_limits(Cluster *cluster, Limits *limits, const char *element, const char *holder,
                        GError **error);
