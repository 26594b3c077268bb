/* links.h - dependencies between jobs. They set TASK_BLOCKED and TASK_NEVER on a job's tasks.
 *
 * `fates` maps the id of a job that has left the queue to a Job with only its tasks, or to NULL if
 * there never was such a job.
 */
#pragma once

#include "qmaster/jobs/job_table.h"

GHashTable *fates_new(void);

/* Reads a job's fate into the table, or else its absence unless it is needed. */
bool fates_load(GHashTable *fates, Spool *spool, uint32_t id, bool needed, GError **error);

/* True if the job must be looked up before another can depend on it. */
bool fates_lack(GHashTable *fates, const JobTable *table, uint32_t job);

typedef struct {
    const JobSpec *spec;
    uid_t owner;
    const Job *job; /* NULL for a new one */
    bool strict;    /* an unknown job is an error, and not a dependency that is met */
} Dependent;

/* Resolves names and aliases to jobs, and refuses a circle. No fate may be missing. */
bool links_resolve(const JobTable *table, const Dependent *dependent, GHashTable *fates,
                   LinkRecordList *records, GError **error);

/* Replaces the links of a job that is in the table. Takes over the records. */
void links_attach(JobTable *table, Job *job, LinkRecordList *records, GHashTable *fates);
void links_detach(JobTable *table, Job *job);

/* Borrowed from the job. */
LinkRecordList links_records(const Job *job);

/* Passes a job's progress on to its successors, and touches those that it changes. A finished job
 * must have left the table. */
void links_notify(JobTable *table, Job *job);

/* Frees a finished job, now or once nothing depends on it. */
void links_let_go(JobTable *table, Job *job);

/* The dependencies that are not met. They borrow from the job; the caller frees the array. */
GArray *links_awaited(const Job *job);

/* Appends the ids of the jobs that wait for this one. */
void links_successors(const Job *job, IdList *ids);
