/* logbook.h - a file to which each stretch of a stream of lines is appended exactly once.
 *
 * FILE.cursor says how far the stream has been written, and where in which file that ends. After a
 * kill the caller offers the stream again from there, and what the file already has is passed over.
 * The file may be renamed, removed or emptied at any time.
 */
#pragma once

#include "common/error.h"

typedef struct Logbook Logbook;

/* Fails if another process has it open. A new file starts with `header`, which must outlast it. */
Logbook *logbook_open(const char *path, const char *header, GError **error);
void logbook_free(Logbook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Logbook, logbook_free)

/* Where the stream goes on; 0 at first. */
uint64_t logbook_cursor(const Logbook *book);

/* Takes the lines from the cursor up to `next_cursor`. After a failure the cursor has not moved. */
bool logbook_append(Logbook *book, const GString *lines, uint64_t next_cursor, GError **error);
