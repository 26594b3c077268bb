/* recent.h - the changes of some commits in a row, in memory and by key. Not thread-safe, but for
 * its count of references. */
#pragma once

#include "spool/changes.h"

typedef struct {
    GPtrArray *commits; /* the bytes of each */
    GArray *lists;      /* a few ChangeLists, the oldest first */
    size_t bytes;
    uint64_t first; /* the first commit's number */
} Recent;

Recent *recent_new(uint64_t first);
Recent *recent_ref(Recent *recent);
void recent_unref(Recent *recent);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recent, recent_unref)

/* Takes over the next commit's bytes, and the list that borrows from them. */
void recent_add(Recent *recent, GBytes *bytes, ChangeList changes);

/* The number of the commit after these. */
uint64_t recent_next(const Recent *recent);

/* All in one list, which the caller frees. */
ChangeList recent_merge(const Recent *recent);
