/* upkeep.h - the care of Berkeley DB's log, on threads that no commit waits for.
 *
 * Checkpoints keep recovery short, and let old log files go. The next log file is filled with zeros
 * in advance, so that a flush writes no metadata. Errors are Berkeley DB's, which include errno's.
 */
#pragma once

#include <db.h>
#include <stdint.h>

enum { LOG_FILE_BYTES = 8 << 20 };

typedef struct Upkeep Upkeep;

/* Recovery takes damage in the log for its end. So this file says how far it has been flushed. */
#define LOG_END_FILE "log-end"

/* Fails with DB_NOTFOUND if the log ends before that. It must come before recovery. */
int upkeep_check_log(const char *path, int folder);

/* Both the environment and the folder's descriptor must outlast it. NULL sets errno. */
Upkeep *upkeep_new(DB_ENV *environment, int folder);
void upkeep_free(Upkeep *upkeep);

/* Makes a log file that holds nothing yet, unless there is one of that number. */
int upkeep_prepare_log(int folder, uint32_t number);

/* Makes sure that the log's files outlast a crash, and starts what is due. It fails if that does,
 * or something that it started earlier. */
int upkeep_after_commit(Upkeep *upkeep);
