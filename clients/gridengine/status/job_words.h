/* job_words.h - a job in Grid Engine's words. */
#pragma once

#include "clients/report/job_row.h"
#include "clients/report/print.h"

/* r, hqw, Eqw and so on. */
Brief job_state_letters(const JobView *view);

/* True if a hold or a dependency keeps the job back. */
bool job_is_held(const JobView *view);

/* False for a job that is held or has ended, whose priority and its parts are shown as 0. */
bool job_is_ranked(const JobView *view);

double job_priority(const JobRow *row);

/* How often it has been altered. */
static inline uint32_t job_version(const JobView *view)
{
    return MAX(view->revision, 1) - 1;
}

/* "1-9:2" or "3,4". A step of 1 is written only for tasks. The caller frees the result. */
char *job_ranges(const RangeList *ranges, bool are_tasks);

/* The slot counts that a parallel job accepts. The caller frees the result. */
char *job_slot_ranges(const JobSpec *spec);

/* Appends the hard or the soft requests as NAME=VALUE, with those that Slurm's options made. */
void job_requests(const JobSpec *spec, bool soft, TextList *requests);

void job_soft_queues(const JobSpec *spec, TextList *queues);

typedef struct {
    TextList asked;   /* ids and names, as they were written */
    TextList awaited; /* ids */
} Predecessors;

void predecessors_clear(Predecessors *predecessors);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Predecessors, predecessors_clear)

/* True for -hold_jid_ad. */
bool dependency_is_by_task(DependencyKind kind);

/* Appends those of -hold_jid_ad, or those of -hold_jid. */
void job_predecessors(const JobRow *row, bool by_task, Predecessors *found);

/* "set linear:2" or "NONE". The caller frees the result. */
char *job_binding(const Binding *binding);

/* "23.5G". Below 1024 there is no letter. */
Brief memory_in_words(int64_t bytes, int decimals);

/* Splits NAME=VALUE at its =, which it overwrites, and returns the value. */
const char *cut_assignment(char *assignment);

/* Why a job waits, in the words that tools look for where Grid Engine has some. */
const char *job_wait_reason(const Waiting *waiting);

/* The same, as it stands over a list of jobs. */
const char *job_wait_heading(const Waiting *waiting);

/* Appends the path for each host that has its own, and then that for all others under "". */
void job_paths(const char *template, const AttributeList *by_host, bool are_templates,
               AttributeList *paths);

/* Appends who gets mail, each as a user with a host or "". */
void job_recipients(const JobRow *row, AttributeList *recipients);
