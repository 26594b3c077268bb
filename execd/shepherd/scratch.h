/* scratch.h - a job's own TMPDIR, and the folders that it sees in place of /tmp and the like. */
#pragma once

#include "execd/run.h"
#include "execd/shepherd/account.h"

/* A path that no other user can guess and take first. The caller frees it. */
char *scratch_choose(const Launch *launch);

/* For each folder that the site makes private, the path in it that takes its place. */
TextList scratch_choose_private(const Launch *launch, const char *scratch);

/* The folders that the record names. A step that shares its script's has none. */
bool scratch_make_all(const RunRecord *record, const Account *account, GError **error);

/* What the job left in them is removed with the user's rights, and what is mounted there is only
 * detached. Logs what has to stay. */
void scratch_remove_all(const RunRecord *record, const Account *account);

/* Gives this process a mount namespace in which each of the private paths hides the folder that it
 * lies in. The folders of `kept`, which may be hidden by that, stay where they are. */
bool scratch_enter_private(const TextList *paths, const TextList *kept, const Account *account,
                           GError **error);
