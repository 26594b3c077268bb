#include "spool/upkeep.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CHECKPOINT_BYTES = 16 << 20, /* of log; recovery reads about twice as much at most */
    ZEROS_BYTES = 256 << 10,
};

#define SPARE_LOG "spare-log"

typedef struct Chore Chore;

struct Chore {
    int (*run)(const Chore *chore);
    const Upkeep *upkeep;
    uint64_t position; /* of the log's end, when it last began */
    GThread *thread;
    int is_done;
};

struct Upkeep {
    DB_ENV *environment;
    int folder;
    int log_end;
    uint32_t log_file;
    Chore checkpoint;
    Chore next_log;
};

/* Piece by piece, so that a commit's flush never queues behind all of it. */
static int write_zeros(int fd)
{
    g_autofree void *zeros = g_malloc0(ZEROS_BYTES);
    for (off_t done = 0; done < LOG_FILE_BYTES;) {
        ssize_t count = write(fd, zeros, MIN(ZEROS_BYTES, LOG_FILE_BYTES - done));
        if (count < 0 || sync_file_range(fd, done, count,
                                         SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER) != 0) {
            return errno;
        }
        done += count;
    }
    return fdatasync(fd) == 0 ? 0 : errno;
}

/* Recovery passes over a log file of zeros, as Berkeley DB's own DB_LOG_ZERO can leave one. */
int upkeep_prepare_log(int folder, uint32_t number)
{
    g_autofree char *name = g_strdup_printf("log.%010u", number);
    if (faccessat(folder, name, F_OK, 0) == 0) {
        return 0;
    }
    /* One that a crash left may be a second name of a log in use. */
    unlinkat(folder, SPARE_LOG, 0);
    int fd = openat(folder, SPARE_LOG, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        return errno;
    }
    int status = write_zeros(fd);
    close(fd);
    if (status == 0 && linkat(folder, SPARE_LOG, folder, name, 0) != 0 && errno != EEXIST) {
        status = errno;
    }
    unlinkat(folder, SPARE_LOG, 0);
    return status != 0 || fsync(folder) == 0 ? status : errno;
}

/* Without it Berkeley DB makes the file itself, and flushes take longer. */
static int prepare_next_log(const Chore *chore)
{
    int status = upkeep_prepare_log(chore->upkeep->folder, chore->position / LOG_FILE_BYTES + 1);
    if (status != 0) {
        g_warning("can't prepare the spool's next log file: %s", g_strerror(status));
    }
    return 0;
}

static int take_checkpoint(const Chore *chore)
{
    DB_ENV *environment = chore->upkeep->environment;
    int status = environment->txn_checkpoint(environment, 0, 0, 0);
    return status != 0 ? status : environment->log_archive(environment, NULL, DB_ARCH_REMOVE);
}

static void *chore_run(void *data)
{
    Chore *chore = data;
    int status = chore->run(chore);
    g_atomic_int_set(&chore->is_done, true);
    return GINT_TO_POINTER(status);
}

static int chore_join(Chore *chore)
{
    return chore->thread ? GPOINTER_TO_INT(g_thread_join(g_steal_pointer(&chore->thread))) : 0;
}

/* One that is still under way is not begun again. */
static int chore_tend(Chore *chore, bool is_due, uint64_t position)
{
    int status = g_atomic_int_get(&chore->is_done) ? chore_join(chore) : 0;
    if (status == 0 && is_due && !chore->thread) {
        chore->position = position;
        chore->is_done = false;
        chore->thread = g_thread_new("upkeep", chore_run, chore);
    }
    return status;
}

static uint64_t log_place(uint32_t file, uint32_t offset)
{
    return (uint64_t)file << 32 | offset;
}

int upkeep_check_log(const char *path, int folder)
{
    uint64_t flushed = 0;
    int fd = openat(folder, LOG_END_FILE, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return errno == ENOENT ? 0 : errno;
    }
    int status = read(fd, &flushed, sizeof flushed) < 0 ? errno : 0;
    close(fd);
    DB_ENV *environment = NULL;
    if (status != 0 || (status = db_env_create(&environment, 0)) != 0) {
        return status;
    }
    DB_LOG_STAT *log = NULL;
    environment->set_errfile(environment, NULL);
    if ((status = environment->open(environment, path, DB_CREATE | DB_PRIVATE | DB_INIT_LOG,
                                    0600)) == 0 &&
        (status = environment->log_stat(environment, &log, 0)) == 0 &&
        log_place(log->st_cur_file, log->st_cur_offset) < GUINT64_FROM_BE(flushed)) {
        status = DB_NOTFOUND;
    }
    free(log);
    environment->close(environment, 0);
    return status;
}

Upkeep *upkeep_new(DB_ENV *environment, int folder)
{
    int log_end = openat(folder, LOG_END_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (log_end < 0) {
        return NULL;
    }
    Upkeep *upkeep = g_new(Upkeep, 1);
    *upkeep = (Upkeep){
        environment, folder, log_end, 0, {take_checkpoint, upkeep}, {prepare_next_log, upkeep}};
    return upkeep;
}

void upkeep_free(Upkeep *upkeep)
{
    chore_join(&upkeep->next_log);
    chore_join(&upkeep->checkpoint);
    close(upkeep->log_end);
    g_free(upkeep);
}

int upkeep_after_commit(Upkeep *upkeep)
{
    DB_LOG_STAT *log = NULL;
    int status = upkeep->environment->log_stat(upkeep->environment, &log, 0);
    if (status != 0) {
        return status;
    }
    const uint32_t file = log->st_cur_file;
    const uint32_t offset = MIN(log->st_cur_offset, LOG_FILE_BYTES - 1);
    const uint64_t position = (uint64_t)file * LOG_FILE_BYTES + offset;
    const uint64_t flushed = GUINT64_TO_BE(log_place(log->st_disk_file, log->st_disk_offset));
    free(log);

    /* Berkeley DB flushes a new log file, but not the folder that names it. */
    if (file != upkeep->log_file && fsync(upkeep->folder) != 0) {
        return errno;
    }
    upkeep->log_file = file;
    /* It needs no flush, as an older one is true as well. */
    if (pwrite(upkeep->log_end, &flushed, sizeof flushed, 0) < 0) {
        return errno;
    }

    chore_tend(&upkeep->next_log,
               offset > LOG_FILE_BYTES / 8 && upkeep->next_log.position / LOG_FILE_BYTES < file,
               position);
    /* The first is due once there is that much log at all, so restarts never put it off. */
    return chore_tend(
        &upkeep->checkpoint,
        position > MAX(upkeep->checkpoint.position, LOG_FILE_BYTES) + CHECKPOINT_BYTES, position);
}
