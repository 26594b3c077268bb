/* replica.h - one of three qmasters' part in keeping one spool, on a thread of its own.
 *
 * Each has all of it on its own disk. Only the leader commits, and that returns once two have the
 * changes on disk. While there is a Replica nothing else may commit to its spool, but all may read.
 */
#pragma once

#include "spool/replica/links.h"

typedef struct Replica Replica;

/* With `founds`, a spool that is of no such cluster yet becomes the first of a new one. `news` is
 * woken when the standing changes. The spool must outlast it. */
Replica *replica_new(Spool *spool, const Membership *membership, bool founds, uv_async_t *news,
                     GError **error);
void replica_free(Replica *replica);

typedef struct {
    uint64_t tenure; /* 0 unless it leads, and its spool has all that was ever committed */
    bool has_failed; /* the spool has, and must be opened again */
    char *reason;    /* why it has no tenure; the caller frees it */
} ReplicaStanding;

ReplicaStanding replica_standing(Replica *replica);

/* As spool_commit(), but it fails once that tenure is over. One thread at a time. */
bool replica_commit(Replica *replica, uint64_t tenure, const SpoolBatch *batch, GError **error);
