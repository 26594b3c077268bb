/* gpus.h - makes resources of the GPUs that hosts report or declare.
 *
 * A configuration must compile whatever the hardware becomes. So it may name the fixed complexes
 * even with no GPU in sight, and a type's only if it defines that itself.
 */
#pragma once

#include "qmaster/sched/model/cluster.h"

extern const AttributeRule gpu_rules[];

/* Once the site's complexes are in: adds those for GPUs that it lacks. */
void gpus_name(Cluster *cluster);

/* Lists a host's GPUs, from those that its execd found and its <gpu> elements. */
bool gpus_link(const Cluster *cluster, Host *host, const ConfigObject *object, const GpuList *found,
               const ConfigChild **at_fault, GError **error);

/* Once all is linked: offers them, and lists among the objects the complexes that are in use. */
void gpus_offer(Cluster *cluster);
