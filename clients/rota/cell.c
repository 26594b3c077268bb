#include "clients/rota/cell.h"

#include "common/process.h"
#include "common/site.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns the path, once the folder for it is there. */
static char *make_room(const char *root, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0755) != 0) {
        error_fill_errno(error, "can't make %s", folder);
        return NULL;
    }
    return g_steal_pointer(&path);
}

static bool write_file(const char *root, const char *name, const char *text, int mode,
                       GError **error)
{
    g_autofree char *path = make_room(root, name, error);
    return path && g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, mode, error);
}

static bool write_settings(const char *root, const TextList *variables, GError **error)
{
    g_autoptr(GString) sh = g_string_new(NULL);
    g_autoptr(GString) csh = g_string_new(NULL);
    WIRE_EACH (variable, variables) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        const char *rest = g_str_equal(parts[0], "PATH") ? ":\"$PATH\"" : "";
        g_autofree char *quoted = g_shell_quote(parts[1]);
        g_autoptr(GString) value = g_string_new(quoted);
        g_string_append_printf(sh, "%s=%s%s; export %s\n", parts[0], quoted, rest, parts[0]);
        g_string_replace(value, "!", "\\!", 0); /* csh's history reaches into quotes */
        g_string_append_printf(csh, "setenv %s %s%s\n", parts[0], value->str, rest);
    }
    return write_file(root, CELL_COMMON "/settings.sh", sh->str, 0644, error) &&
           write_file(root, CELL_COMMON "/settings.csh", csh->str, 0644, error);
}

/* Open MPI runs $SGE_ROOT/bin/$ARC/qrsh, whatever PATH says. */
static bool link_programs(const char *root, GError **error)
{
    g_autofree char *name = g_build_filename("bin", site_own_architecture(), NULL);
    g_autofree char *path = make_room(root, name, error);
    g_autofree char *programs = process_program_folder();
    if (path) {
        unlink(path);
    }
    return path && (symlink(programs, path) == 0 || error_set_errno(error, "can't make %s", path));
}

void cell_variables(const char *root, TextList *variables)
{
    g_autofree char *programs = process_program_folder();
    g_autofree char *drmaa = g_canonicalize_filename("../lib/libdrmaa.so", programs);
    const char *const table[][2] = {
        {"SGE_ROOT", root},
        {"SGE_CELL", CELL_NAME},
        {"SGE_ARCH", site_own_architecture()},
        {"SGE_CLUSTER_NAME", CLUSTER_NAME},
        {"DRMAA_LIBRARY_PATH", drmaa},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        *WIRE_PUSH(variables) = g_strjoin("=", table[i][0], table[i][1], NULL);
    }
}

bool cell_write(const char *root, const TextList *variables, GError **error)
{
    g_autofree char *arch = g_strdup_printf("#!/bin/sh\necho %s\n", site_own_architecture());
    mode_t mask = umask(022);
    bool written = write_settings(root, variables, error) && link_programs(root, error) &&
                   write_file(root, "util/arch", arch, 0755, error);
    umask(mask);
    return written;
}
