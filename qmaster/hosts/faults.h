/* faults.h - keeping jobs off a host that has shown itself broken, and letting them back. */
#pragma once

#include "qmaster/qmaster.h"

/* Drains the host, or puts queues there into their error state, if the run's end calls for it. */
void faults_note_end(Qmaster *qmaster, Node *node, const RunRecord *run, const Outcome *outcome);

/* Follows the health check of the host's latest load report, and resumes a host that has rested
 * after a failed start. An admin's drain stays as it is. */
void faults_note_health(Qmaster *qmaster, Node *node);

/* An admin has resumed the host: clears its queues' errors, and has its health checked anew. */
void faults_forgive(Qmaster *qmaster, Node *node);
