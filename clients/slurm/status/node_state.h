/* node_state.h - Slurm's states of nodes and partitions. */
#pragma once

#include "clients/slurm/status/notation.h"
#include "common/rpc/client.h"

/* Starts zeroed, but for the notation and `with_config`. */
typedef struct {
    Notation notation;
    int64_t now_ms;
    ClusterView cluster;
    bool with_config;
    Config config;
    ReservationList reservations;
    unsigned *states; /* for each host */
} NodeContext;

/* Replaces what the context holds. Only what jobs use counts as used, and a host whose queues take
 * no jobs is given a Drain that says so. */
bool node_context_fetch(NodeContext *context, Client *client, GError **error);
void node_context_clear(NodeContext *context);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NodeContext, node_context_clear)

typedef enum {
    STATE_AS_CODE,     /* drng* */
    STATE_AS_WORD,     /* draining* */
    STATE_AS_FLAGS,    /* MIXED+DRAIN+NOT_RESPONDING */
    STATE_AS_COMPLETE, /* the same in lower case */
    STATE_AS_BASE,     /* mixed */
    STATE_AS_MARKS,    /* DRAIN,NOT_RESPONDING */
} StateForm;

int64_t write_node_state(GString *text, const NodeContext *context, const HostView *host,
                         StateForm form);

/* Whether a node is in a state that `sinfo --states` names. Fails if there is no such state; to
 * check only that, give no context. */
bool node_is_in_state(const NodeContext *context, const HostView *host, const char *state,
                      bool *answer, GError **error);
