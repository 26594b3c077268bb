/* policy.h - resolves what orders jobs, and which classes preempt which. */
#pragma once

#include "qmaster/sched/model/cluster.h"

bool policy_link(Cluster *cluster, GError **error);
bool policy_link_class(Cluster *cluster, JobClass *class, GError **error);

/* Finds the scales of the factors, once all else is linked. */
void policy_find_scales(Cluster *cluster);
