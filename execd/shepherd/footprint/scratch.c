#include "execd/shepherd/footprint/scratch.h"

#include "common/folder.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_STACKED_MOUNTS = 100 };

/* Without links, so that a path can be told from one that a job has tampered with. */
static char *place_in(const char *folder, const char *name)
{
    g_autofree char *absolute = g_build_filename("/", folder, NULL);
    g_autofree char *real = realpath(absolute, NULL);
    return g_build_filename(real ? real : absolute, name, NULL);
}

char *scratch_choose(const Launch *launch)
{
    g_autofree char *name =
        g_strdup_printf("%u.%u.%08x", launch->run.job, launch->run.task, arc4random());
    return g_build_filename("/", text_or(launch->scratch_root, "/tmp"), name, NULL);
}

TextList scratch_choose_private(const Launch *launch, const char *scratch)
{
    TextList paths = {0};
    WIRE_EACH (folder, &launch->confinement.private_folders) {
        g_autofree char *name = g_strconcat(strrchr(scratch, '/') + 1, ".private", NULL);
        *WIRE_PUSH(&paths) = place_in(*folder, name);
    }
    return paths;
}

/* The folder above is the administrator's choice, and need not be open to users. */
static bool make_one(const char *path, const Account *account, SpareScratch *spare, GError **error)
{
    if (spare && spare_scratch_take(spare, path, account)) {
        return true;
    }
    bool made = mkdir(path, 0700) == 0;
    if (made && spare) {
        spare_scratch_note(spare, path);
    }
    return (made && (geteuid() != 0 || lchown(path, account->uid, account->gid) == 0)) ||
           error_set_errno(error, "can't make the scratch folder %s", path);
}

bool scratch_make_all(const RunRecord *record, const Account *account, SpareScratch *spare,
                      GError **error)
{
    bool made = !text_is_set(record->scratch) || make_one(record->scratch, account, spare, error);
    WIRE_EACH (path, &record->private_folders) {
        made = made && make_one(*path, account, NULL, error);
    }
    return made;
}

/* ---- Mounts, by paths of which the user may change any part at any time ---- */

static char *real_path_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return place_in(folder, strrchr(path, '/') + 1);
}

/* A name for an open file, which leads to it whatever is renamed. */
typedef struct {
    int fd;
    char path[32];
} Pin;

/* Fails if there is a link on the way. */
static bool pin(const char *path, Pin *pinned)
{
    pinned->fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    g_snprintf(pinned->path, sizeof pinned->path, "/proc/self/fd/%d", pinned->fd);
    g_autofree char *found = g_file_read_link(pinned->path, NULL);
    return g_strcmp0(found, path) == 0;
}

static bool lies_in(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* Returns true if there were some. */
static bool detach_mounts(const char *folder)
{
    g_auto(TextList) points = {0};
    FILE *table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; table && (mount = getmntent(table));) {
        if (lies_in(mount->mnt_dir, folder)) {
            text_list_add(&points, mount->mnt_dir);
        }
    }
    g_clear_pointer(&table, endmntent);
    bool detached = false;
    WIRE_EACH (point, &points) {
        Pin pinned;
        detached |= pin(*point, &pinned) && umount2(pinned.path, MNT_DETACH) == 0;
        close(pinned.fd);
    }
    return detached;
}

/* ---- Removing ---- */

/* Takes only an empty folder, or whatever else the job put in its place. It follows no link. */
static bool remove_top(const char *path)
{
    return remove(path) == 0 || errno == ENOENT;
}

static void empty(const void *path)
{
    folder_empty(path);
}

static void remove_one(const char *path, const Account *account)
{
    if (!text_is_set(path) || remove_top(path)) {
        return;
    }
    g_autofree char *real = real_path_of(path);
    for (int round = 0; round < MOST_STACKED_MOUNTS && detach_mounts(real); round++) {
    }
    account_run(account, empty, path);
    if (!remove_top(path)) {
        g_warning("can't remove the scratch folder %s: %m", path);
    }
}

void scratch_remove_all(const RunRecord *record, const Account *account, SpareScratch *spare)
{
    if (!spare || !spare_scratch_put(spare, record->scratch, account)) {
        remove_one(record->scratch, account);
    }
    WIRE_EACH (path, &record->private_folders) {
        remove_one(*path, account);
    }
}

/* ---- The private view, for a child that frees nothing ---- */

static bool pin_folder(const char *path, Pin *pinned, GError **error)
{
    struct stat status;
    return (pin(path, pinned) && fstat(pinned->fd, &status) == 0 && S_ISDIR(status.st_mode)) ||
           error_set(error, ROTA_ERROR_INVALID, "%s is gone, or is no longer a folder", path);
}

static bool attach(const Pin *source, const char *path, GError **error)
{
    Pin target;
    return pin_folder(path, &target, error) &&
           (mount(source->path, target.path, NULL, MS_BIND | MS_REC, NULL) == 0 ||
            error_set_errno(error, "can't give the job a %s of its own", path));
}

static void make_mount_point(const char *path, const Account *account)
{
    setgroups(0, NULL);
    setfsgid(account->gid);
    setfsuid(account->uid);
    g_mkdir_with_parents(path, 0700);
    setfsuid(0);
    setfsgid(0);
}

static bool hide(const char *path, const TextList *kept, const Account *account, GError **error)
{
    const char *folder = g_path_get_dirname(path);
    TextList hidden = {0};
    LIST_OF(Pin) pins = {0};
    WIRE_EACH (other, kept) {
        if (lies_in(*other, folder)) {
            *WIRE_PUSH(&hidden) = *other;
            if (!pin_folder(*other, WIRE_PUSH(&pins), error)) {
                return false;
            }
        }
    }
    Pin own;
    if (!pin_folder(path, &own, error) || !attach(&own, folder, error)) {
        return false;
    }
    for (guint i = 0; i < hidden.len; i++) {
        make_mount_point(hidden.val[i], account);
        if (!attach(&pins.val[i], hidden.val[i], error)) {
            return false;
        }
    }
    return true;
}

/* In a sandbox, jobs need its whole folder. */
static TextList find_kept(const Job *job)
{
    TextList kept = {0};
    WIRE_EACH (variable, job->host_variables) {
        if (g_str_has_prefix(*variable, "ROTA_CLUSTER=/")) {
            *WIRE_PUSH(&kept) = real_path_of(strchr(*variable, '=') + 1);
        }
    }
    *WIRE_PUSH(&kept) = real_path_of(job->programs);
    *WIRE_PUSH(&kept) = real_path_of(job->folder);
    *WIRE_PUSH(&kept) = real_path_of(job->scratch);
    return kept;
}

bool scratch_enter_private(const Job *job, GError **error)
{
    /* What the host mounts later, such as home folders, still shows. */
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_SLAVE | MS_REC, NULL) != 0) {
        return error_set_errno(error, "private-folders takes an execd that may mount");
    }
    const TextList kept = find_kept(job); /* before any part of those paths is the user's */
    WIRE_EACH (path, job->private_folders) {
        if (!hide(*path, &kept, job->account, error)) {
            return false;
        }
    }
    return true;
}
