/* receipt.h - what Grid Engine's commands say of a job that the qmaster has taken or checked. */
#pragma once

#include "common/wire.h"

/* "7", or "7.1-9:2" for an array. The caller frees it. */
char *receipt_id(uint32_t job, const JobSpec *spec);

/* Prints "Your job ... has been submitted". */
void receipt_announce(uint32_t job, const JobSpec *spec);

/* Prints the warning and the verifier's remarks on standard error. */
void receipt_warn(const Receipt *receipt);

/* Describes a job as qstat -j would once it is submitted or changed. A new one has the id 0. */
void receipt_preview(uint32_t job, const JobSpec *spec, const Environment *environment);

/* True if a dry run found that the cluster, and not the job's own terms, would keep it waiting. */
bool receipt_finds_no_room(const Receipt *receipt);
