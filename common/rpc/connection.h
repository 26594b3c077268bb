/* connection.h - an authenticated, sealed connection between daemons, served from libuv.
 *
 * Either end may call the other, and calls are pipelined. Nothing here blocks, and no handler runs
 * from inside one of these functions. The process must ignore SIGPIPE.
 */
#pragma once

#include "common/rpc/crew.h"
#include "common/rpc/ration.h"
#include "common/rpc/session.h"
#include "common/wire.h"

#include <uv.h>

typedef struct Connection Connection;

/* A call from the peer. It must be given to call_answer(), call_refuse() or call_send() exactly
 * once, at any later time, and that frees it. */
typedef struct {
    Connection *connection;
    uint32_t procedure;
    void *arguments; /* decoded; a handler may take over what it points to */
    uint32_t xid;
    size_t bytes; /* that its connection is charged for it */
} Call;

typedef struct {
    /* The peer is known. When dialling, it is a qmaster that the site trusts. */
    void (*opened)(Connection *connection, void *data);
    /* Asked before a call is decoded. On false the call is refused with the error. */
    bool (*permits)(Connection *connection, uint32_t procedure, void *data, GError **error);
    void (*called)(Call *call, void *data);
    /* Runs exactly once, whether it opened or not. `why` is NULL after connection_close(). After
     * this the connection lasts only while a reference or a Call does. If a caller's credential was
     * refused, the subject of `why` is its remote address. */
    void (*closed)(Connection *connection, const GError *why, void *data);
} ConnectionHandlers;

/* The site and the handlers must outlast the connection. A daemon that calls is welcomed by the
 * crew, so that no command waits behind thousands of them. */
Connection *connection_accept(uv_stream_t *listener, const Site *site, Crew *crew,
                              const ConnectionHandlers *handlers, void *data);
Connection *connection_dial(uv_loop_t *loop, const char *address, const Site *site,
                            const ConnectionHandlers *handlers, void *data);

/* Does nothing to a connection that is closing or closed. */
void connection_close(Connection *connection);
bool connection_is_open(const Connection *connection);

Connection *connection_ref(Connection *connection);
void connection_unref(Connection *connection);

/* These three are known once it has opened. */
const Identity *connection_peer(const Connection *connection);
bool connection_is_trusted(const Connection *connection); /* root, or this process's own user */
uint32_t connection_format(const Connection *connection); /* the older end's WIRE_FORMAT */

/* The peer has shown a pass, and counts as its owner from now on. */
void connection_act_for(Connection *connection, Identity principal);

/* From now on its time and memory count against the ration, which must outlast it and its calls. */
void connection_ration(Connection *connection, Ration *ration);

/* Whether the caller says that it is a daemon. That is unproved, so it must gain nothing by it. */
bool connection_is_from_daemon(const Connection *connection);

/* Gives the peer's address, in digits, which the caller frees. NULL if the peer is on this host. */
char *connection_remote_address(const Connection *connection);

/* Holds back the peer's calls, as while `opened` looks something up, and lets them go on. */
void connection_pause(Connection *connection);
void connection_resume(Connection *connection);

/* Gets the result, or the peer's refusal. It does not run if the connection closes first. */
typedef void (*AnswerFunc)(const void *result, const GError *refusal, void *data);

/* `answered` may be NULL. `free_data`, if given, runs on `data` either way. On a connection that
 * is not open the call is dropped. */
void connection_call(Connection *connection, uint32_t procedure, const void *arguments,
                     AnswerFunc answered, void *data, GDestroyNotify free_data);

void call_answer(Call *call, const void *result);
void call_refuse(Call *call, const GError *error);

/* The same with a body from procedure.h, for a message that is made now and sent later. */
void connection_send(Connection *connection, uint32_t procedure, GBytes *body, AnswerFunc answered,
                     void *data, GDestroyNotify free_data);
void call_charge(Call *call, GBytes *body); /* for such a body, until it is sent */
void call_send(Call *call, GBytes *body); /* the body may be NULL once the connection has closed */
