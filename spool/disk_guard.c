#include "spool/disk_guard.h"

#include <db.h>
#include <errno.h>
#include <glib.h>
#include <unistd.h>

static int failure;

void disk_guard_note(int status)
{
    g_atomic_int_compare_and_exchange(&failure, 0, status);
}

int disk_guard_failure(void)
{
    return g_atomic_int_get(&failure);
}

/* Berkeley DB's own statuses are below 0, and its hooks must give an errno. */
static int failure_as_errno(void)
{
    const int status = disk_guard_failure();
    return status < 0 ? EROFS : status;
}

/* Linux reports a lost write once, and then takes the pages for clean. Berkeley DB would flush
 * again and take that for success. */
static int flush_file(int fd)
{
    if (fdatasync(fd) != 0) {
        disk_guard_note(errno);
    }
    return failure_as_errno();
}

/* Once it has failed to begin a log file, Berkeley DB takes the log for flushed. It would then
 * write pages that are ahead of the log, which no recovery can mend. */
static ssize_t write_file(int fd, const void *bytes, size_t size)
{
    if (disk_guard_failure() != 0) {
        errno = failure_as_errno();
        return -1;
    }
    const ssize_t count = write(fd, bytes, size);
    if (count < 0 && errno != EINTR) {
        disk_guard_note(errno);
    }
    return count;
}

void disk_guard_start(void)
{
    g_atomic_int_set(&failure, 0);
    db_env_set_func_fsync(flush_file);
    db_env_set_func_write(write_file); /* which then takes the place of pwrite() too */
}
