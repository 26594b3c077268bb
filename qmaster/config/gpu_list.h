/* gpu_list.h - a host's GPUs: those that its execd found, as its <gpu> elements amend them. */
#pragma once

#include "qmaster/sched/model/cluster.h"

extern const AttributeRule gpu_rules[];

/* Its <resource> elements must be in its pool. */
bool gpu_list_link(const Cluster *cluster, Host *host, const ConfigObject *object,
                   const GpuList *found, const ConfigChild **at_fault, GError **error);
