/* blocks.h - a table in its tree: neighbouring records packed together, under the last one's key.
 *
 * A record that an older format stored by itself reads as a block of one.
 */
#pragma once

#include "spool/store.h"

typedef struct {
    SpoolKey last;
    GBytes *bytes; /* NULL past the last block, where `last` is the highest of all keys */
    ChangeList records;
} Block;

void block_clear(Block *block);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Block, block_clear)

/* Reads the block in which the key belongs. */
bool block_read(Store *store, Tree tree, SpoolKey key, Block *block, GError **error);

/* Makes, lazily, those of the changes that belong in the first one's block, and moves the list past
 * them. Only one thread may. */
bool block_change(Store *store, ChangeList *changes, GError **error);

/* Writes the counters in this release's format, which makes an older one refuse the spool. */
bool block_mark_format(Store *store, GError **error);
