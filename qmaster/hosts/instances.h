/* instances.h - the state of each queue on each host, and the runs that it suspends. */
#pragma once

#include "qmaster/qmaster.h"

/* Works out anew which queues are closed on the node, and which of its runs are suspended. */
void instances_refresh(Qmaster *qmaster, Node *node);

/* The same for every host. It also sets Qmaster.calendars_due_ms. */
void instances_refresh_all(Qmaster *qmaster);

/* Sets or clears a state that is kept in the spool. Returns false if that changes nothing. */
bool instances_set(Qmaster *qmaster, Node *node, const char *queue, QueueState state, bool set,
                   const char *reason);

/* Gives each queue on the node its initial-state, as when its host has restarted. */
void instances_restart(Qmaster *qmaster, Node *node);

/* Returns NULL if nothing is kept for it. */
const InstanceRecord *instances_find(const Node *node, const char *queue);
