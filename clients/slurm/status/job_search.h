/* job_search.h - finding the jobs that squeue, sacct and scontrol are asked about. */
#pragma once

#include "clients/report/command.h"
#include "clients/slurm/status/job_facts.h"

/* Facts by which a search can choose. */
typedef enum {
    BY_ACCOUNT,
    BY_FEATURE,
    BY_GROUP,
    BY_LICENSE,
    BY_NAME,
    BY_PARTITION,
    BY_QOS,
    BY_REASON,
    BY_RESERVATION,
    BY_STATE,
    BY_COUNT
} Criterion;

/* Starts zeroed. An empty list chooses all. */
typedef struct {
    struct {
        Target *val;
        guint len;
    } jobs;
    TextList users;
    TextList hosts;
    TextList wanted[BY_COUNT];
    bool ended;       /* also look in the history, */
    int64_t since_ms; /* this far back, */
    bool superseded;  /* and keep the runs after which a task ran again */
    bool forecast;    /* ask when waiting jobs could start */
    bool ranking;     /* ask for the parts of their scores */
    bool steps;       /* fill context.steps */

    JobContext context;
    Listing rows; /* the result: what is unfinished, then the history */
    bool known;   /* some job was found, before the choice by tasks and facts */
} JobSearch;

void job_search_clear(JobSearch *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobSearch, job_search_clear)

SwitchTake take_jobs;   /* JobSearch: 12, 12_3, 12_[4-9], 12.0 or 12.batch, with commas between */
SwitchTake take_users;  /* TextList, from names or uids */
SwitchTake take_groups; /* TextList, from names or gids */
SwitchTake take_hosts;  /* TextList, from a host list */
SwitchTake take_states; /* JobSearch: names or codes, or "all" */

/* int64_t: a moment. A bare time of day is today's, even if it has passed. */
SwitchTake take_past_moment;

/* As take_jobs(), for each word. */
bool job_search_take_operands(JobSearch *search, const TextList *operands, GError **error);

/* 12.0 or 12.batch, for a target with a step. */
Brief target_name(const Target *target);

/* Replaces the result. A row keeps only the tasks that were asked for. */
bool job_search_run(JobSearch *search, Client *client, GError **error);

/* Visits the rows of that result a page at a time, and keeps none. It fills only the context. Not
 * for a search that names jobs or has `steps`. */
bool job_search_walk(JobSearch *search, Client *client, PageVisitor *visit, void *data,
                     GError **error);

/* Whether a row is one of those asked for, but for its user. It cuts the row's tasks to those. */
bool job_search_wants(const JobSearch *search, const JobRow *row);

/* Appends the rows of a found job's steps: all, or those that were named. Returns false if only
 * steps were named, and not the job itself. */
bool job_search_add_steps(const JobSearch *search, const JobRow *job, Listing *steps);

/* Accepts only this cluster's name, or "all". */
SwitchTake take_cluster;
