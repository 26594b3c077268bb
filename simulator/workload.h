/* workload.h - the jobs that a simulation replays. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

/* A job, or one task of an array. Its strings and lists are the workload's. */
typedef struct {
    int64_t submit_ms;
    int64_t length_ms; /* how long it takes, which the scheduler learns only when it ends */
    const Needs *needs;
    const char *user;
    const TextList *groups;
    const char *project;
    const char
        *account; /* for the report; it is the project if the configuration has one so named */
    int32_t priority;
    bool reruns;
    const char *line; /* of a trace */
} Work;

typedef struct {
    LIST_OF(Work) jobs;
    GString *header; /* a trace's comments */
    int64_t cores;   /* as those give them, or 0 */
    guint unusable;  /* records that lack a run time or a size */
    GStringChunk *strings;
    GHashTable *needs;  /* encoded -> Needs */
    GHashTable *groups; /* names between spaces -> TextList */
} Workload;

Workload *workload_new(void);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* Each gives a copy that equal values share. */
const char *workload_string(Workload *workload, const char *text);
const Needs *workload_needs(Workload *workload, const Needs *needs);
const TextList *workload_groups(Workload *workload, const char *names);

/* Puts the jobs in the order of their submission. */
void workload_sort(Workload *workload);
