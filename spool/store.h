/* store.h - the spool's files: B-trees of Berkeley DB, from keys to bytes. Thread-safe. */
#pragma once

#include "common/error.h"
#include "spool/changes.h"

/* Each Table has a tree. One more has the commits that are not in those yet, by their number. */
typedef guint Tree;
enum { TREE_COMMITS = TABLE_COUNT, TREE_COUNT };

typedef struct Store Store;

/* As spool_open(). */
Store *store_open(const char *folder, GError **error);
void store_close(Store *store);

/* Fails unless the folder has one that no process has open. */
bool store_exists(const char *folder, GError **error);

/* Checks every page of one tree of a store that is closed. */
bool store_verify_file(const char *folder, Tree tree, GError **error);

/* The format that the store had when it was opened, which is that of its counters. */
uint32_t store_format(const Store *store);

const char *store_folder(const Store *store);

/* On the disk of a folder. UINT64_MAX if that can't be told. */
uint64_t store_free_bytes(const char *folder);

/* Moves `key` on to the first that has a value. With none, `value` is NULL. */
bool store_find(Store *store, Tree tree, SpoolKey *key, GBytes **value, GError **error);

typedef enum { STORE_LAZILY, STORE_ON_DISK } Urgency;

/* Makes the changes, in any order and whatever their tables, in one transaction. A crash may undo a
 * lazy one, but only with all that came after it. Once one has failed, all do. */
bool store_write(Store *store, Tree tree, ChangeList changes, Urgency urgency, GError **error);

/* Fails if this release can't read the format. */
bool store_check_format(const Store *store, Tree tree, SpoolKey key, uint32_t format,
                        GError **error);

/* Fails, saying that a record is "damaged" or "missing". */
bool store_complain(const Store *store, Tree tree, SpoolKey key, const char *fault, GError **error);
