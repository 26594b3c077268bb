/* lease.h - taking runs back from a silent host, once it is sure to have killed them.
 *
 * A host counts a run's lease from when it sent the last call that was answered
 * (execd/renewal.h). The qmaster counts from when it last heard the host, or else from when it
 * began to serve, and neither is earlier.
 */
#pragma once

#include "qmaster/qmaster.h"

/* The site's lease, or 0 if it has none or one of the hosts would not keep it. */
uint32_t lease_offer(const Qmaster *qmaster, const Placement *placement);

/* Call it for each run that is put on the node. */
void lease_watch(Qmaster *qmaster, Node *node, const Run *run);

/* Ends the runs whose lease is over, as lost. */
void lease_follow_clock(Qmaster *qmaster);

/* When that is next worth doing, or 0. */
int64_t lease_due_ms(const Qmaster *qmaster, int64_t now_ms);
