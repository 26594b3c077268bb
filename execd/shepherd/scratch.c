#include "execd/shepherd/scratch.h"

#include "common/folder.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *scratch_choose(const Launch *launch)
{
    g_autofree char *name =
        g_strdup_printf("%u.%u.%08x", launch->run.job, launch->run.task, arc4random());
    return g_build_filename("/", text_or(launch->scratch_root, "/tmp"), name, NULL);
}

/* The folder above is the administrator's choice, and need not be open to users. */
bool scratch_make(const char *path, const Account *account, GError **error)
{
    return (mkdir(path, 0700) == 0 &&
            (geteuid() != 0 || lchown(path, account->uid, account->gid) == 0)) ||
           error_set_errno(error, "can't make the scratch folder %s", path);
}

/* Takes only an empty folder, or whatever else the job put in its place. It follows no link. */
static bool remove_top(const char *path)
{
    return remove(path) == 0 || errno == ENOENT;
}

static void empty(const void *path)
{
    folder_empty(path);
}

void scratch_remove(const char *path, const Account *account)
{
    if (!remove_top(path)) {
        account_run(account, empty, path);
        if (!remove_top(path)) {
            g_warning("can't remove the scratch folder %s: %m", path);
        }
    }
}
