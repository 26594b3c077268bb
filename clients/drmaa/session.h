/* session.h - the process's one DRMAA session.
 *
 * A thread follows the cluster's history on a connection of its own, and notes each end in the
 * roster. Its cursor is a place in the spool, so no end is missed while the qmaster is away.
 */
#pragma once

#include "clients/drmaa/reply.h"
#include "clients/drmaa/roster.h"

typedef struct {
    char *mark; /* in the context of its jobs, which is how a later process finds them */
    pid_t process;
    int stop; /* an eventfd, written when the session ends */
    GThread *follower;
    uint64_t cursor; /* the follower's */

    /* Held from a call until its answer is in the roster. The follower takes it too, so it never
     * meets the end of a job whose submit is not noted yet. Take it before `lock`. */
    GMutex line;
    Client *client;

    GMutex lock; /* for the rest */
    GCond changed;
    Roster *roster;
    bool ended;
} DrmaaSession;

/* Returns a reference, or NULL with a diagnosis for DRMAA_ERRNO_NO_ACTIVE_SESSION. */
DrmaaSession *own_session_get(Buffer diagnosis);
void own_session_unref(DrmaaSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DrmaaSession, own_session_unref)

/* Asks the qmaster for a task's DRMAA_PS_ state. If it is the session's and has ended, the roster
 * knows that afterwards. Returns a DRMAA code. */
int own_session_look_up(DrmaaSession *session, TaskId id, int *state, Buffer diagnosis);

/* Returns a DRMAA code. */
int own_session_parse_id(const char *text, TaskId *id, Buffer diagnosis);
