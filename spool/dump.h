/* dump.h - all of a spool as a series of bundles, made while it takes commits.
 *
 * A bundle is some changes, packed as changes.h says. They scan the tables, and between those come
 * the commits made meanwhile. Made in order on an empty spool, they give it as it was at the last.
 */
#pragma once

#include "spool/spool.h"

/* A bundle has about this much before it is packed, or else one record. */
enum { BUNDLE_BYTES = 1 << 20 };

typedef struct SpoolDump SpoolDump;

/* The spool must outlast it. These two do not block. */
SpoolDump *spool_dump_new(Spool *spool);
void spool_dump_free(SpoolDump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpoolDump, spool_dump_free)

/* Gives an empty bundle after the last. Fails if it is called too seldom for the commits. */
GBytes *spool_dump_next(SpoolDump *dump, GError **error);

/* Where bundles come from. It ends as spool_dump_next() does. */
typedef GBytes *(*BundleSource)(void *data, GError **error);

/* Fails if the folder is there and has something in it. */
bool spool_check_empty(const char *folder, GError **error);

/* Makes a spool in an empty folder, which is empty again if that fails. No job gets an id below
 * `next_job`, which then is the next one's. */
bool spool_restore(const char *folder, BundleSource next, void *data, uint32_t *next_job,
                   GError **error);
