#include "execd/host_spool.h"

#include "execd/run_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UUID_LENGTH = 36 };

static bool make_folder(const char *path, GError **error)
{
    struct stat status;
    if (g_mkdir_with_parents(path, 0755) != 0 || stat(path, &status) != 0) {
        return error_set_errno(error, "can't make the spool folder %s", path);
    }
    return (status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH))) ||
           error_set(error, ROTA_ERROR_DENIED,
                     "other users can change %s; give it to this daemon's user, with mode 755",
                     path);
}

/* The id lies among the runs, so that it goes if they do. Children don't inherit such a lock. */
static bool take_id(HostSpool *spool, char id[UUID_LENGTH + 1], GError **error)
{
    spool->lock = run_folder_open(spool->runs_folder, HOST_SPOOL_ID, O_RDWR | O_CREAT, 0600, error);
    if (spool->lock < 0) {
        return false;
    }
    if (lockf(spool->lock, F_TLOCK, 0) != 0) {
        return error_set_errno(error, "another execd seems to use %s", spool->runs_folder);
    }
    if (pread(spool->lock, id, UUID_LENGTH, 0) == UUID_LENGTH && g_uuid_string_is_valid(id)) {
        return true;
    }
    g_autofree char *fresh = g_uuid_string_random();
    g_strlcpy(id, fresh, UUID_LENGTH + 1);
    return run_file_write(spool->lock, id, UUID_LENGTH) ||
           error_set_errno(error, "can't write in %s", spool->runs_folder);
}

HostSpool *host_spool_open(const char *path, GError **error)
{
    g_autofree char *folder = g_canonicalize_filename(path, NULL);
    g_autoptr(HostSpool) spool = g_new(HostSpool, 1);
    *spool =
        (HostSpool){.runs_folder = g_build_filename(folder, HOST_SPOOL_RUNS, NULL), .lock = -1};

    char id[UUID_LENGTH + 1] = "";
    g_autofree char *boot = NULL;
    if (!make_folder(folder, error) || !make_folder(spool->runs_folder, error) ||
        !take_id(spool, id, error) ||
        !g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, error)) {
        return NULL;
    }
    spool->incarnation = g_strjoin("/", g_strchomp(boot), id, NULL);
    return g_steal_pointer(&spool);
}

void host_spool_free(HostSpool *spool)
{
    if (spool) {
        if (spool->lock >= 0) {
            close(spool->lock);
        }
        g_free(spool->runs_folder);
        g_free(spool->incarnation);
        g_free(spool);
    }
}
