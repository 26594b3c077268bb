/* links.h - the sealed connections between the three qmasters. Each dials the other two. */
#pragma once

#include "common/rpc/connection.h"
#include "spool/replica/records.h"

typedef struct {
    const Site *site;
    char *const *addresses; /* of all three */
    uint32_t member;        /* this one, from 1 */
    int socket;             /* that listens on its address */
} Membership;

typedef struct {
    /* 0 until it is known. Calls from another are refused. */
    uint64_t (*cluster)(void *data);
    void (*noted)(const Envelope *envelope, const Note *note, void *data);
    void (*asked_for_copy)(Call *call, void *data);
    void *data;
} LinkHandlers;

typedef struct Links Links;

Links *links_new(uv_loop_t *loop, const Membership *membership, LinkHandlers handlers);

/* The loop must run again before links_free(). */
void links_close(Links *links);
void links_free(Links *links);

/* Dials those that are missing or silent. Call it several times a second. */
void links_tend(Links *links);

/* Drops the note if there is no connection, or much is unanswered. */
void links_send(Links *links, uint32_t member, const Note *note);

/* For other calls. Returns NULL unless it is open. */
Connection *links_find(const Links *links, uint32_t member);
Envelope links_envelope(const Links *links, uint32_t member);
