/* visitors.h - what each user has of the qmaster: connections, requests, time and memory.
 *
 * Who is over a limit is refused with ROTA_ERROR_NOT_SERVING, on which a command waits and tries
 * again. Root and the qmaster's own user take turns too, but have no limits.
 */
#pragma once

#include "common/rpc/connection.h"
#include "qmaster/sched/allowance.h"
#include "qmaster/sched/model/cluster.h"

typedef struct {
    Ration ration;
    bool is_trusted;
    guint connections; /* that have a place */
    Allowance requests;
    Allowance refusals; /* that the audit log takes, */
    uint64_t unlogged;  /* and those since the last that it took */
} Visitor;

typedef struct {
    GHashTable *by_uid;
    int64_t files; /* that connections may take. One user gets half at most */
} Visitors;

Visitors visitors_make(void);

/* The loop must run again before `by_uid` is freed. */
void visitors_close(Visitors *visitors);

/* Finds or makes that of a connection's user, and rations the connection. */
Visitor *visitors_greet(Visitors *visitors, uv_loop_t *loop, Connection *connection);

/* Counts one more connection, unless the user has too many. */
bool visitors_give_place(const Visitors *visitors, Visitor *visitor, const Settings *settings,
                         GError **error);

/* Counts a request, unless they come too fast or too much of the user's is in memory. */
bool visitor_take_request(Visitor *visitor, const Settings *settings, GError **error);

/* How many connections may wait to be known, or for a place, beside so many others. */
guint visitors_most_unknown(const Visitors *visitors, guint known, const Settings *settings);
