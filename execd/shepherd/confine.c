#include "execd/shepherd/confine.h"

#include <sched.h>
#include <sys/resource.h>

static void bind_to_cores(const Job *job)
{
    size_t size = CPU_ALLOC_SIZE(MAX_LIST);
    g_autofree cpu_set_t *set = g_malloc0(size);
    WIRE_EACH (core, &job->cores) {
        WIRE_EACH (processor, &core->processors) {
            CPU_SET_S(*processor, size, set);
        }
    }
    if (sched_setaffinity(0, size, set) != 0) {
        g_warning("job %u: can't bind it to its cores: %m", job->launch->run.job);
    }
}

void confine_schedule(const Job *job)
{
    const Launch *launch = job->launch;
    if (launch->setup.nice && setpriority(PRIO_PROCESS, 0, launch->setup.nice) != 0) {
        g_warning("job %u: can't set its priority to %d: %m", launch->run.job, launch->setup.nice);
    }
    if (job->cores.len > 0 && launch->spec.binding.use == BINDING_SET) {
        bind_to_cores(job);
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
    return true;
}
