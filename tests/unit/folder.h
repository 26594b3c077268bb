/* folder.h - a fixture: an empty folder for each test. */
#pragma once

#include <glib.h>
#include <glib/gstdio.h>

static char *folder;

static inline void make_folder(void)
{
    folder = g_dir_make_tmp("rota-spool-XXXXXX", NULL);
}

static inline void remove_folder(void)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
    g_free(folder);
}
