/* account.h - a job's owner as this host knows them, and becoming them. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

typedef struct {
    uid_t uid;
    gid_t gid;
    char *user;
    char *home;
    char *shell;
    gid_t *groups;
    int group_count;
} Account;

/* Fails for a user that is unknown here, or that this process could not become. */
bool account_look_up(Account *account, const Owner *owner, GError **error);
bool account_look_up_name(Account *account, const char *user, GError **error);
void account_clear(Account *account);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Account, account_clear)

/* Gives up root for good. Does nothing if the process is not root. */
bool account_become(const Account *account, GError **error);

/* Calls `work` in a child that has become the user, and waits for it. */
void account_run(const Account *account, void (*work)(const void *data), const void *data);
