/* cloud.h - the dynamic hosts of a sandbox.
 *
 * The qmaster runs the example programs, which call `rota daemon`. Under root the qmaster has no
 * right to start an execd, so that command asks the provider: a process of the sandbox's, which
 * plays the cloud.
 */
#pragma once

#include "clients/rota/local_cluster.h"

/* Declares the cluster's last `dynamic` nodes, in the host group "cloud". */
bool cloud_configure(const LocalCluster *cluster, GError **error);

/* Forks the provider, which runs until it is killed. Returns its id, or -1. */
pid_t cloud_open(const LocalCluster *cluster, GError **error);

typedef enum { CLOUD_START, CLOUD_STOP, CLOUD_SWITCH_OFF /* with its jobs */ } CloudVerb;

/* What the provider does. */
bool cloud_act(const LocalCluster *cluster, CloudVerb verb, int node, GError **error);

/* False, with no error, if there is no provider that listens to this user. */
bool cloud_ask(const LocalCluster *cluster, CloudVerb verb, int node, GError **error);
