/* gpus.h - makes resources of the GPUs that hosts report or declare.
 *
 * A configuration must compile whatever the hardware becomes. So it may name the fixed complexes
 * even with no GPU in sight, and a type's only if it defines that itself.
 */
#pragma once

#include "qmaster/sched/model/cluster.h"

/* Once the site's complexes are in: adds those for GPUs that it lacks. */
void gpus_name(Cluster *cluster);

/* Once all is linked: offers them, and lists among the objects the complexes that are in use. */
void gpus_offer(Cluster *cluster);
