/* scratch.h - a job's own TMPDIR. */
#pragma once

#include "execd/shepherd/account.h"

/* A path that no other user can guess and take first. The caller frees it. */
char *scratch_choose(const Launch *launch);

bool scratch_make(const char *path, const Account *account, GError **error);

/* What the job left in it is removed with the user's rights. Logs what has to stay. */
void scratch_remove(const char *path, const Account *account);
