/* cgroup v2, of Linux 5.14 or later. */

#include "execd/cgroup/device_program.h"
#include "execd/cgroup/files.h"
#include "execd/cgroup/version.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A kernel that has no swap has no such file. */
static bool limit_memory(const char *folder, int64_t bytes, GError **error)
{
    return bytes == 0 ||
           (cgroup_file_write_number(folder, "memory.max", bytes, error) &&
            (cgroup_file_write(folder, "memory.swap.max", "0", NULL) || errno == ENOENT ||
             error_set_errno(error, "can't keep %s from swapping", folder)));
}

static bool set_ids(const char *folder, const char *name, const IdList *ids, GError **error)
{
    return ids->len == 0 || cgroup_file_write_ids(folder, name, ids, error);
}

static bool make(const Cgroup *cgroup, const CgroupLimits *limits, GError **error)
{
    g_autofree char *job = cgroup_job_folder(cgroup);
    g_autofree char *run = cgroup_folder(cgroup, CONTROLLER_MEMORY);
    bool has_set = cgroup_has(cgroup, CONTROLLER_CPU_SET) &&
                   limits->processors.len + limits->memory_nodes.len > 0;
    return cgroup_file_make_folder(job, error) && cgroup_file_make_folder(run, error) &&
           (!cgroup->is_nested ||
            cgroup_file_write(job, "cgroup.subtree_control",
                              has_set ? "+memory +cpuset" : "+memory", error)) &&
           limit_memory(job, limits->job_memory, error) &&
           limit_memory(run, limits->memory, error) &&
           cgroup_file_write(run, "memory.oom.group", "1", error) &&
           (!has_set || (set_ids(run, "cpuset.cpus", &limits->processors, error) &&
                         set_ids(run, "cpuset.mems", &limits->memory_nodes, error))) &&
           (limits->denied_devices.len == 0 ||
            device_program_attach(run, &limits->denied_devices, error));
}

/* A child that is born there need not be moved, which would wait for an RCU grace period. */
static pid_t fork_into(const Cgroup *cgroup)
{
    g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_MEMORY);
    int fd = cgroup_file_open(folder, ".", O_PATH | O_DIRECTORY);
    if (fd < 0) {
        return -1;
    }
    struct clone_args arguments = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = fd};
    pid_t child = (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
    close(fd);
    return child;
}

static void freeze(const char *folder, bool frozen)
{
    cgroup_file_write_number(folder, "cgroup.freeze", frozen, NULL);
}

static bool is_frozen(const char *folder)
{
    g_autofree char *events = cgroup_file_read(folder, "cgroup.events");
    return cgroup_file_field(events, "frozen") || !cgroup_file_field(events, "populated");
}

static void measure_time(const char *folder, Usage *usage)
{
    g_autofree char *times = cgroup_file_read(folder, "cpu.stat");
    usage->user_us = cgroup_file_field(times, "user_usec");
    usage->system_us = cgroup_file_field(times, "system_usec");
}

static int64_t peak_bytes(const char *folder)
{
    g_autofree char *stat = cgroup_file_read(folder, "memory.stat");
    return cgroup_file_read_number(folder, "memory.peak") - cgroup_file_field(stat, "kernel");
}

static bool hit_limit(const char *folder)
{
    g_autofree char *events = cgroup_file_read(folder, "memory.events.local");
    return cgroup_file_field(events, "oom") > 0;
}

const Version cgroup_v2 = {
    .hierarchies = 1,
    .make = make,
    .fork = fork_into,
    .freeze = freeze,
    .is_frozen = is_frozen,
    .measure_time = measure_time,
    .peak_bytes = peak_bytes,
    .hit_limit = hit_limit,
    .kills_file = "memory.events",
    .private_key = "anon",
    .shared_key = "shmem",
    .mapped_key = "file_mapped",
};
