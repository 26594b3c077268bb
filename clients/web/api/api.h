/* api.h - the routes under /api/v1. */
#pragma once

#include "clients/web/exchange.h"

enum { USUAL_PAGE = 100, MAX_PAGE = 10000 };

Responder get_jobs, get_job, get_why, cancel_job, hold_job, release_job, requeue_job;
Responder post_job, patch_job;
Responder get_history, get_events;
Responder get_me, get_cluster, get_queues, get_accounts, get_usage, clear_host_group;
Responder get_hosts, get_host, drain_host, resume_host, get_owners;

/* Reads the route's {id}. */
bool api_job_id(Exchange *exchange, uint32_t *job, GError **error);

/* Appends the ids of the argument `job`. */
bool api_job_ids(const Exchange *exchange, IdList *jobs, GError **error);
