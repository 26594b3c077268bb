#include "execd/cgroup/files.h"
#include "execd/cgroup/version.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    MAKE_TRIES = 10,
    FREEZE_PATIENCE_US = 200000, /* a process that waits for a dead file server never freezes */
    FIRST_PAUSE_US = 100,
    LONGEST_PAUSE_US = 500000,
};

static const Version *version_of(Containment kind)
{
    return kind == CONTAIN_CGROUP_V1 ? &cgroup_v1 : &cgroup_v2;
}

char *cgroup_job_folder(const Cgroup *cgroup)
{
    return cgroup->is_nested
               ? g_build_filename(cgroup->homes.val[CONTROLLER_MEMORY], cgroup->job, NULL)
               : cgroup_folder(cgroup, CONTROLLER_MEMORY);
}

char *cgroup_folder(const Cgroup *cgroup, Controller controller)
{
    bool nested =
        cgroup->is_nested && (cgroup->kind == CONTAIN_CGROUP_V2 || controller == CONTROLLER_MEMORY);
    return g_strconcat(cgroup->homes.val[controller], "/", cgroup->job, nested ? "/" : ".",
                       cgroup->run, NULL);
}

/* Another run of the job may end meanwhile, and take the job's empty cgroup with it. */
bool cgroup_make(const Cgroup *cgroup, const CgroupLimits *limits, GError **error)
{
    for (int tries = 1; tries < MAKE_TRIES; tries++) {
        if (version_of(cgroup->kind)->make(cgroup, limits, NULL)) {
            return true;
        }
    }
    return version_of(cgroup->kind)->make(cgroup, limits, error);
}

pid_t cgroup_fork(const Cgroup *cgroup)
{
    return version_of(cgroup->kind)->fork(cgroup);
}

void cgroup_move(const Cgroup *cgroup, const IdList *processors)
{
    if (cgroup_has(cgroup, CONTROLLER_CPU_SET)) {
        g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_CPU_SET);
        cgroup_file_write_ids(folder, "cpuset.cpus", processors, NULL);
    }
}

/* ---- Its processes ---- */

/* A job of root's may have made cgroups of its own. */
static void add_processes(const char *folder, IdList *processes)
{
    g_autofree char *text = cgroup_file_read(folder, "cgroup.procs");
    for (char *at = text; g_ascii_isdigit(*at); at += *at == '\n') {
        uint32_t pid = g_ascii_strtoull(at, &at, 10);
        if (pid > 0) { /* 0 is one of another PID namespace */
            *WIRE_PUSH(processes) = pid;
        }
    }
    g_auto(TextList) children = cgroup_file_children(folder);
    WIRE_EACH (child, &children) {
        add_processes(*child, processes);
    }
}

static bool pause_before(gint64 deadline_us, gulong *pause_us)
{
    if (g_get_monotonic_time() >= deadline_us) {
        return false;
    }
    g_usleep(*pause_us);
    *pause_us = MIN(*pause_us * 2, LONGEST_PAUSE_US);
    return true;
}

/* What is frozen neither forks nor exits, so the list is whole, and no id in it is another's. */
static void signal_tree(Containment kind, const char *folder, int signal)
{
    if (signal == SIGKILL && cgroup_file_write(folder, "cgroup.kill", "1", NULL)) {
        return;
    }
    const Version *version = version_of(kind);
    bool held = kind == CONTAIN_CGROUP_V2 && cgroup_file_read_number(folder, "cgroup.freeze");
    version->freeze(folder, true);
    gint64 deadline_us = g_get_monotonic_time() + FREEZE_PATIENCE_US;
    gulong pause_us = FIRST_PAUSE_US;
    while (!version->is_frozen(folder) && pause_before(deadline_us, &pause_us)) {
    }
    g_auto(IdList) processes = {0};
    add_processes(folder, &processes);
    WIRE_EACH (pid, &processes) {
        kill((pid_t)*pid, signal);
    }
    version->freeze(folder, held);
}

void cgroup_signal(const Cgroup *cgroup, int signal)
{
    g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_FREEZER);
    signal_tree(cgroup->kind, folder, signal);
}

