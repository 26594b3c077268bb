/* job_table.h - finds jobs by id, alias, user and name, and remembers which have changed. */
#pragma once

#include "qmaster/jobs/id_map.h"
#include "qmaster/jobs/job.h"

typedef struct {
    IdMap *by_id;         /* the unfinished jobs */
    GHashTable *departed; /* id -> a finished Job that others depend on */
    GHashTable *by_alias; /* -> Run */
    GHashTable *by_run;   /* RunId -> Run */
    GHashTable *by_owner; /* uid -> name -> a GQueue of Jobs by id */
    GHashTable *by_user;  /* a user's name -> a GQueue of Jobs by id */
    GQueue unsettled;     /* ids */
    GQueue unsaved;
} JobTable;

JobTable *job_table_new(void);

/* Frees the jobs too. */
void job_table_free(JobTable *table);

/* Its id is above those of all the others. */
void job_table_add(JobTable *table, Job *job);
void job_table_remove(JobTable *table, Job *job);
Job *job_table_find(const JobTable *table, uint32_t id);

guint job_table_count(const JobTable *table, const char *user);

/* The job with the lowest id that is at least `id`. */
Job *job_table_next(const JobTable *table, uint32_t id);

/* Declares `job`, each unfinished job in turn. The body may not free it. */
#define EACH_JOB(job, table)                                                                       \
    for (Job *job = job_table_next(table, 0); (job); (job) = job_table_next(table, job_id(job) + 1))

/* Gives every job, one user's after another's, and those by id. Their specs and lanes then stay in
 * the processor's cache. */
GPtrArray *job_table_by_user(const JobTable *table);

/* Goes by id through the jobs that may be of some users, which are patterns or with none all. Of
 * one plain name it gives that user's only. */
Job *job_table_first_of(const JobTable *table, const TextList *users, uint32_t from_id);
Job *job_table_next_of(const JobTable *table, const TextList *users, const Job *job);

/* The index of names goes by the spec, so a spec changes only through here. Returns the old one. */
Part *job_table_swap_spec(JobTable *table, Job *job, Part *spec);

/* Appends the owner's jobs whose name matches a pattern. */
void job_table_match_name(const JobTable *table, uid_t owner, const char *pattern, GPtrArray *jobs);

/* The owner's unfinished job of the same name that came last before this one. */
Job *job_earlier_namesake(const Job *job);

void job_table_add_run(JobTable *table, Run *run);
void job_table_remove_run(JobTable *table, Run *run);
Run *job_table_find_run(const JobTable *table, RunId id);
Run *job_table_find_alias(const JobTable *table, uint32_t alias);

/* Notes that the job must be settled (settle.h) and saved. */
void job_table_touch(JobTable *table, Job *job);

/* Each takes the next job so noted, or returns NULL. */
Job *job_table_take_unsettled(JobTable *table);
Job *job_table_take_unsaved(JobTable *table);
