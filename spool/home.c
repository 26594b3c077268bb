#include "spool/home.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

static bool find_user(const char *user, uid_t *uid, gid_t *gid, GError **error)
{
    guint64 number = 0;
    bool is_number = g_ascii_string_to_unsigned(user, 10, 0, UINT32_MAX - 1, &number, NULL);
    const struct passwd *entry = is_number ? getpwuid(number) : getpwnam(user);
    *uid = entry ? entry->pw_uid : number;
    *gid = entry ? entry->pw_gid : number;
    return entry || is_number ||
           error_set(error, ROTA_ERROR_INVALID,
                     "there is no user \"%s\" to run as; make one with \"adduser --system %s\", or "
                     "name another with --user",
                     user, user);
}

bool spool_settle_in(const char *folder, const char *user, GError **error)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    if (user && !find_user(user, &uid, &gid, error)) {
        return false;
    }
    g_autofree char *parent = g_path_get_dirname(folder);
    if (g_mkdir_with_parents(parent, 0755) != 0 || (mkdir(folder, 0700) != 0 && errno != EEXIST) ||
        (geteuid() == 0 && lchown(folder, uid, gid) != 0)) {
        return error_set_errno(error, "can't make the spool %s", folder);
    }
    if (uid != geteuid() && (setgroups(0, NULL) != 0 || setresgid(gid, gid, gid) != 0 ||
                             setresuid(uid, uid, uid) != 0)) {
        return error_set_errno(error, "can't become user %s", user);
    }
    return true;
}
