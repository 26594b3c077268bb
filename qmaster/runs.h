/* runs.h - starting, steering and ending the runs of tasks on their hosts. */
#pragma once

#include "qmaster/qmaster.h"

/* Starts a task of the decided job, and takes over the decision. */
void runs_start(Qmaster *qmaster, Decision *decision, int64_t now_ms);

/* Puts a run, new or from the spool, in the job table and on its node. */
void runs_enter(Qmaster *qmaster, Run *run);

/* Charges a run that has no booking. */
void runs_book(Qmaster *qmaster, Run *run);

/* Saves a change of the run's stop order, suspension or run time, and tells its execd. */
void runs_steer(Qmaster *qmaster, Run *run);

/* Records the end, and frees the run. */
void runs_end(Qmaster *qmaster, Run *run, const Outcome *outcome);

Node *runs_node(const Qmaster *qmaster, const Run *run);

/* Brings a node that has just connected and the qmaster's record of it into agreement. */
void runs_reconcile(Qmaster *qmaster, Node *node, const Registration *registration);
