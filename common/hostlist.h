/* hostlist.h - many host names in a few characters: node[01-16,20],login. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

/* Appends the names in `text`, in the order written. Commas and white space separate names, a name
 * may have several brackets, and leading zeros set a width. At most MAX_LIST names. */
bool hostlist_expand(const char *text, TextList *names, GError **error);

/* Folds neighbours that differ only in a final number, keeping the order. The caller frees it. */
char *hostlist_fold(const TextList *names);

/* True if the names are equal in any letter case, or one is the other without its domain. */
bool hostlist_same_host(const char *one, const char *other);
