/* loads.h - turns what execds measure into values of complexes. */
#pragma once

#include "qmaster/qmaster.h"

/* Takes over a node's new report. */
void loads_take(Qmaster *qmaster, Node *node, Load *load);

/* Fills the load pools of the node's host and of the cluster from what was last reported. */
void loads_apply(Qmaster *qmaster, const Node *node);

/* Describes the first threshold that the host has reached, or returns NULL. The caller frees it. */
char *loads_find_alarm(const Cluster *cluster, const Queue *queue, guint host,
                       const Pool *thresholds);
