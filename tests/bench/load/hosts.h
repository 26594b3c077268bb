/* hosts.h - simulated hosts. Each has its own connection and speaks as an execd does, but a run
 * only takes up slots until it is told to end. */
#pragma once

#include "common/rpc/connection.h"

typedef struct {
    guint up;
    uint64_t running;
    uint64_t busy_slots;
    uint64_t reporting; /* runs that have ended, until the qmaster has that on disk */
    uint64_t started;
    uint64_t finished;
    uint64_t faults; /* refused calls, and runs that overfill a host or that it is told to stop */
} HostCounts;

typedef struct Hosts Hosts;

/* They dial at once, and again whenever they are cut off. */
Hosts *hosts_new(uv_loop_t *loop, const Site *site, guint count, guint slots);

const HostCounts *hosts_counts(const Hosts *hosts);

/* Ends one of the runs, which is drawn at random. */
void hosts_end_run(Hosts *hosts);
