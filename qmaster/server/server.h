/* server.h - accepts connections, and hands each call to its handler if the caller's role allows.
 */
#pragma once

#include "qmaster/qmaster.h"
#include "qmaster/requests/requests.h"

typedef struct Server Server;

/* Returns a listening socket, or -1. It comes before the rest, while the process may be root. */
int server_listen(const char *address, GError **error);

/* Takes over the socket. The site and the qmaster must outlast the server. */
Server *server_start(uv_loop_t *loop, int socket, const Site *site, Qmaster *qmaster);

/* Returns NULL for a procedure that no qmaster serves. */
Handler *server_handler(uint32_t procedure);

/* Closes every connection. The loop must run again, and every call be answered, before
 * server_free(). */
void server_stop(Server *server);
void server_free(Server *server);
