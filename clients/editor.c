#include "clients/editor.h"

#include "common/text.h"

#include <unistd.h>

char *editor_write_draft(const char *template, const char *text, GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp(template, &path, error);
    if (fd < 0) {
        return NULL;
    }
    close(fd);
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error)) {
        unlink(path);
        return NULL;
    }
    return g_steal_pointer(&path);
}

/* $EDITOR is a piece of shell, such as "code --wait". */
bool editor_open(const char *path, GError **error)
{
    const char *editor = text_or(g_getenv("EDITOR"), text_or(g_getenv("VISUAL"), "vi"));
    g_autofree char *line = g_strconcat(editor, " \"$1\"", NULL);
    const char *arguments[] = {"/bin/sh", "-c", line, "sh", path, NULL};
    int status = 0;
    return g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL,
                        NULL, NULL, &status, error) &&
           (status == 0 || error_set(error, ROTA_ERROR_SYSTEM, "the editor, %s, failed", editor));
}
