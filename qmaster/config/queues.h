/* queues.h - compiles a <queue> and its overrides into an instance on each of its hosts. */
#pragma once

#include "qmaster/sched/model/cluster.h"

bool queues_link(Cluster *cluster, Queue *queue, const ConfigObject *object,
                 const ConfigChild **at_fault, GError **error);

/* Gives each host whose slots are not configured as many as its queues need. */
void queues_widen_hosts(Cluster *cluster);
