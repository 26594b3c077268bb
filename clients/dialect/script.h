/* script.h - the text of a job script, as it is stored and run. */
#pragma once

#include "common/error.h"

/* Reads a file, or standard input if `path` is NULL, without a BOM or CRs at line ends. Stops as
 * soon as it passes MAX_SCRIPT, and refuses what is not text. The caller frees the result. */
char *script_read(const char *path, GError **error);

/* The same limit, for a file whose bytes must stay as they are. */
GString *script_read_bytes(const char *path, GError **error);

/* As script_read(), for bytes that are at hand. It takes them over. */
char *script_take(GString *bytes, const char *name, GError **error);

/* From now on this process reads no file here. Options such as -@ name files, and a server that
 * drafts other users' jobs must not open its own for them. */
void script_refuse_files(void);
