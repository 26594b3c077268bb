/* stash.h - output that is printed in one order and shown in another.
 *
 * A sorted listing keeps its lines, which take a tenth of the memory of the rows behind them.
 */
#pragma once

#include <glib.h>

typedef struct Stash Stash;

/* Takes the place of standard output until stash_close() or stash_free(). */
Stash *stash_open(void);
void stash_close(Stash *stash);
void stash_free(Stash *stash);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stash, stash_free)

/* Makes a piece of all that was printed since the last one, and returns its number, from 0 on. */
guint stash_cut(Stash *stash);

/* Shows a piece, once the stash is closed. */
void stash_show(const Stash *stash, guint piece);
