/* refusal.h - sending a job as Slurm's commands do, and Slurm's words for why it is refused. */
#pragma once

#include "common/rpc/client.h"

/* True if the error only says that no class is called "normal". To Slurm's users that QOS is the
 * absence of one, so the job should be sent again with none. */
bool slurm_lacks_usual_qos(const GError *error);

/* PROC_SUBMIT, twice if slurm_lacks_usual_qos() says so. */
bool slurm_submit(Client *client, Submission *submission, Receipt *receipt, GError **error);

/* What Slurm says of such a refusal, or NULL if it has no words for it. `spec` may be NULL. */
const char *slurm_refusal(const GError *error, const JobSpec *spec);

/* Prints Rota's own cause after "COMMAND: error: ", and then `failure` with Slurm's words. */
void slurm_report_refusal(const char *command, const char *failure, const GError *error,
                          const JobSpec *spec);

/* Prints when and where the job of a dry run would start. */
void slurm_report_forecast(const char *command, const Receipt *receipt);
