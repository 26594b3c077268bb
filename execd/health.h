/* health.h - the site's health check: a program that is run now and then, and exits with 0 if the
 * host is fit for jobs. Nothing here waits for it. The process must ignore SIGPIPE and SIGCHLD. */
#pragma once

#include "execd/run_folder.h"

#include <uv.h>

typedef struct HealthCheck HealthCheck;

/* What it points to must outlast the check. */
typedef struct {
    const TextList *variables;
    void (*done)(void *data); /* a check has ended, or is no longer wanted */
    void *data;
} HealthSettings;

HealthCheck *health_new(uv_loop_t *loop, HealthSettings settings);

/* The loop must run once more. */
void health_free(HealthCheck *health);

/* Forgets the last result, and checks at once. */
void health_configure(HealthCheck *health, const HostSettings *settings);

/* Starts a check unless one is under way. Returns false if the site has none. */
bool health_check_now(HealthCheck *health);

/* Why the last check failed, or NULL. */
const char *health_ailment(const HealthCheck *health);

void health_read(const HealthCheck *health, Load *load);

/* Has the run, which has an outcome, failed as it might on a broken host? */
bool health_may_be_to_blame(const RunRecord *record);

/* Makes such a failure the host's, so that the job runs elsewhere if it may. */
void health_blame(Outcome *outcome, const char *host, const char *ailment);
