/* listener.h - the port that an attached job dials, and picking that job out of those who do. */
#pragma once

#include "common/rpc/channel.h"

typedef struct Listener Listener;

/* Listens on the address from which this host reaches the qmaster, as the cluster's hosts are
 * likeliest to reach that. The site must outlast the listener. */
Listener *listener_new(const Site *site, GError **error);
void listener_free(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_free)

/* Makes room for so many runs that dial at once. */
void listener_expect(Listener *listener, guint runs);

/* host:port */
const char *listener_address(const Listener *listener);

/* Waits for the run to dial, and fills `caller`, which must hold nothing. An attempt of 0 stands
 * for any. Returns NULL once `give_up` can be read. Other callers are dropped, and delay nothing.
 */
Channel *listener_await(Listener *listener, RunId run, int give_up, Caller *caller);
