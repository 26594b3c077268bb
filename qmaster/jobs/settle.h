/* settle.h - draws the consequences of a job's changes: for the scheduler, for the jobs that depend
 * on it, for those who wait for it, and for the spool. */
#pragma once

#include "qmaster/qmaster.h"

/* For Qmaster.deferred and Qmaster.expiring. */
GTree *settle_deferred_new(void);
GTree *settle_expiring_new(void);

/* Gives a job its place with the scheduler, or takes it away as before its spec changes. The
 * model is NULL, or an enrolled job that may be like it. */
void settle_enrol(Qmaster *qmaster, Job *job, const Job *model, int64_t now_ms);
void settle_withdraw(Qmaster *qmaster, Job *job);

typedef struct {
    const JobSpec *spec;
    const Submitter *submitter;
    const Payload *payload;
    LinkRecordList *links; /* these two as for links_attach() */
    GHashTable *fates;
} Newcomer;

/* Puts a job that is admitted into the queue, under the next id. */
Job *settle_add_job(Qmaster *qmaster, const Newcomer *newcomer);

/* Settles every job that was touched, and every one whose begin time has come. Returns false if
 * there was none. */
bool settle_jobs(Qmaster *qmaster, int64_t now_ms);

/* The next begin time, and the next time from which a job is too late; or 0. */
int64_t settle_next_begin_ms(const Qmaster *qmaster);
int64_t settle_next_expiry_ms(const Qmaster *qmaster);

/* Puts every job that was touched into the journal's batch. */
void settle_save_jobs(Qmaster *qmaster);

/* Cancels the immediate jobs that have not started, but for those that others are being stopped
 * for. Call it when the scheduler is idle. */
void settle_drop_immediate(Qmaster *qmaster, int64_t now_ms);

typedef struct {
    const Owner *by; /* NULL for Rota itself */
    const char *reason;
    bool too_late;
} Canceller;

/* Cancels those of the wanted tasks that pass the filter, which must pass only waiting ones, and
 * records that in the history. */
void settle_cancel_waiting(Qmaster *qmaster, Job *job, const RangeList *wanted, TaskFilter filter,
                           Canceller canceller, RangeList *cancelled);

/* True, with the answer, if a wait for the job's start or end is over. */
bool settle_job_has_reached(const Job *job, EventKind event, JobEnd *end);
