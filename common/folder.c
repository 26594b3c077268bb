#include "common/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* What lies deeper is moved to the top for another pass, which bounds the stack and open files. */
enum { MAX_DEPTH = 64 };

typedef struct {
    dev_t device;
    int top;
    bool moved;
} Removal;

static DIR *enter(int parent, const char *name, Removal *removal)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_dev != removal->device) {
        return NULL;
    }
    if ((status.st_mode & S_IRWXU) != S_IRWXU &&
        fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) != 0) {
        return NULL;
    }
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 ? NULL : fdopendir(fd);
}

static void remove_entries(DIR *folder, int depth, Removal *removal)
{
    int fd = dirfd(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (g_str_equal(name, ".") || g_str_equal(name, "..") || unlinkat(fd, name, 0) == 0) {
            continue;
        }
        /* For a mount point this fails with EBUSY, even if it shows the same file system. */
        if (unlinkat(fd, name, AT_REMOVEDIR) == 0 || errno == EBUSY) {
            continue;
        }
        DIR *inner = enter(fd, name, removal);
        if (inner && depth < MAX_DEPTH) {
            remove_entries(inner, depth + 1, removal);
        } else if (inner) {
            g_autofree char *fresh = g_uuid_string_random();
            removal->moved |= renameat(fd, name, removal->top, fresh) == 0;
        }
        g_clear_pointer(&inner, closedir);
        unlinkat(fd, name, AT_REMOVEDIR);
    }
}

void folder_empty(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0) {
        return;
    }
    Removal removal = {.device = status.st_dev, .moved = true};
    for (DIR *top; removal.moved && (top = enter(AT_FDCWD, path, &removal));) {
        removal.top = dirfd(top);
        removal.moved = false;
        remove_entries(top, 0, &removal);
        closedir(top);
    }
}

bool folder_remove(const char *path, GError **error)
{
    folder_empty(path);
    return rmdir(path) == 0 || error_set_errno(error, "can't remove %s", path);
}
