/* sweeper.h - holds the commits that are not in their tables yet, and moves them there on a thread.
 *
 * The longer it waits, the more changes share a block, so it waits as long as its last sweep was
 * costly. A commit stays in TREE_COMMITS until it is swept, and sweeping one twice does no harm.
 */
#pragma once

#include "spool/recent.h"
#include "spool/store.h"

typedef struct Sweeper Sweeper;

/* Reads the commits that were left. The store must outlast it. */
Sweeper *sweeper_new(Store *store, GError **error);

/* What is not swept is left for the next one. */
void sweeper_free(Sweeper *sweeper);

/* Returns once reads see them. It waits for a sweep only if that has fallen far behind, and fails
 * if one has failed. One thread at a time. */
bool sweeper_commit(Sweeper *sweeper, GBytes *changes, Urgency urgency, GError **error);

/* Returns once all commits so far are in their tables. */
bool sweeper_finish(Sweeper *sweeper, GError **error);

/* Gathers the bytes of each commit, from the moment at which reads can see it. */
typedef struct {
    GPtrArray *commits; /* NULL once they have passed the limit */
    size_t bytes;
} Tap;

enum { TAP_MOST_BYTES = 256 << 20 };

void sweeper_add_tap(Sweeper *sweeper, Tap *tap);
void sweeper_remove_tap(Sweeper *sweeper, Tap *tap);

/* Takes what it has gathered. Returns NULL if that was too much. */
GPtrArray *sweeper_drain_tap(Sweeper *sweeper, Tap *tap);

/* Records of one table with no gap between them, up to a key. Those of size 0 were deleted. */
typedef struct {
    ChangeList records;
    SpoolKey last;
    GBytes *block; /* the values lie in these */
    Recent *recent[2];
} Piece;

void piece_clear(Piece *piece);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Piece, piece_clear)

/* Reads a piece that starts at `first` and ends at `last` or sooner, as the commits have left it.
 */
bool sweeper_read(Sweeper *sweeper, Table table, SpoolKey first, SpoolKey last, Piece *piece,
                  GError **error);
