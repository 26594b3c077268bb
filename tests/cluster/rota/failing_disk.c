/* Preloaded, it fails the next fdatasync() once the file FAULT exists, and removes that file unless
 * it holds something. So an empty one is a lost write, which Linux reports only once. */
#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef FAULT
#define FAULT "fault"
#endif

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int fdatasync(int fd)
{
    struct stat fault;
    if (stat(FAULT, &fault) == 0 && (fault.st_size > 0 || unlink(FAULT) == 0)) {
        errno = EIO;
        return -1;
    }
    return (int)syscall(SYS_fdatasync, fd);
}

/* Berkeley DB leaks a few hundred bytes when its recovery fails. LeakSanitizer calls these. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__lsan_default_suppressions(void)
{
    return "leak:__os_malloc";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
