#include "spool/home.h"

#include "common/process.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

bool spool_settle_in(const char *folder, const char *user, GError **error)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    if (user && !process_find_user(user, &uid, &gid, error)) {
        return false;
    }
    g_autofree char *parent = g_path_get_dirname(folder);
    if (g_mkdir_with_parents(parent, 0755) != 0 || (mkdir(folder, 0700) != 0 && errno != EEXIST) ||
        (geteuid() == 0 && lchown(folder, uid, gid) != 0)) {
        return error_set_errno(error, "can't make the spool %s", folder);
    }
    return process_become(user, uid, gid, error);
}
