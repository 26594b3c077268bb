#include "clients/rota/cell.h"

#include "common/process.h"
#include "common/site.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns the path, once the folder for it is there. */
static char *make_room(const LocalCluster *cluster, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(cluster->folder, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0755) != 0) {
        error_fill_errno(error, "can't make %s", folder);
        return NULL;
    }
    return g_steal_pointer(&path);
}

static bool write_file(const LocalCluster *cluster, const char *name, const char *text, int mode,
                       GError **error)
{
    g_autofree char *path = make_room(cluster, name, error);
    return path && g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, mode, error);
}

static bool write_settings(const LocalCluster *cluster, GError **error)
{
    g_auto(TextList) variables = {0};
    local_cluster_variables(cluster, &variables);
    g_autoptr(GString) sh = g_string_new(NULL);
    g_autoptr(GString) csh = g_string_new(NULL);
    WIRE_EACH (variable, &variables) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        const char *rest = g_str_equal(parts[0], "PATH") ? ":\"$PATH\"" : "";
        g_autofree char *quoted = g_shell_quote(parts[1]);
        g_autoptr(GString) value = g_string_new(quoted);
        g_string_append_printf(sh, "%s=%s%s; export %s\n", parts[0], quoted, rest, parts[0]);
        g_string_replace(value, "!", "\\!", 0); /* csh's history reaches into quotes */
        g_string_append_printf(csh, "setenv %s %s%s\n", parts[0], value->str, rest);
    }
    return write_file(cluster, CELL_COMMON "/settings.sh", sh->str, 0644, error) &&
           write_file(cluster, CELL_COMMON "/settings.csh", csh->str, 0644, error);
}

/* Open MPI runs $SGE_ROOT/bin/$ARC/qrsh, whatever PATH says. */
static bool link_programs(const LocalCluster *cluster, GError **error)
{
    g_autofree char *name = g_build_filename("bin", site_own_architecture(), NULL);
    g_autofree char *path = make_room(cluster, name, error);
    g_autofree char *programs = process_program_folder();
    if (path) {
        unlink(path);
    }
    return path && (symlink(programs, path) == 0 || error_set_errno(error, "can't make %s", path));
}

bool cell_write(const LocalCluster *cluster, GError **error)
{
    g_autofree char *arch = g_strdup_printf("#!/bin/sh\necho %s\n", site_own_architecture());
    mode_t mask = umask(022);
    bool written = write_settings(cluster, error) && link_programs(cluster, error) &&
                   write_file(cluster, "util/arch", arch, 0755, error);
    umask(mask);
    return written;
}
