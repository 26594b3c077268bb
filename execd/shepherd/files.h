/* files.h - the files that a job is given, and the user's own that it works in. */
#pragma once

#include "execd/shepherd/job.h"

/* Writes the script and the host file. If the job is to have an `environment` file, that is left
 * open, for run_file_fill(). */
bool files_write(const Job *job, int *environment_fd, GError **error);

/* The rest is for a child that has only the owner's rights, and frees nothing. */

/* Sets the scene's workdir. If /tmp has to do instead, `trouble` says why. */
bool files_enter_workdir(const Job *job, Scene *scene, GError **trouble, GError **error);

/* Sets the scene's three streams, from its workdir. A PE's hooks have default names of their own.
 */
void files_find_streams(const Job *job, Scene *scene, bool for_pe);

/* With O_NONBLOCK only the opening does not block. */
bool files_redirect(int target, const char *path, int flags, GError **error);
bool files_open_outputs(const Scene *scene, int flags, GError **error);
