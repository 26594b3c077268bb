/* cgroup v1. Each folder costs time at every start, so a run gets only those that it needs. */

#include "execd/cgroup/files.h"
#include "execd/cgroup/version.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

/* A kernel that does not count swap has no memsw files, and is told not to swap instead. */
static bool limit_memory(const char *folder, int64_t bytes, GError **error)
{
    return bytes == 0 ||
           (cgroup_file_write_number(folder, "memory.limit_in_bytes", bytes, error) &&
            (cgroup_file_write_number(folder, "memory.memsw.limit_in_bytes", bytes, NULL) ||
             cgroup_file_write(folder, "memory.swappiness", "0", error)));
}

/* A new cpuset is empty, and takes no process until both of its lists are set. */
static bool set_ids(const Cgroup *cgroup, const char *folder, const char *name, const IdList *ids,
                    GError **error)
{
    if (ids->len > 0) {
        return cgroup_file_write_ids(folder, name, ids, error);
    }
    g_autofree char *all = cgroup_file_read(cgroup->homes.val[CONTROLLER_CPU_SET], name);
    return cgroup_file_write(folder, name, all, error);
}

static bool make_cpu_set(const Cgroup *cgroup, const CgroupLimits *limits, GError **error)
{
    if (!cgroup_has(cgroup, CONTROLLER_CPU_SET) ||
        limits->processors.len + limits->memory_nodes.len == 0) {
        return true;
    }
    g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_CPU_SET);
    return cgroup_file_make_folder(folder, error) &&
           set_ids(cgroup, folder, "cpuset.cpus", &limits->processors, error) &&
           set_ids(cgroup, folder, "cpuset.mems", &limits->memory_nodes, error);
}

static bool deny_devices(const Cgroup *cgroup, const DeviceNumberList *devices, GError **error)
{
    if (devices->len == 0) {
        return true;
    }
    if (!cgroup_has(cgroup, CONTROLLER_DEVICES)) {
        return error_set(error, ROTA_ERROR_SYSTEM,
                         "can't keep the job off devices: the execd has no devices cgroup");
    }
    g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_DEVICES);
    bool done = cgroup_file_make_folder(folder, error);
    WIRE_EACH (device, devices) {
        g_autofree char *rule = g_strdup_printf("c %u:%u rwm", device->major, device->minor);
        done = done && cgroup_file_write(folder, "devices.deny", rule, error);
    }
    return done;
}

/* No user can open this file, and so none can hold the lock. */
int cgroup_v1_lock_job(const Cgroup *cgroup)
{
    g_autofree char *job = cgroup_job_folder(cgroup);
    int lock = cgroup_file_open(job, "memory.force_empty", O_WRONLY);
    if (lock >= 0) {
        flock(lock, LOCK_EX);
    }
    return lock;
}

static bool make_in_job(const Cgroup *cgroup, const char *folder, GError **error)
{
    int lock = cgroup_v1_lock_job(cgroup);
    bool made = cgroup_file_make_folder(folder, error);
    close(lock);
    return made;
}

static bool make(const Cgroup *cgroup, const CgroupLimits *limits, GError **error)
{
    g_autofree char *job = cgroup_job_folder(cgroup);
    g_autofree char *memory = cgroup_folder(cgroup, CONTROLLER_MEMORY);
    g_autofree char *time = cgroup_folder(cgroup, CONTROLLER_CPU_TIME);
    g_autofree char *freezer = cgroup_folder(cgroup, CONTROLLER_FREEZER);
    return cgroup_file_make_folder(job, error) &&
           (!cgroup->is_nested || make_in_job(cgroup, memory, error)) &&
           limit_memory(job, limits->job_memory, error) &&
           limit_memory(memory, limits->memory, error) && cgroup_file_make_folder(time, error) &&
           cgroup_file_make_folder(freezer, error) && make_cpu_set(cgroup, limits, error) &&
           deny_devices(cgroup, &limits->denied_devices, error);
}

/* A thread that moves only itself takes no global lock, and so waits for no RCU grace period, as
 * a write to cgroup.procs would. Returns 0 or an errno. */
static int enter(const int *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (write(tasks[i], "0", 1) != 1) {
            return errno;
        }
    }
    return 0;
}

pid_t cgroup_v1_fork(const int *tasks, size_t count)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return -1;
    }
    pid_t child = fork();
    int failure = child < 0 ? errno : child == 0 ? enter(tasks, count) : 0;
    if (child == 0 && failure) {
        _exit(write(ends[1], &failure, sizeof failure) < 0);
    }
    close(ends[1]);
    if (child > 0 && read(ends[0], &failure, sizeof failure) > 0) {
        waitpid(child, NULL, 0);
    }
    close(ends[0]);
    errno = failure;
    return failure ? -1 : child;
}

static pid_t fork_into(const Cgroup *cgroup)
{
    int tasks[CONTROLLER_COUNT];
    size_t count = 0;
    bool opened = true;
    for (Controller controller = 0; controller < CONTROLLER_COUNT && opened; controller++) {
        if (cgroup_has(cgroup, controller)) {
            g_autofree char *folder = cgroup_folder(cgroup, controller);
            tasks[count] = cgroup_file_open(folder, "tasks", O_WRONLY);
            opened = tasks[count] >= 0 || (errno == ENOENT && controller >= CONTROLLER_CPU_SET);
            count += tasks[count] >= 0;
        }
    }
    pid_t child = opened ? cgroup_v1_fork(tasks, count) : -1;
    while (count > 0) {
        close(tasks[--count]);
    }
    return child;
}

static void freeze(const char *folder, bool frozen)
{
    cgroup_file_write(folder, "freezer.state", frozen ? "FROZEN" : "THAWED", NULL);
}

static bool is_frozen(const char *folder)
{
    g_autofree char *state = cgroup_file_read(folder, "freezer.state");
    return !g_str_equal(state, "FREEZING");
}

/* Only the sum is exact. Its parts are counted in ticks. */
void cgroup_v1_split_time(int64_t all_ns, const char *ticks, Usage *usage)
{
    int64_t all_us = all_ns / 1000;
    double system = (double)cgroup_file_field(ticks, "system");
    double both = system + (double)cgroup_file_field(ticks, "user");
    usage->system_us = (int64_t)((double)all_us * system / MAX(both, 1));
    usage->user_us = all_us - usage->system_us;
}

static void measure_time(const char *folder, Usage *usage)
{
    g_autofree char *ticks = cgroup_file_read(folder, "cpuacct.stat");
    cgroup_v1_split_time(cgroup_file_read_number(folder, "cpuacct.usage"), ticks, usage);
}

static int64_t peak_bytes(const char *folder)
{
    return cgroup_file_read_number(folder, "memory.max_usage_in_bytes") -
           cgroup_file_read_number(folder, "memory.kmem.max_usage_in_bytes");
}

/* The counts of failures stay at 0 on some kernels. A huge page may be what did not fit. */
static bool hit_limit(const char *folder)
{
    const int64_t huge_page = 2 << 20;
    return cgroup_file_read_number(folder, "memory.max_usage_in_bytes") >=
           cgroup_file_read_number(folder, "memory.limit_in_bytes") - huge_page;
}

const Version cgroup_v1 = {
    .hierarchies = CONTROLLER_COUNT,
    .make = make,
    .fork = fork_into,
    .freeze = freeze,
    .is_frozen = is_frozen,
    .measure_time = measure_time,
    .peak_bytes = peak_bytes,
    .hit_limit = hit_limit,
    .kills_file = "memory.oom_control",
    .private_key = "total_rss",
    .shared_key = "total_shmem",
    .mapped_key = "total_mapped_file",
};