void cgroup_hold(const Cgroup *cgroup, bool held)
{
    g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_FREEZER);
    if (cgroup->kind == CONTAIN_CGROUP_V2) {
        cgroup_v2.freeze(folder, held);
    } else if (held) {
        signal_tree(cgroup->kind, folder, SIGSTOP);
    }
}

/* ---- What it uses ---- */

void cgroup_measure_time(const Cgroup *cgroup, Usage *usage)
{
    g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_CPU_TIME);
    version_of(cgroup->kind)->measure_time(folder, usage);
}

/* Shared memory counts as mapped too while it is, and no line gives the two together. */
int64_t cgroup_resident_bytes(const Cgroup *cgroup)
{
    const Version *version = version_of(cgroup->kind);
    g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_MEMORY);
    g_autofree char *stat = cgroup_file_read(folder, "memory.stat");
    int64_t shared = cgroup_file_field(stat, version->shared_key);
    int64_t mapped = cgroup_file_field(stat, version->mapped_key);
    return cgroup_file_field(stat, version->private_key) + MAX(shared, mapped);
}

CgroupTotals cgroup_totals(const Cgroup *cgroup)
{
    g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_MEMORY);
    int64_t bytes = version_of(cgroup->kind)->peak_bytes(folder);
    CgroupTotals totals = {.peak_bytes = MAX(bytes, 0), .was_starved = cgroup_was_starved(cgroup)};
    cgroup_measure_time(cgroup, &totals.time);
    return totals;
}

bool cgroup_was_starved(const Cgroup *cgroup)
{
    g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_MEMORY);
    g_autofree char *events = cgroup_file_read(folder, version_of(cgroup->kind)->kills_file);
    return cgroup_file_field(events, "oom_kill") > 0;
}

bool cgroup_hit_limit(const Cgroup *cgroup)
{
    g_autofree char *job = cgroup_job_folder(cgroup);
    g_autofree char *run = cgroup_folder(cgroup, CONTROLLER_MEMORY);
    return version_of(cgroup->kind)->hit_limit(job) || version_of(cgroup->kind)->hit_limit(run);
}

int cgroup_watch_memory(const Cgroup *cgroup)
{
    if (cgroup->kind != CONTAIN_CGROUP_V1) {
        return -1;
    }
    g_autofree char *folder = cgroup_folder(cgroup, CONTROLLER_MEMORY);
    int watch = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int subject = cgroup_file_open(folder, cgroup_v1.kills_file, O_RDONLY);
    g_autofree char *request = g_strdup_printf("%d %d", watch, subject);
    cgroup_file_write(folder, "cgroup.event_control", request, NULL);
    close(subject);
    return watch;
}

/* ---- Its end ---- */

static bool remove_folder(const char *folder)
{
    return rmdir(folder) == 0 || errno == ENOENT;
}

bool cgroup_remove_tree(Containment kind, const char *folder, gint64 deadline_us)
{
    for (gulong pause_us = FIRST_PAUSE_US; !remove_folder(folder);) {
        if (errno != EBUSY) {
            return false;
        }
        signal_tree(kind, folder, SIGKILL);
        g_auto(TextList) children = cgroup_file_children(folder);
        WIRE_EACH (child, &children) {
            cgroup_remove_tree(kind, *child, deadline_us);
        }
        if (!pause_before(deadline_us, &pause_us)) {
            return remove_folder(folder);
        }
    }
    return true;
}

bool cgroup_remove(const Cgroup *cgroup, int patience_ms)
{
    /* The freezer's comes first, as a killed shepherd may have left it frozen. */
    static const Controller order[] = {CONTROLLER_FREEZER, CONTROLLER_CPU_TIME, CONTROLLER_MEMORY,
                                       CONTROLLER_CPU_SET, CONTROLLER_DEVICES};
    gint64 deadline_us = g_get_monotonic_time() + patience_ms * G_TIME_SPAN_MILLISECOND;
    bool removed = true;
    for (guint i = 0; i < version_of(cgroup->kind)->hierarchies; i++) {
        g_autofree char *folder = cgroup_folder(cgroup, order[i]);
        removed &=
            !cgroup_has(cgroup, order[i]) || cgroup_remove_tree(cgroup->kind, folder, deadline_us);
    }
    if (cgroup->is_nested) {
        g_autofree char *job = cgroup_job_folder(cgroup);
        rmdir(job); /* which fails while it holds another run */
    }
    return removed;
}
