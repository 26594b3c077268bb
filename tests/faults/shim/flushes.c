/* Makes flushes fail or hang. One that fails writes nothing. */
#include "tests/faults/shim/controls.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The disks are in memory, where a fault would hardly ever fall within a flush. */
enum { FLUSH_US = 1000 };

static int flush(long call, int fd)
{
    usleep(FLUSH_US);
    controls_await(&controls->flushes_hang);
    int left = controls->flushes_to_fail;
    if (left > 0) {
        atomic_compare_exchange_strong(&controls->flushes_to_fail, &left, left - 1);
        errno = EIO;
        return -1;
    }
    return (int)syscall(call, fd);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int fdatasync(int fd)
{
    return flush(SYS_fdatasync, fd);
}

int fsync(int fd)
{
    return flush(SYS_fsync, fd);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
