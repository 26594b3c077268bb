/* instance.h - queue instances and hosts in Grid Engine's words. */
#pragma once

#include "clients/report/print.h"
#include "common/wire.h"

/* A queue on one host. For a host alone, `queue` and `share` are NULL; for the global host, all. */
typedef struct {
    const HostView *host;
    const QueueView *queue;
    const QueueHostView *share;
} Instance;

typedef struct {
    Instance *val;
    guint len;
} InstanceList;

static inline void instance_list_clear(InstanceList *instances)
{
    g_free(instances->val);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InstanceList, instance_list_clear)

/* The pattern is QUEUE, QUEUE@HOST or QUEUE@@HOSTGROUP. */
bool instance_matches(const Instance *instance, const char *pattern);

/* QUEUE@HOST. The caller frees it. */
char *instance_name(const Instance *instance);

/* A letter for each state. A drained host counts as disabled. */
Brief instance_states(const Instance *instance);

/* B for batch, I for interactive and P for parallel, or N. */
Brief instance_type(const Instance *instance);

/* Reserved, used and all slots, as 0/1/4. */
Brief instance_slots(const Instance *instance);

/* The pattern is HOST or @HOSTGROUP. */
bool host_matches(const HostView *host, const char *pattern);

/* An attribute of the queue, as it holds on the host. Returns NULL if it is not set. */
const char *instance_setting(const Config *config, const Instance *instance, const char *name);

/* The host's `arch` resource, or else a name such as lx-amd64. */
Brief host_arch(const HostView *host);
