/* accounts.h - the names and groups behind a caller's ids. Lookups have threads of their own, as
 * those that hang must hold up no handshake. */
#pragma once

#include "common/rpc/session.h"

#include <uv.h>

/* An id with no name goes by its number. It is a GRcBox. */
typedef struct {
    Owner owner;
    TextList groups;
    char *home;    /* NULL if it has no entry */
    char *address; /* of the calling host; NULL for this one, or if no one asked */
    char *host;    /* its name, if that leads back to the address; else the address */
    int64_t looked_up_us;
} Account;

void account_unref(Account *account);

typedef struct Accounts Accounts;

Accounts *accounts_new(uv_loop_t *loop);

/* Finishes the lookups that are under way. The loop must run once more before accounts_free(). */
void accounts_stop(Accounts *accounts);
void accounts_free(Accounts *accounts);

/* Gives `found` a reference, at once if the lookup is recent. `accounts` must last until then. */
typedef void (*AccountFunc)(Account *account, void *data);
void accounts_look_up(Accounts *accounts, Identity identity, const char *address, AccountFunc found,
                      void *data);
