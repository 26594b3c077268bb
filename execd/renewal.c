#include "execd/renewal.h"

#include "execd/host_spool.h"

#include <fcntl.h>
#include <sys/stat.h>

void renewal_note(const char *runs_folder, int64_t sent_ms)
{
    g_autofree char *path = g_build_filename(runs_folder, HOST_SPOOL_ID, NULL);
    const struct timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_sec = sent_ms / 1000}};
    if (utimensat(AT_FDCWD, path, times, 0) != 0) {
        g_warning("can't renew leases in %s: %m", path);
    }
}

int64_t renewal_end_ms(const char *runs_folder, const Terms *terms)
{
    if (terms->lease_s == 0) {
        return INT64_MAX;
    }
    g_autofree char *path = g_build_filename(runs_folder, HOST_SPOOL_ID, NULL);
    struct stat status;
    const bool is_noted =
        stat(path, &status) == 0 && status.st_mtime <= g_get_monotonic_time() / G_TIME_SPAN_SECOND;
    return is_noted ? (status.st_mtime + terms->lease_s) * 1000 : 0;
}
