/* script.h - the text of a job script, as it is stored and run. */
#pragma once

#include "common/error.h"

/* Reads a file, or standard input if `path` is NULL, without a BOM or CRs at line ends. Stops as
 * soon as it passes MAX_SCRIPT, and refuses what is not text. The caller frees the result. */
char *script_read(const char *path, GError **error);

/* The same limit, for a file whose bytes must stay as they are. */
GString *script_read_bytes(const char *path, GError **error);
