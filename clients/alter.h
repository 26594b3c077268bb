/* alter.h - changing jobs that have been submitted. */
#pragma once

#include "common/rpc/client.h"

/* Edits change->spec, a copy of the job's, and may set the other fields. `view` is the job's first
 * row: a run, if it has one. */
typedef bool JobEditor(Alteration *change, const JobView *view, void *data, GError **error);

/* Lists the job, has it edited and sends the result. If another change came in between, it starts
 * over, so `edit` may be called again. Fails with ROTA_ERROR_NO_JOB if the job is not in the queue.
 * `receipt` must hold nothing. */
bool job_alter(Client *client, uint32_t job, JobEditor *edit, void *data, Receipt *receipt,
               GError **error);

/* PROC_CONTROL for any number of targets, none too. Each effect's target is a valid index. */
bool jobs_control(Client *client, const Control *control, EffectList *effects, GError **error);
