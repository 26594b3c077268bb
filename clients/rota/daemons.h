/* daemons.h - starting, finding and stopping the daemons of a local cluster.
 *
 * Each holds a lock on NAME.lock in the cluster's folder, so there is no stale id to mistake, and
 * logs to NAME.log. The caller has entered the cluster (local_cluster_enter).
 */
#pragma once

#include "clients/rota/local_cluster.h"
#include "execd/run.h"

#include <sys/types.h>

/* A daemon is one of these, or the number of a node, from 1. */
enum {
    DAEMON_ACCOUNTING = -LOCAL_MAX_MASTERS - 1,
    DAEMON_MUNGED,
    DAEMON_QMASTER, /* the one, or the first of three */
};

int daemons_last_qmaster(const LocalCluster *cluster);

/* Of three qmasters it asks which leads, and waits a few seconds for one to. */
bool daemons_find_leader(const LocalCluster *cluster, int *daemon, GError **error);

/* Returns 0 if it is not running. */
pid_t daemon_pid(const LocalCluster *cluster, int daemon);

/* Starts those from first to last that are not running, and returns once they serve. */
bool daemons_start(const LocalCluster *cluster, int first, int last, GError **error);
bool daemons_start_qmasters(const LocalCluster *cluster, GError **error);
bool daemons_start_all(const LocalCluster *cluster, GError **error);

/* Returns once they are gone. Running jobs go on. */
bool daemons_stop(const LocalCluster *cluster, int first, int last, GError **error);
bool daemons_stop_all(const LocalCluster *cluster, GError **error);

/* Kills the jobs of a stopped node whose shepherds have died, and removes their cgroups. */
void daemons_end_orphans(const LocalCluster *cluster, int node);

/* Kills all the jobs of a stopped node, as switching it off would. */
bool daemons_end_jobs(const LocalCluster *cluster, int node, GError **error);

/* Kills what the nodes have left in the cgroup that they were started in, and removes it. */
bool daemons_sweep(const LocalCluster *cluster, const Cgroup *home, GError **error);
