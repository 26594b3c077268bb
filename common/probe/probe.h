/* probe.h - asking this host what may never be answered: its users, names, ports and disks. */
#pragma once

#include "common/error.h"
#include "common/rpc/client.h"

void probing_add(Probing *probing, ProbeKind kind, const char *subject);

/* Answers the probes side by side, and returns within their patience. Threads that hang are left
 * behind, so this is for a process that ends soon. It takes over the client. */
void probing_run(Probing *probing, Client *client);

/* Tries each of the qmaster's addresses once. */
bool probe_qmaster(Client *client, GError **error);

/* How far a clock that ran from `start_ms` to `end_ms` must be ahead of one by which it was asked
 * and heard. Slow answers only bring it nearer to 0. */
int64_t probe_clock_ahead(int64_t asked_ms, int64_t start_ms, int64_t end_ms, int64_t heard_ms);
