/* launch.h - what execds are told: about a run that they are to start, and about themselves. */
#pragma once

#include "qmaster/qmaster.h"

/* The node must be connected. A step has its own spec and environment; a job's run passes NULL. */
void launch_send(Qmaster *qmaster, const Node *node, const Run *run, const StepRequest *step);

/* Sends the host's settings, unless the execd has them. */
void launch_configure(Qmaster *qmaster, Node *node);

/* Those of the run's queue on its first host, or the queue's own if it has left that host. */
const QueueRules *launch_rules(const Cluster *cluster, const Placement *placement,
                               const char *host);
