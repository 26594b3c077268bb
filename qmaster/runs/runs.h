/* runs.h - starting, steering and ending the runs of tasks, and their steps, on their hosts. */
#pragma once

#include "qmaster/qmaster.h"

/* Starts a task of the decided job, and takes over the decision. */
void runs_start(Qmaster *qmaster, Decision *decision, int64_t now_ms);

/* Starts a step's runs, and completes the receipt. Its parts name hosts with the run's own strings
 * and in its order, and their nodes must be connected. `gpus` has a list for each part, or is NULL
 * if they get all of the run's. */
void runs_start_step(Qmaster *qmaster, Run *parent, StepRequest *request, StepReceipt *receipt,
                     const GpuGrantList *gpus);

/* What a step waits for when its run has no room for it. */
static inline Event runs_room_event(const Run *run)
{
    return (Event){EVENT_STEP_ROOM, run->record.id.job, run->record.id.attempt};
}

/* Puts a run, new or from the spool, in the job table and on its node. */
void runs_enter(Qmaster *qmaster, Run *run);

/* Charges a task's run that has no booking. */
void runs_book(Qmaster *qmaster, Run *run, int64_t now_ms);

/* Tells the scheduler that a run's limit has changed. */
void runs_retime(Qmaster *qmaster, Run *run);

/* Saves a change of the run's stop order, suspension or run time, and tells its execd. Its steps
 * follow. */
void runs_steer(Qmaster *qmaster, Run *run);

/* Returns false if that changes nothing. */
bool runs_suspend(Qmaster *qmaster, Run *run, Suspender by, bool suspend);
void runs_stop(Qmaster *qmaster, Run *run, StopOrder order, const Owner *by);

/* Takes the host's word that a run has ended. Once its steps have too, it is recorded and freed. */
void runs_end(Qmaster *qmaster, Run *run, const Outcome *outcome);

/* Ends a run and its steps without their hosts' word. */
void runs_give_up(Qmaster *qmaster, Run *run);

/* Ends the runs of a host that is known to be gone, and stops those that had slots there. */
void runs_lose_host(Qmaster *qmaster, Node *node, const char *how);

Node *runs_node(const Qmaster *qmaster, const Run *run);

/* Brings a node that has just connected and the qmaster's record of it into agreement. */
void runs_reconcile(Qmaster *qmaster, Node *node, const Registration *registration);
