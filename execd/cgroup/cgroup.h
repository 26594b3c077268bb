/* cgroup.h - a run's cgroup, whichever version the kernel has.
 *
 * If the job has a limit on memory, it lies in one that the job's run and its steps on the host
 * share. The first of them makes that, and the last removes it. No call here takes a Cgroup of
 * CONTAIN_SUBREAPER.
 */
#pragma once

#include "common/error.h"
#include "common/wire.h"
#include "execd/run.h"

WIRE_DEFINE_AUTO(Cgroup)
WIRE_DEFINE_AUTO(CgroupLimits)

static inline bool cgroup_is_used(const Cgroup *cgroup)
{
    return cgroup->kind != CONTAIN_SUBREAPER;
}

/* Remove it whether this works or not. A CPU set is left out if the execd was not given that
 * controller. Any other limit that can't be set is an error. */
bool cgroup_make(const Cgroup *cgroup, const CgroupLimits *limits, GError **error);

/* As fork(), for a process with one thread. The child is in the cgroup when either returns. */
pid_t cgroup_fork(const Cgroup *cgroup);

/* Gives it other processors, if it was made with some. */
void cgroup_move(const Cgroup *cgroup, const IdList *processors);

/* Signals all of its processes in one stroke, so that none can fork out of reach. */
void cgroup_signal(const Cgroup *cgroup, int signal);

/* Keeps stopped processes from running on after a SIGCONT. v2 freezes them. What is frozen on v1
 * can't be killed, so there each call stops them again. */
void cgroup_hold(const Cgroup *cgroup, bool held);

/* Sets user_us and system_us. */
void cgroup_measure_time(const Cgroup *cgroup, Usage *usage);

/* What its processes have in memory now, without the page cache that none of them maps. */
int64_t cgroup_resident_bytes(const Cgroup *cgroup);

typedef struct {
    Usage time; /* user_us and system_us */
    /* The most that it was ever charged, with the page cache but not the kernel's own tables. It is
     * 0 on v2 before Linux 5.19. */
    int64_t peak_bytes;
    bool was_starved;
} CgroupTotals;

CgroupTotals cgroup_totals(const Cgroup *cgroup);

/* Has the kernel killed one of its processes for want of memory? */
bool cgroup_was_starved(const Cgroup *cgroup);

/* Did it, or its job, come up against a limit on memory? */
bool cgroup_hit_limit(const Cgroup *cgroup);

/* Returns an eventfd that counts when the kernel is about to kill one process of the job, or -1 if
 * the kernel would kill all of the run by itself. */
int cgroup_watch_memory(const Cgroup *cgroup);

/* Kills what is in it, and removes it. Returns false if some process outlasts the patience. */
bool cgroup_remove(const Cgroup *cgroup, int patience_ms);
