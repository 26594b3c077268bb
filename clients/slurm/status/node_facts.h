/* node_facts.h - all that sinfo and scontrol can say about nodes and their partition. */
#pragma once

#include "clients/slurm/status/fields.h"
#include "clients/slurm/status/node_state.h"

/* Nodes that are shown together. A fact in which they may differ is that of the first. */
typedef struct {
    const QueueView *queue; /* or NULL */
    GPtrArray *hosts;       /* of HostView; may be empty */
} NodeGroup;

typedef enum {
    PARTITION_NAME = NO_FACT + 1,
    PARTITION_MARKED, /* with a * if it is a default one */
    PARTITION_DEFAULT,
    PARTITION_AVAILABLE,
    PARTITION_STATE, /* the same in capitals */
    PARTITION_MAX_TIME,
    PARTITION_DEFAULT_TIME,
    PARTITION_PRIORITY, /* these five need NodeContext.config */
    PARTITION_PREEMPTION,
    PARTITION_GROUPS,
    PARTITION_ACCOUNTS,
    PARTITION_DENIED_ACCOUNTS,

    /* Of the whole group */
    NODE_LIST,
    NODE_COUNT,
    NODE_COUNTS_AI, /* allocated, idle, other and total */
    NODE_COUNTS_AIOT,
    NODE_CPUS_AIOT,
    NODE_TOTAL_CPUS,
    NODE_TOTAL_TRES,

    /* The least of the group, marked if some have more */
    NODE_CPUS,
    NODE_MEMORY,
    NODE_SOCKETS,
    NODE_CORES,
    NODE_THREADS,
    NODE_FREE_MEMORY,
    NODE_LOAD,
    NODE_TMP_DISK,
    NODE_SHAPE,

    /* Of the first node */
    NODE_NAME,
    NODE_STATE_CODE, /* these six in the order of StateForm */
    NODE_STATE,
    NODE_STATE_FLAGS,
    NODE_STATE_COMPLETE,
    NODE_BASE_STATE,
    NODE_MARKS,
    NODE_REASON,
    NODE_REASON_USER,
    NODE_REASON_USER_ID,
    NODE_REASON_TIME,
    NODE_REASON_SIGNED,
    NODE_FEATURES,
    NODE_GRES,
    NODE_GRES_USED,
    NODE_PARTITIONS,
    NODE_ARCH,
    NODE_SYSTEM,
    NODE_CONTAINMENT,
    NODE_BOOT_TIME,
    NODE_USED_CPUS,
    NODE_IDLE_CPUS,
    NODE_USED_MEMORY,
    NODE_TRES,
    NODE_USED_TRES,
} NodeFact;

/* Whether some class preempts another. */
bool config_has_preemption(const Config *config);

/* The context is a NodeContext, and the item a NodeGroup. */
FactWriter node_write_fact;
