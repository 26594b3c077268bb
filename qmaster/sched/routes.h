/* routes.h - narrows the cluster's queues and hosts down to those that a job may use. */
#pragma once

#include "qmaster/sched/profile.h"

/* Fills the routes and hosts of a profile whose class and demands are known. With no route it
 * fails, and names the requirement that ruled out the last host. */
bool routes_find(Profile *profile, const Cluster *cluster, GError **error);
