#include "execd/shepherd/confine.h"

#include "common/process.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

static bool tie(pid_t thread, const IdList *processors)
{
    size_t size = CPU_ALLOC_SIZE(MAX_LIST);
    g_autofree cpu_set_t *set = g_malloc0(size);
    WIRE_EACH (processor, processors) {
        CPU_SET_S(*processor, size, set);
    }
    return sched_setaffinity(thread, size, set) == 0;
}

/* The job may be moved meanwhile. Either this finds the new list, or the move comes after it. */
static void tie_self(const Job *job)
{
    bool is_tied = tie(0, &job->limits->processors);
    g_auto(CoreHold) hold = {0};
    if (run_folder_load(job->folder, RUN_FILE_CORES, WIRE(CoreHold), &hold) &&
        !wire_equal(WIRE(IdList), &hold.processors, &job->limits->processors)) {
        tie(0, &hold.processors);
    } else if (!is_tied) {
        g_warning("job %u can't be tied to its processors", job->launch->run.job);
    }
}

void confine_move(const Job *job)
{
    g_auto(CoreHold) hold = {0};
    if (!run_folder_load(job->folder, RUN_FILE_CORES, WIRE(CoreHold), &hold)) {
        return;
    }
    if (cgroup_is_used(job->cgroup)) {
        cgroup_move(job->cgroup, &hold.processors);
    }
    g_autoptr(GArray) family = process_descendants(getpid());
    for (guint i = 0; i < family->len; i++) {
        g_autofree char *path =
            g_strdup_printf("/proc/%d/task", g_array_index(family, Process, i).pid);
        g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
        for (const char *name; threads && (name = g_dir_read_name(threads));) {
            tie((pid_t)g_ascii_strtoll(name, NULL, 10), &hold.processors);
        }
    }
}

void confine_schedule(const Job *job)
{
    const Launch *launch = job->launch;
    if (launch->setup.nice && setpriority(PRIO_PROCESS, 0, launch->setup.nice) != 0) {
        g_warning("job %u: can't set its priority to %d: %m", launch->run.job, launch->setup.nice);
    }
    if (job->limits->processors.len > 0) {
        tie_self(job);
    }
}

/* Without a cgroup, the nearest thing to resident memory is what a process may write to. */
static void limit_memory(const Job *job)
{
    bool by_address = job->launch->confinement.limits_address_space;
    if (job_memory_limit(job) && (by_address || !cgroup_is_used(job->cgroup))) {
        struct rlimit limit;
        getrlimit(by_address ? RLIMIT_AS : RLIMIT_DATA, &limit);
        limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, (rlim_t)job_memory_limit(job));
        setrlimit(by_address ? RLIMIT_AS : RLIMIT_DATA, &limit);
    }
}

/* No limit is above the execd's own hard one. */
bool confine_limits(const Job *job, GError **error)
{
    static const int resources[] = {[LIMIT_CPU] = RLIMIT_CPU,
                                    [LIMIT_FILE_SIZE] = RLIMIT_FSIZE,
                                    [LIMIT_STACK] = RLIMIT_STACK,
                                    [LIMIT_CORE] = RLIMIT_CORE};
    WIRE_EACH (wanted, &job->launch->setup.limits) {
        if ((size_t)wanted->kind >= G_N_ELEMENTS(resources)) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "this host's release of Rota does not know one of the job's limits");
        }
        /* UNLIMITED converts to RLIM_INFINITY. */
        struct rlimit limit;
        getrlimit(resources[wanted->kind], &limit);
        limit.rlim_max = MIN(limit.rlim_max, (rlim_t)wanted->hard);
        limit.rlim_cur = MIN(limit.rlim_max, (rlim_t)wanted->soft);
        if (setrlimit(resources[wanted->kind], &limit) != 0) {
            return error_set_errno(error, "can't set the job's limits");
        }
    }
    limit_memory(job);
    return true;
}
