#include "execd/shepherd/account.h"

#include "common/text.h"
#include "execd/run_folder.h"

#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { USUAL_GROUP_COUNT = 256 };

static void look_up_groups(Account *account, gid_t primary)
{
    /* A list that is too short is told the length that it needs. */
    account->group_count = USUAL_GROUP_COUNT;
    do {
        account->groups = g_renew(gid_t, account->groups, account->group_count);
    } while (getgrouplist(account->user, primary, account->groups, &account->group_count) < 0);
}

bool account_look_up(Account *account, const Owner *owner, GError **error)
{
    if (geteuid() != 0 && geteuid() != owner->uid) {
        return error_set(error, ROTA_ERROR_DENIED,
                         "this host's execd is not root, so it acts only as uid %u", geteuid());
    }
    /* To setresuid() and setresgid(), -1 means "stay root". */
    if (owner->uid == (uid_t)-1 || owner->gid == (gid_t)-1) {
        return error_set(error, ROTA_ERROR_DENIED, "the job has no valid user and group");
    }
    const struct passwd *entry = getpwuid(owner->uid);
    if (!entry) {
        return error_set(error, ROTA_ERROR_DENIED, "this host knows no user with uid %u (%s)",
                         owner->uid, owner->user);
    }
    *account = (Account){.uid = owner->uid,
                         .gid = owner->gid,
                         .user = g_strdup(entry->pw_name),
                         .home = g_strdup(entry->pw_dir),
                         .shell = g_strdup(text_or(entry->pw_shell, "/bin/sh"))};
    look_up_groups(account, entry->pw_gid);
    return true;
}

bool account_look_up_name(Account *account, const char *user, GError **error)
{
    const struct passwd *entry = getpwnam(user);
    return entry ? account_look_up(account, &(Owner){entry->pw_uid, entry->pw_gid, ""}, error)
                 : error_set(error, ROTA_ERROR_DENIED, "this host knows no user %s", user);
}

void account_clear(Account *account)
{
    g_free(account->user);
    g_free(account->home);
    g_free(account->shell);
    g_free(account->groups);
}

bool account_become(const Account *account, GError **error)
{
    return getuid() != 0 ||
           (setgroups(account->group_count, account->groups) == 0 &&
            setresgid(account->gid, account->gid, account->gid) == 0 &&
            setresuid(account->uid, account->uid, account->uid) == 0) ||
           error_set_errno(error, "can't become the user with uid %u", account->uid);
}

void account_run(const Account *account, void (*work)(const void *data), const void *data)
{
    pid_t child = fork();
    if (child == 0) {
        close(RUN_CONTROL_FD);
        g_autoptr(GError) error = NULL;
        if (account_become(account, &error)) {
            work(data);
        } else {
            g_warning("%s", error->message);
        }
        _exit(EXIT_SUCCESS);
    }
    if (child < 0) {
        g_warning("can't fork to act as uid %u: %m", account->uid);
        return;
    }
    /* The user may stop the child, which must not keep the job's slots for ever. */
    for (int status = 0; waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status);) {
        kill(child, SIGKILL);
    }
}
