/* bundle_file.h - a backup or an archive: the bundles of dump.h in a file.
 *
 * A line names its kind. Each bundle follows its size, in four bytes with the highest first, and is
 * followed by the BLAKE2b-256 of itself, keyed with the hash before it or at first with zeros. The
 * last bundle is empty.
 */
#pragma once

#include "common/error.h"

typedef enum { FILE_OF_BACKUP, FILE_OF_ARCHIVE } BundleFileKind;

typedef struct BundleFile BundleFile;

/* It has another name until it is whole, and never takes that of a file that exists. */
BundleFile *bundle_file_create(const char *path, BundleFileKind kind, GError **error);

/* An empty bundle ends the file, which then is on disk, and can be read from its start. */
bool bundle_file_write(BundleFile *file, GBytes *bundle, GError **error);

BundleFile *bundle_file_open(const char *path, GError **error);
BundleFileKind bundle_file_kind(const BundleFile *file);

/* A BundleSource. After the empty bundle it starts again. */
GBytes *bundle_file_read(void *bundle_file, GError **error);

void bundle_file_close(BundleFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BundleFile, bundle_file_close)
