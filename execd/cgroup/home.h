/* home.h - the cgroup that an execd was given. Rota makes and touches cgroups only below it.
 *
 * Several execds may share one, as those of a sandbox do: the names of what each makes there start
 * with a hash of its spool's path. Nothing but a run's cgroup has to be removed.
 */
#pragma once

#include "execd/cgroup/cgroup.h"

/* Finds the cgroup of this process, or that of `path` (as in /proc/PID/cgroup) if it is not NULL.
 * Fails, and leaves `home` of the kind CONTAIN_SUBREAPER, if jobs can't be held there.
 *
 * On v2 a cgroup has either processes or children with controllers. So if the home has just one
 * process, the caller or a service's placeholder, that is moved to a leaf below. Those that it then
 * starts find the same home. */
bool cgroup_home_open(Cgroup *home, const char *path, GError **error);

/* Makes a cgroup there and starts a process in it, which is the only sure test. */
bool cgroup_home_try(const Cgroup *home, const char *spool, GError **error);

/* Undoes what opening did to v2, if the caller is the last process in the home. */
void cgroup_home_leave(const Cgroup *home);

/* The cgroup of a run of the execd with that spool. The caller frees it. */
Cgroup cgroup_home_name_run(const Cgroup *home, const char *spool, const Launch *launch);

/* Kills and removes all that the execd with that spool has left. */
bool cgroup_home_sweep(const Cgroup *home, const char *spool, int patience_ms);

/* Only those that killed shepherds had kept for a next run (spare.h). */
void cgroup_home_sweep_spares(const Cgroup *home, const char *spool);
