/* rest.h - the routes of slurmrestd, in one version of its API. */
#pragma once

#include "clients/web/exchange.h"

#define SLURM_API_VERSION "v0.0.44"
#define SLURM_API "/slurm/" SLURM_API_VERSION

Responder slurm_ping, slurm_get_jobs, slurm_get_job, slurm_cancel_job;
Responder slurm_get_nodes, slurm_update_node, slurm_get_partitions;
Responder slurm_post_job, slurm_update_job;

json_t *slurm_describe_error(const Exchange *exchange, const GError *error);

/* Takes over an object, and replies with it and what every reply has. `warnings` may be NULL. */
bool slurm_reply(Exchange *exchange, json_t *reply, const TextList *warnings);

/* Reads the route's {job_id}: 12, 12_3 or 12_[4-9]. */
bool slurm_target(Exchange *exchange, Target *target, GError **error);

/* Takes out of a request what asks for nothing, and unwraps the optional numbers. Generated clients
 * send every field that they know. */
void slurm_simplify(json_t *object);

json_t *slurm_json_of_job(const JobContext *context, const JobRow *row);
json_t *slurm_json_of_node(const NodeContext *context, const NodeGroup *node);
json_t *slurm_json_of_partition(const NodeContext *context, const NodeGroup *partition);
