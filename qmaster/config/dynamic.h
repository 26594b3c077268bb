/* dynamic.h - the hosts of a group that exist only while they are needed. */
#pragma once

#include "qmaster/sched/model/cluster.h"

bool dynamic_link(Cluster *cluster, HostGroup *group, GError **error);
