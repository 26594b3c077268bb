/* client.h - a command's blocking connection to the qmaster. Not thread-safe. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

typedef struct Client Client;

/* Connects at the first call. */
Client *client_new(void);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/* Calls a procedure of protocol.x. `arguments` and `result` are NULL where it has none, and
 * `result` must hold nothing.
 *
 * Rides out a short outage, and PROC_WAIT one of any length, before it fails with
 * ROTA_ERROR_UNREACHABLE. A call that is not safe to repeat is never sent twice. */
bool client_call(Client *client, uint32_t procedure, const void *arguments, void *result,
                 GError **error);

/* Sends what is likely to be the next call, so that the qmaster works on it meanwhile. It must
 * change nothing and be answered at once: before any other call, its answer is dropped. */
void client_ask_early(Client *client, uint32_t procedure, const void *arguments);

/* Makes later calls give up after this long without reaching the qmaster, whatever the procedure.
 * With 0 each address is tried once, and with -1 they never give up. */
void client_set_patience(Client *client, int seconds);

/* Makes calls fail, one under way too, once `fd` can be read. That is how another thread ends a
 * wait. The descriptor stays the caller's. */
void client_set_stop(Client *client, int fd);

/* Makes later calls those of the pass's owner, or with NULL this process's own again. They fail
 * with ROTA_ERROR_BAD_PASS unless the qmaster takes the pass. */
void client_set_pass(Client *client, const uint8_t *secret);

/* Of the qmaster that last answered. */
const char *client_address(const Client *client);

/* Fills a Submission's token with random bytes. */
void client_make_token(Token token);
