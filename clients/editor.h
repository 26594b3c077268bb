/* editor.h - letting the user change a text in $EDITOR. */
#pragma once

#include "common/error.h"

/* Writes the text to a private file, named by a template such as "rota-XXXXXX.xml", in the folder
 * for temporary files. The caller removes the file and frees its path. */
char *editor_write_draft(const char *template, const char *text, GError **error);

/* Runs $EDITOR, else $VISUAL, else vi, and fails if that does. */
bool editor_open(const char *path, GError **error);
