/* listener.h - a port whose callers need no state of their own.
 *
 * All but root and the process's own user are guests. They share one ration, and when there are too
 * many the oldest makes room. */
#pragma once

#include "common/rpc/connection.h"

typedef struct Listener Listener;

typedef struct {
    /* As in ConnectionHandlers. */
    bool (*permits)(Connection *connection, uint32_t procedure, void *data, GError **error);
    void (*called)(Call *call, void *data);
    GDestroyNotify free_data; /* runs last, and may be NULL */
    void *data;
} ListenerHandlers;

/* Takes over a socket that listens. */
Listener *listener_new(uv_loop_t *loop, int socket, const Site *site, ListenerHandlers handlers);

/* Takes no more callers, and closes on those that have not hung up after so long. The loop must run
 * again, and frees it. */
void listener_close(Listener *listener, uint64_t patience_ms);
