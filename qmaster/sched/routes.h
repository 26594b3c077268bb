/* routes.h - narrows the cluster's queues and hosts down to those that a job may use. */
#pragma once

#include "qmaster/sched/profile.h"

/* Fills the routes and hosts of a profile whose class and demands are known. With no route it
 * fails, and names the requirement that ruled out the last host. */
bool routes_find(Profile *profile, const Cluster *cluster, GError **error);

/* Why a host is on none of a profile's routes, in words that follow a number of hosts. */
typedef struct {
    const char *verdict;
    const char *name; /* ends the verdict, unless it is NULL */
    int step;         /* of the search at which it fell out */
} Exclusion;

/* Gives one for each host of the cluster. The caller frees the array. */
Exclusion *routes_explain(const Profile *profile, const Cluster *cluster);
