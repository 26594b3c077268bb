/* access.h - who may call each procedure, and where. What has no row is refused. */
#pragma once

#include "common/wire.h"

typedef enum {
    DOOR_QMASTER,    /* its port for commands and execds */
    DOOR_EXECD,      /* the connection that an execd has dialled */
    DOOR_REPLICA,    /* a qmaster's port for the other two */
    DOOR_ATTACHMENT, /* both ends of a job's streams (channel.h) */
} Door;

typedef enum {
    FOR_NO_ONE,
    FOR_ANYONE,
    FOR_USERS,        /* anyone but a registered execd */
    FOR_OWNERS,       /* likewise, and the handler checks whose job, queue or reservation it is */
    FOR_SUBMIT_HOSTS, /* users and owners there */
    FOR_OPERATORS,
    FOR_MANAGERS,
    FOR_EXECDS,            /* root, or the qmaster's own user */
    FOR_REGISTERED_EXECDS, /* and each only of its own host */
    FOR_QMASTERS,
    FOR_SAME_USER,
} Audience;

Audience access_find(Door door, uint32_t procedure);

/* Whether the qmaster also takes it from a connection that has presented a pass. */
bool access_takes_pass(uint32_t procedure);
