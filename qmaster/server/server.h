/* server.h - accepts connections, and hands each call to its handler if the caller's role allows.
 */
#pragma once

#include "qmaster/qmaster.h"
#include "qmaster/requests/requests.h"

typedef struct Server Server;

/* Takes over the socket. The site and the qmaster must outlast the server. */
Server *server_start(uv_loop_t *loop, int socket, const Site *site, Qmaster *qmaster);

/* Returns NULL for a procedure that no qmaster serves, or that changes the connection itself. */
Handler *server_handler(uint32_t procedure);

/* Closes every connection. The loop must run again, and every call be answered, before
 * server_free(). */
void server_stop(Server *server);
void server_free(Server *server);
