#include "execd/cgroup/spare.h"

#include "execd/cgroup/files.h"
#include "execd/cgroup/version.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* An empty cgroup is still charged for what the kernel frees late, and for a batch of pages on
     * each processor. More than this is taken for files that the run has left in memory. */
    MOST_CHARGED_BYTES = 1 << 20,
    REMOVAL_PATIENCE_MS = 1000,
};

/* Opening a file costs more than using it, so those that every run uses stay open. */
typedef enum {
    FILE_MEMORY_TASKS, /* these three in the order of the controllers */
    FILE_TIME_TASKS,
    FILE_FREEZER_TASKS,
    FILE_TIME,
    FILE_TICKS,
    FILE_KILLS,
    FILE_CHARGE,
    FILE_SWAP_CHARGE,
    FILE_LIMIT,
    FILE_PEAK, /* from here on all are peaks */
    FILE_KERNEL_PEAK,
    FILE_SWAP_PEAK,
    FILE_JOB_PEAK,
    FILE_JOB_KERNEL_PEAK,
    FILE_JOB_SWAP_PEAK,
    FILE_COUNT
} File;

static const struct {
    Controller controller;
    const char *name;
    int flags;
    bool is_jobs;
} files[FILE_COUNT] = {
    [FILE_MEMORY_TASKS] = {CONTROLLER_MEMORY, "tasks", O_WRONLY},
    [FILE_TIME_TASKS] = {CONTROLLER_CPU_TIME, "tasks", O_WRONLY},
    [FILE_FREEZER_TASKS] = {CONTROLLER_FREEZER, "tasks", O_WRONLY},
    [FILE_TIME] = {CONTROLLER_CPU_TIME, "cpuacct.usage", O_RDWR},
    [FILE_TICKS] = {CONTROLLER_CPU_TIME, "cpuacct.stat", O_RDONLY},
    [FILE_KILLS] = {CONTROLLER_MEMORY, "memory.oom_control", O_RDONLY},
    [FILE_CHARGE] = {CONTROLLER_MEMORY, "memory.usage_in_bytes", O_RDONLY, true},
    [FILE_SWAP_CHARGE] = {CONTROLLER_MEMORY, "memory.memsw.usage_in_bytes", O_RDONLY, true},
    [FILE_LIMIT] = {CONTROLLER_MEMORY, "memory.limit_in_bytes", O_RDONLY, true},
    [FILE_PEAK] = {CONTROLLER_MEMORY, "memory.max_usage_in_bytes", O_RDWR},
    [FILE_KERNEL_PEAK] = {CONTROLLER_MEMORY, "memory.kmem.max_usage_in_bytes", O_RDWR},
    [FILE_SWAP_PEAK] = {CONTROLLER_MEMORY, "memory.memsw.max_usage_in_bytes", O_WRONLY},
    [FILE_JOB_PEAK] = {CONTROLLER_MEMORY, "memory.max_usage_in_bytes", O_WRONLY, true},
    [FILE_JOB_KERNEL_PEAK] = {CONTROLLER_MEMORY, "memory.kmem.max_usage_in_bytes", O_WRONLY, true},
    [FILE_JOB_SWAP_PEAK] = {CONTROLLER_MEMORY, "memory.memsw.max_usage_in_bytes", O_WRONLY, true},
};

struct SpareCgroup {
    Cgroup aside; /* its name between two runs */
    int64_t job_memory;
    bool has_more; /* the run that has it needs a CPU set or a fence too */
    int fds[FILE_COUNT];
};

typedef struct {
    char text[128];
} Content;

static Content read_file(const SpareCgroup *spare, File file)
{
    Content content;
    ssize_t size = pread(spare->fds[file], content.text, sizeof content.text - 1, 0);
    content.text[MAX(size, 0)] = '\0';
    return content;
}

static int64_t read_number(const SpareCgroup *spare, File file)
{
    return g_ascii_strtoll(read_file(spare, file).text, NULL, 10);
}

/* ---- Between two runs ---- */

static char *top_folder(const Cgroup *cgroup, Controller controller)
{
    return controller == CONTROLLER_MEMORY ? cgroup_job_folder(cgroup)
                                           : cgroup_folder(cgroup, controller);
}

/* Every run has the controllers that come before the CPU set. */
static bool rename_all(const Cgroup *from, const Cgroup *to)
{
    for (Controller controller = 0; controller < CONTROLLER_CPU_SET; controller++) {
        g_autofree char *old = top_folder(from, controller);
        g_autofree char *new = top_folder(to, controller);
        if (rename(old, new) != 0) {
            return false;
        }
    }
    return true;
}

static bool has_processes(const Cgroup *cgroup)
{
    g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_FREEZER);
    g_autofree char *threads = cgroup_file_read(folder, "tasks");
    return *threads != '\0';
}

/* A folder has two links, and one more for each folder in it. */
static bool has_steps(const Cgroup *cgroup)
{
    g_autofree char *job = cgroup_job_folder(cgroup);
    struct stat status;
    return stat(job, &status) != 0 || status.st_nlink != 3;
}

static bool needs_more(const CgroupLimits *limits)
{
    return limits->processors.len + limits->memory_nodes.len + limits->denied_devices.len > 0;
}

