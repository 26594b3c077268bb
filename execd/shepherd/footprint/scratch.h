/* scratch.h - a job's own TMPDIR, and the folders that it sees in place of /tmp and the like. */
#pragma once

#include "execd/shepherd/job.h"

/* A path that no other user can guess and take first. The caller frees it. */
char *scratch_choose(const Launch *launch);

/* For each folder that the site makes private, the path in it that takes its place. */
TextList scratch_choose_private(const Launch *launch, const char *scratch);

/* The folders that the record names. A step that shares its script's has none. With a
 * `spare`, TMPDIR is taken from there and put back if it can be. */
bool scratch_make_all(const RunRecord *record, const Account *account, SpareScratch *spare,
                      GError **error);

/* What the job left in them is removed with the user's rights, and what is mounted there is only
 * detached. Logs what has to stay. */
void scratch_remove_all(const RunRecord *record, const Account *account, SpareScratch *spare);

/* Gives this process a mount namespace in which each of the job's private folders hides the one
 * that it lies in. What Rota itself needs there stays in sight. */
bool scratch_enter_private(const Job *job, GError **error);
