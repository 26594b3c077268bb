/* nodes.h - what the qmaster knows of each host beyond its configuration: its execd and its runs.
 */
#pragma once

#include "qmaster/journal.h"
#include "qmaster/sched/ledger.h"

typedef enum { PROGRAM_DONE, PROGRAM_OWED, PROGRAM_RUNS, PROGRAM_FAILED } ProgramState;

typedef struct {
    HostRecord record;
    Connection *connection; /* NULL while it is down */
    Load load;
    HostSettings settings;    /* as its execd has them */
    int64_t load_suspended_s; /* when its load last suspended or resumed a run */
    int64_t heard_ms;
    int64_t heard_monotonic_us; /* or when this qmaster learnt of it */
    uint32_t shortest_lease_s;  /* of its runs, or of some that have ended; 0 if none has one */
    int64_t rest_s; /* after the last start that it failed, if no run has ended well since */
    int64_t rested_monotonic_us;
    ProgramState program; /* that starts or stops it, if it is dynamic */
    int64_t
        switched_monotonic_us;   /* when its power last changed, or that program began or failed */
    int64_t needed_monotonic_us; /* when it last had a job, or one waited for it */
    GQueue runs;                 /* those whose script runs here */
    GHashTable *guests;          /* Run -> its Share, for the others that have slots here */
} Node;

/* Maps a name to its Node. */
typedef GHashTable Nodes;

Nodes *nodes_new(void);

/* A name may be in any letter case. */
Node *nodes_find(Nodes *nodes, const char *name);

/* Finds a node, or makes one that is not saved yet. */
Node *nodes_get(Nodes *nodes, const char *name);

/* Takes over a stored record. */
void nodes_restore(Nodes *nodes, HostRecord *record);

/* A HardwareFunc. */
const Hardware *nodes_hardware(const char *host, void *nodes);

/* Forgets those that are down and that the ledger's cluster lacks, and tells it of the others. */
void nodes_adopt_cluster(Nodes *nodes, Journal *journal, Ledger *ledger);

/* Closes the connection of each that has been silent for too long. */
void nodes_check_silence(Nodes *nodes, Ledger *ledger);

void node_save(Node *node, Journal *journal);
void node_hear(Node *node);

/* Connected, with no health check still to come. */
bool node_is_ready(const Node *node);

/* Call it after the node's connection, power or drain has changed. */
void node_update_ledger(const Node *node, Ledger *ledger);

/* Closes its connection, if it has one. It gets no job from now on. */
void node_hang_up(Node *node, Ledger *ledger);

/* With no reason, the node takes jobs again. */
void node_drain(Node *node, Journal *journal, Ledger *ledger, const char *reason, const char *user);