static SpareCgroup *spare_new(const Cgroup *cgroup, int64_t job_memory)
{
    SpareCgroup *spare = g_new(SpareCgroup, 1);
    *spare = (SpareCgroup){.job_memory = job_memory};
    wire_copy(WIRE(Cgroup), cgroup, &spare->aside);
    g_free(spare->aside.job);
    spare->aside.job =
        g_strdup_printf("%.*s" CGROUP_SPARE_NAME "%d", CGROUP_PREFIX_LENGTH, cgroup->job, getpid());
    for (File file = 0; file < FILE_COUNT; file++) {
        g_autofree char *folder = files[file].is_jobs
                                      ? cgroup_job_folder(cgroup)
                                      : cgroup_folder(cgroup, files[file].controller);
        bool is_wanted = cgroup->is_nested || file < FILE_JOB_PEAK;
        spare->fds[file] =
            is_wanted ? cgroup_file_open(folder, files[file].name, files[file].flags) : -1;
    }
    return spare;
}

void cgroup_spare_clear(SpareCgroup **spare)
{
    g_autofree SpareCgroup *gone = g_steal_pointer(spare);
    if (!gone) {
        return;
    }
    for (File file = 0; file < FILE_COUNT; file++) {
        close(gone->fds[file]);
    }
    cgroup_remove(&gone->aside, REMOVAL_PATIENCE_MS);
    wire_clear(WIRE(Cgroup), &gone->aside);
}

bool cgroup_spare_put(SpareCgroup **spare, const Cgroup *cgroup, const CgroupLimits *limits)
{
    if (cgroup->kind != CONTAIN_CGROUP_V1) {
        return false;
    }
    int lock = cgroup->is_nested ? cgroup_v1_lock_job(cgroup) : -1;
    bool moved = !limits->memory && !has_processes(cgroup) &&
                 (!cgroup->is_nested || (lock >= 0 && !has_steps(cgroup)));
    if (moved) {
        *spare = *spare ? *spare : spare_new(cgroup, limits->job_memory);
        moved = rename_all(cgroup, &(*spare)->aside);
    }
    if (lock >= 0) {
        close(lock);
    }
    if (!moved) {
        cgroup_spare_clear(spare);
    }
    return moved && !needs_more(limits);
}

/* A kernel that does not count swap has no memsw files. */
static bool forget_peaks(const SpareCgroup *spare)
{
    bool done = spare->fds[FILE_PEAK] >= 0;
    for (File file = FILE_PEAK; file < FILE_COUNT; file++) {
        done = done && (spare->fds[file] < 0 || write(spare->fds[file], "0", 1) == 1);
    }
    return done;
}

/* Older kernels keep the ticks. */
static bool forget_time(const SpareCgroup *spare)
{
    return write(spare->fds[FILE_TIME], "0", 1) == 1 &&
           g_str_equal(read_file(spare, FILE_TICKS).text, "user 0\nsystem 0\n");
}

/* An administrator may have changed it. The kernel keeps it in pages. */
static bool has_its_limit(const SpareCgroup *spare)
{
    int64_t wanted = spare->job_memory ? spare->job_memory : INT64_MAX;
    return read_number(spare, FILE_LIMIT) / getpagesize() == wanted / getpagesize();
}

static bool is_drained(const SpareCgroup *spare)
{
    File charge = spare->fds[FILE_SWAP_CHARGE] >= 0 ? FILE_SWAP_CHARGE : FILE_CHARGE;
    return read_number(spare, charge) <= MOST_CHARGED_BYTES;
}

void cgroup_spare_renew(SpareCgroup **spare)
{
    if (*spare && !(is_drained(*spare) && has_its_limit(*spare) && forget_peaks(*spare) &&
                    forget_time(*spare))) {
        cgroup_spare_clear(spare);
    }
}

bool cgroup_spare_take(SpareCgroup **spare, const Cgroup *cgroup, const CgroupLimits *limits)
{
    if (!*spare || (*spare)->job_memory != limits->job_memory ||
        !rename_all(&(*spare)->aside, cgroup)) {
        cgroup_spare_clear(spare);
        return false;
    }
    (*spare)->has_more = needs_more(limits);
    return !(*spare)->has_more;
}

/* ---- In a run ---- */

pid_t cgroup_spare_fork(const SpareCgroup *spare, const Cgroup *cgroup)
{
    return spare && !spare->has_more ? cgroup_v1_fork(spare->fds, CONTROLLER_CPU_SET)
                                     : cgroup_fork(cgroup);
}

CgroupTotals cgroup_spare_totals(const SpareCgroup *spare, const Cgroup *cgroup)
{
    if (!spare) {
        return cgroup_totals(cgroup);
    }
    int64_t peak = read_number(spare, FILE_PEAK) - read_number(spare, FILE_KERNEL_PEAK);
    CgroupTotals totals = {
        .peak_bytes = MAX(peak, 0),
        .was_starved = cgroup_file_field(read_file(spare, FILE_KILLS).text, "oom_kill") > 0};
    cgroup_v1_split_time(read_number(spare, FILE_TIME), read_file(spare, FILE_TICKS).text,
                         &totals.time);
    return totals;
}
