/* consumption.h - what running jobs and the tasks of their PEs have used so far. */
#pragma once

#include "clients/gridengine/status/job_words.h"
#include "common/usage.h"

typedef struct {
    const char *host;
    uint32_t step;    /* 0 for the script */
    bool is_measured; /* only for the owner and the managers, and while the host is up */
    Usage usage;
} Consumer;

/* The script, and then the tasks. */
typedef LIST_OF(Consumer) ConsumerList;

/* Starts zeroed. */
typedef struct {
    Listing runs;
    GHashTable *by_run;
} Consumption;

/* Measures the running ones of `jobs`; with `only_parallel`, just those that have tasks. */
bool consumption_fetch(Consumption *consumption, Client *client, const Listing *jobs,
                       bool only_parallel, GError **error);
void consumption_clear(Consumption *consumption);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Consumption, consumption_clear)

/* Empty for a row that was not measured, and if `consumption` is NULL. */
ConsumerList consumption_of(const Consumption *consumption, const JobView *view);

/* Of the script and its running tasks together. Returns false if nothing is measured. */
bool consumption_sum(const Consumption *consumption, const JobView *view, Usage *sum);

double usage_cpu_s(const Usage *usage);

/* [DAYS:]HH:MM:SS */
Brief usage_cpu_in_words(const Usage *usage);
