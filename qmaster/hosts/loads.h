/* loads.h - turns what execds measure into values of complexes. */
#pragma once

#include "qmaster/qmaster.h"

/* A dynamic host that is not up counts as idle. Its last load, or its lack of one, would keep it
 * from ever being started. */
static inline bool loads_are_assumed(const Node *node)
{
    return node->record.power != POWER_STATIC && node->record.power != POWER_ON &&
           !(node->connection && connection_is_open(node->connection));
}

/* Takes over a node's new report. */
void loads_take(Qmaster *qmaster, Node *node, Load *load);

/* Fills the load pools of the node's host and of the cluster from what was last reported. */
void loads_apply(Qmaster *qmaster, const Node *node);

/* Describes the first threshold that the host has reached, or returns NULL. The caller frees it. */
char *loads_find_alarm(const Cluster *cluster, const Queue *queue, guint host,
                       const Pool *thresholds);
