/* ground.h - the cluster that a workload is replayed on. */
#pragma once

#include "common/rpc/client.h"
#include "qmaster/sched/model/cluster.h"

typedef struct {
    Config config;     /* what a proposed configuration is applied to */
    ClusterView hosts; /* of a real cluster */
    int64_t cores;     /* else so many, or 0 to leave that to the configuration */
} Ground;

void ground_clear(Ground *ground);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ground, ground_clear)

/* These fill a ground that starts zeroed: as a new cluster is, or as the real one. */
void ground_imagine(Ground *ground, int64_t cores);
bool ground_fetch(Ground *ground, Client *client, GError **error);

/* With the objects of an XML file, unless `path` is NULL. */
Cluster *ground_build(const Ground *ground, const char *path, GError **error);

/* What the cluster has that a replay leaves out, or NULL. */
const char *ground_find_unsimulated(const Cluster *cluster);
