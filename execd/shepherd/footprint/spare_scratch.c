#include "execd/shepherd/footprint/spare_scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool give(const SpareScratch *spare, uid_t uid, gid_t gid)
{
    return geteuid() != 0 || fchown(spare->fd, uid, gid) == 0;
}

static bool move(const char *from, const char *to)
{
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0;
}

/* Is it the folder itself that has come to lie at `to`? If not, what did is moved back. */
static bool move_own(const SpareScratch *spare, const char *from, const char *to)
{
    if (!move(from, to)) {
        return false;
    }
    struct stat found;
    if (lstat(to, &found) == 0 && found.st_dev == spare->as_made.st_dev &&
        found.st_ino == spare->as_made.st_ino) {
        return true;
    }
    move(to, from);
    return false;
}

static bool lie_side_by_side(const char *one, const char *other)
{
    size_t length = strrchr(one, '/') - one + 1;
    return strncmp(one, other, length) == 0 && !strchr(other + length, '/');
}

bool spare_scratch_take(SpareScratch *spare, const char *path, const Account *account)
{
    if (spare->aside && lie_side_by_side(spare->aside, path) &&
        move_own(spare, spare->aside, path)) {
        g_free(spare->aside);
        spare->aside = g_strdup(path);
        if (futimens(spare->fd, NULL) == 0 && give(spare, account->uid, account->gid)) {
            g_clear_pointer(&spare->aside, g_free);
            return true;
        }
    }
    spare_scratch_remove(spare);
    return false;
}

/* Those of chattr(1), which new files inherit. A file system that has none leaves them 0. */
static int read_flags(int fd)
{
    int flags = 0;
    ioctl(fd, FS_IOC_GETFLAGS, &flags);
    return flags;
}

void spare_scratch_note(SpareScratch *spare, const char *path)
{
    spare->fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    spare->is_open = spare->fd >= 0;
    spare->flags = read_flags(spare->fd);
    if (spare->is_open && fstat(spare->fd, &spare->as_made) != 0) {
        spare_scratch_remove(spare);
    }
}

static bool is_empty(int fd)
{
    /* Room for "." and "..", and for a third name of any length. */
    struct dirent64 entries[2];
    const ssize_t dots_size = 2 * 24;
    return lseek(fd, 0, SEEK_SET) == 0 && getdents64(fd, entries, sizeof entries) == dots_size &&
           getdents64(fd, entries, sizeof entries) == 0;
}

static bool is_as_made(const SpareScratch *spare)
{
    struct stat now;
    return fstat(spare->fd, &now) == 0 && now.st_mode == spare->as_made.st_mode &&
           now.st_size == spare->as_made.st_size && flistxattr(spare->fd, NULL, 0) <= 0 &&
           read_flags(spare->fd) == spare->flags && is_empty(spare->fd);
}

/* It is looked at only once the user can't change it any more. */
bool spare_scratch_put(SpareScratch *spare, const char *path, const Account *account)
{
    if (!spare->is_open || spare->aside) {
        return false;
    }
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *aside = g_strdup_printf("%s/rota.spare.%08x", folder, arc4random());
    if (give(spare, 0, 0) && is_as_made(spare) && move_own(spare, path, aside)) {
        spare->aside = g_steal_pointer(&aside);
        return true;
    }
    give(spare, account->uid, account->gid);
    spare_scratch_remove(spare);
    return false;
}

void spare_scratch_remove(SpareScratch *spare)
{
    if (spare->is_open) {
        close(spare->fd);
    }
    if (spare->aside) {
        rmdir(spare->aside);
        g_free(spare->aside);
    }
    *spare = (SpareScratch){0};
}
