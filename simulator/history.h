/* history.h - a cluster's own past as a workload. */
#pragma once

#include "common/rpc/client.h"
#include "simulator/workload.h"

/* Adds the last run of every task that has ended since a time. */
bool history_fetch(Client *client, int64_t since_ms, Workload *workload, GError **error);
