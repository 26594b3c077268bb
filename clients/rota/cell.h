/* cell.h - makes a local cluster's folder what Grid Engine's users and tools expect of $SGE_ROOT.
 */
#pragma once

#include "clients/rota/local_cluster.h"

#define CELL_NAME "default"
#define CELL_COMMON CELL_NAME "/common"

/* Writes the settings files, util/arch and the link bin/ARCH to Rota's programs, anew each time. */
bool cell_write(const LocalCluster *cluster, GError **error);
