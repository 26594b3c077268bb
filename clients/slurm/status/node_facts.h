/* node_facts.h - all that sinfo and scontrol can say about nodes and their partition. */
#pragma once

#include "clients/slurm/status/fields.h"
#include "clients/slurm/status/notation.h"

/* Nodes that are shown together. A fact in which they may differ is that of the first. */
typedef struct {
    const QueueView *queue; /* or NULL */
    GPtrArray *hosts;       /* of HostView; may be empty */
} NodeGroup;

typedef enum {
    PARTITION_NAME = NO_FACT + 1,
    PARTITION_MARKED, /* with a * if it is a default one */
    PARTITION_DEFAULT,
    PARTITION_MAX_TIME,
    PARTITION_DEFAULT_TIME,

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
    NODE_SHAPE,

    /* Of the first node */
    NODE_NAME,
    NODE_STATE_CODE,
    NODE_STATE,
    NODE_STATE_FLAGS,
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
    NODE_BOOT_TIME,
    NODE_USED_CPUS,
    NODE_USED_MEMORY,
    NODE_TRES,
    NODE_USED_TRES,
} NodeFact;

typedef struct {
    Notation notation;
    ClusterView cluster;
} NodeContext;

/* The context is a NodeContext, and the item a NodeGroup. */
FactWriter node_write_fact;

/* Whether a node is in a state that `sinfo --states` names. Fails if there is no such state. */
bool node_is_in_state(const HostView *host, const char *state, bool *answer, GError **error);
