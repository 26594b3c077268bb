/* spare.h - the cgroup that a run has left empty, kept under another name for its user's next.
 *
 * On v1 a run has three or four, which cost more to make and remove than a short job does. v2 has
 * fewer, and can neither rename one nor, on most kernels, forget its peak. So there none is kept.
 */
#pragma once

#include "execd/cgroup/cgroup.h"

/* What follows the execd's prefix in their names. */
#define CGROUP_SPARE_NAME "spare."

typedef struct SpareCgroup SpareCgroup;

/* Ends a run's use of the cgroup of a job's script, in which no process was killed for memory.
 * Returns true if that leaves nothing to remove. `*spare` is the one that it took, or NULL. */
bool cgroup_spare_put(SpareCgroup **spare, const Cgroup *cgroup, const CgroupLimits *limits);

/* Sets its counts and peaks back, or removes it if that would not make it as good as new. */
void cgroup_spare_renew(SpareCgroup **spare);

/* Gives it that name if it has the same limit, and otherwise removes it. Returns true if that
 * leaves nothing for cgroup_make() to do. */
bool cgroup_spare_take(SpareCgroup **spare, const Cgroup *cgroup, const CgroupLimits *limits);

/* As cgroup_fork() and cgroup_totals(), which these call if `spare` is NULL. */
pid_t cgroup_spare_fork(const SpareCgroup *spare, const Cgroup *cgroup);
CgroupTotals cgroup_spare_totals(const SpareCgroup *spare, const Cgroup *cgroup);

/* Removes the cgroup too, unless a run has it. */
void cgroup_spare_clear(SpareCgroup **spare);
