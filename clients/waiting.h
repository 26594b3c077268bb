/* waiting.h - the second half of a blocking submit. */
#pragma once

#include "clients/listing.h"

/* Waits for the job to leave the queue, and lists each task's last word in a zeroed listing.
 * Fails with ROTA_ERROR_WRONG_STATE and the reason if the job is stuck in the error state. */
bool job_await(Client *client, uint32_t job, Listing *ends, GError **error);

/* The script's exit status, or 1 if it did not exit by itself. */
int job_exit_status(const Outcome *outcome);
