/* allocation.h - a job that only holds its slots, for salloc or for an srun outside any job.
 *
 * Its one process is rota-tasks, attached to this command, so it ends if this command dies.
 */
#pragma once

#include "clients/attach/attach.h"
#include "clients/slurm/launch/invocation.h"
#include "clients/slurm/launch/link.h"

typedef struct {
    uint32_t job;
    bool has_waited;
    char **environment; /* this process's, with the job's variables */
    Attach *attach;
    Link link;
} Allocation;

/* Submits the draft, and waits for it to start. It prints why if it does not; a dry run leaves the
 * job 0. With no `command` to show, the job is not tied to this process and stays until cancelled.
 */
bool allocation_make(Allocation *allocation, Draft *draft, const char *name, char **command);

/* Call it when link_source() is ready. Returns false once the job has ended. */
bool allocation_is_held(Allocation *allocation);

/* Ends the job as a process with that status of wait() does, and waits until its slots are free. */
void allocation_release(Allocation *allocation, int status);

void allocation_clear(Allocation *allocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Allocation, allocation_clear)

/* Takes the variables out of a run's environment that would change rota-tasks itself, and appends
 * them to `moved` unless that is NULL. */
void launch_shield(Environment *environment, TextList *moved);
