/* host.h - the tasks of one step on this host. The process ends with them, so nothing is freed. */
#pragma once

#include "clients/slurm/launch/frames.h"

#include <sys/resource.h>

enum { STREAM_COUNT = 3 };

/* One task's output or errors, on their way to srun or to a file. */
typedef struct {
    int fd;   /* -1 once it is over, or if the task writes straight to a file */
    int file; /* -1 for srun */
    GString *line;
} Outlet;

typedef struct {
    uint32_t rank;
    uint32_t local; /* its place on this host */
    pid_t pid;      /* 0 once it has ended */
    TaskEnd end;
    char **variables;
    char *trouble; /* why it can't start */

    int theirs[STREAM_COUNT];     /* its standard streams, until it is forked */
    int input;                    /* -1 if it takes none from srun */
    size_t fed;                   /* of Host.input */
    Outlet outlets[STREAM_COUNT]; /* but the first */
    int terminal;                 /* its master, or -1 */

    int pmi; /* our end of its socket, or -1 */
    int their_pmi;
    GString *pmi_request;
} Task;

typedef struct {
    Plan plan;
    LIST_OF(Task) tasks;
    struct rlimit files; /* the limit that the tasks get */
    Blob input;          /* what the tasks are being fed */
    bool input_ended;
    bool is_deserted;       /* by srun */
    GHashTable *open_files; /* path -> descriptor */

    GHashTable *pmi_values;
    GString *pmi_news; /* keys and values since the last barrier, each ended by a NUL */
    guint pmi_waiting;
} Host;

static inline const char *host_name(const Host *host)
{
    return host->plan.hosts.val[host->plan.host];
}

static inline bool task_has_terminal(const Host *host, const Task *task)
{
    return host->plan.terminal && task->rank == 0;
}

static inline uint32_t rank_program(const Plan *plan, uint32_t rank)
{
    return plan->task_programs.len ? plan->task_programs.val[rank] : 0;
}

/* Sends it to srun. Any thread may call this. */
void host_send(const Frame *frame);

/* Tells the user, and ends the step here. */
G_NORETURN void host_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

void task_set_variable(Task *task, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Notes that the task has started MPI. Any thread may call this. */
void task_join(Task *task);

/* "0,1,4": the tasks on a host. The caller frees it. */
char *plan_ranks_on(const Plan *plan, uint32_t host);
