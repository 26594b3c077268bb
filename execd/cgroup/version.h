/* version.h - what differs between cgroup v1 and v2. Only this folder includes it. */
#pragma once

#include "execd/cgroup/cgroup.h"

/* On v1 each has a hierarchy of its own. The last two may be missing. */
typedef enum {
    CONTROLLER_MEMORY,
    CONTROLLER_CPU_TIME,
    CONTROLLER_FREEZER,
    CONTROLLER_CPU_SET,
    CONTROLLER_DEVICES,
    CONTROLLER_COUNT
} Controller;

typedef struct {
    guint hierarchies; /* so many of the controllers, from the first, have folders of their own */
    bool (*make)(const Cgroup *cgroup, const CgroupLimits *limits, GError **error);
    pid_t (*fork)(const Cgroup *cgroup);
    void (*freeze)(const char *folder, bool frozen);
    bool (*is_frozen)(const char *folder);
    void (*measure_time)(const char *folder, Usage *usage);
    int64_t (*peak_bytes)(const char *folder);
    bool (*hit_limit)(const char *folder);
    const char *kills_file;  /* that has the line oom_kill */
    const char *private_key; /* these three are lines of memory.stat */
    const char *shared_key;
    const char *mapped_key;
} Version;

/* Of "rota.HASH.", with which each name starts. */
enum { CGROUP_HASH_LENGTH = 12, CGROUP_PREFIX_LENGTH = sizeof "rota.." - 1 + CGROUP_HASH_LENGTH };

extern const Version cgroup_v1, cgroup_v2;

static inline bool cgroup_has(const Cgroup *cgroup, Controller controller)
{
    return cgroup->homes.val[controller][0] != '\0';
}

/* The caller frees these. Only the memory's hierarchy may have a folder for the job, and
 * otherwise the run's stands for it. */
char *cgroup_job_folder(const Cgroup *cgroup);
char *cgroup_folder(const Cgroup *cgroup, Controller controller);

/* Forks a child that has entered the cgroups whose `tasks` files these are. */
pid_t cgroup_v1_fork(const int *tasks, size_t count);

/* Sets user_us and system_us from what cpuacct.usage and cpuacct.stat hold. */
void cgroup_v1_split_time(int64_t all_ns, const char *ticks, Usage *usage);

/* Keeps a job's folder from being renamed while a run's is made in it. Returns a file to close, or
 * -1 if the folder is gone. */
int cgroup_v1_lock_job(const Cgroup *cgroup);

/* Kills what is in a folder of any hierarchy and below it, and removes all that. */
bool cgroup_remove_tree(Containment kind, const char *folder, gint64 deadline_us);
