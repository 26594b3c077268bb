/* run_folder.h - the folder that a run has in its host's spool.
 *
 * Two things in it say how the run stands, whichever process was killed and when:
 *
 *     control has a reader   a shepherd is at work. It is handed that end, so there is no gap.
 *     record is missing      with no shepherd: the job never started
 *     record has no outcome  with no shepherd: the shepherd was killed, and the job may live on
 *
 * Only the daemons' user can change the folder. Nothing is flushed to disk, because a crash of the
 * host changes its incarnation.
 */
#pragma once

#include "common/error.h"
#include "common/wire.h"
#include "execd/run.h"

#define RUN_FILE_CONTROL "control"
#define RUN_FILE_RECORD "record"
#define RUN_FILE_SCRIPT "script"
#define RUN_FILE_ENVIRONMENT "environment"
#define RUN_FILE_HOSTS "pe_hostfile"
#define RUN_FILE_CORES "cores"
#define RUN_FILE_GPUS "gpus"

#define JOB_DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* The exit statuses with which a job or a hook steers the job. */
enum { STATUS_RUN_AGAIN = 99, STATUS_INTO_ERROR = 100 };

/* Where a shepherd finds its end of the control FIFO. */
enum { RUN_CONTROL_FD = 3 };

/* The descriptors that the execd sends with a run. Only a new shepherd that may stay gets a line,
 * on which its further runs come. */
enum { RUN_FD_ASSIGNMENT, RUN_FD_CONTROL, RUN_FD_LINE, RUN_FD_COUNT };

WIRE_DEFINE_AUTO(Assignment)
WIRE_DEFINE_AUTO(CoreHold)
WIRE_DEFINE_AUTO(CoreList)
WIRE_DEFINE_AUTO(RunRecord)

/* A batch job's script around which no program of the site's runs, as that might leave anything
 * behind. Only such runs follow each other in one shepherd and folder. */
bool run_is_plain(const Launch *launch);

/* What the run's job has on this host, and of that the run itself. The launch must have a share. */
const Share *run_share(const Launch *launch, const char *host);
const Share *run_own_share(const Launch *launch, const char *host);

/* What the share has of a GPU, or NULL. */
const GpuGrant *run_gpu_grant(const Share *share, const Gpu *gpu);

/* "JOB.TASK.ATTEMPT", which the caller frees, and the way back. */
char *run_folder_name(const RunId *run);
bool run_folder_parse_name(const char *name, RunId *run);

/* Opens a file of the folder with O_CLOEXEC. Returns -1, and keeps errno, on failure. */
int run_folder_open(const char *folder, const char *name, int flags, mode_t mode, GError **error);

typedef enum { RECORD_MISSING, RECORD_DAMAGED, RECORD_READ } RecordState;

/* `record` must hold nothing. */
RecordState run_folder_read_record(const char *folder, RunRecord *record);
bool run_folder_write_record(const char *folder, const RunRecord *record, GError **error);

/* A value that the run could do without. A reader finds all of the old one or of the new. */
void run_folder_save(const char *folder, const char *name, WireType type, const void *value);
bool run_folder_load(const char *folder, const char *name, WireType type, void *value);

/* Makes it the folder of a run that has not started. The shepherd writes over the job's files. */
bool run_folder_wipe(const char *folder);

/* Writes all of the data to a file. */
bool run_file_write(int fd, const void *data, size_t size);

/* The same for a file that was just opened, and may be longer. */
bool run_file_fill(int fd, const void *data, size_t size);
