#include "clients/gridengine/submit/defaults.h"

#include "clients/dialect/script.h"
#include "common/text.h"

#include <string.h>
#include <sys/stat.h>

void defaults_find_files(const char *name, bool with_local, TextList *files)
{
    const char *root = g_getenv("SGE_ROOT");
    const char *cell = text_or(g_getenv("SGE_CELL"), "default");
    g_autofree char *site = root ? g_build_filename(root, cell, "common", name, NULL) : NULL;
    g_autofree char *hidden = g_strconcat(".", name, NULL);
    g_autofree char *own = g_build_filename(g_get_home_dir(), hidden, NULL);
    const char *paths[] = {site, own, with_local ? hidden : NULL};

    struct stat last = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        struct stat file;
        if (paths[i] && stat(paths[i], &file) == 0 &&
            (file.st_ino != last.st_ino || file.st_dev != last.st_dev)) {
            last = file;
            text_list_add(files, paths[i]);
        }
    }
}

static bool read_files(const OptionPlace *place, const char *name, bool with_local,
                       Settings *settings, GError **error)
{
    g_auto(TextList) files = {0};
    defaults_find_files(name, with_local, &files);
    WIRE_EACH (file, &files) {
        settings_begin_source(settings);
        if (!options_read_file(place, *file, settings, error)) {
            return false;
        }
    }
    return true;
}

bool defaults_read(const OptionPlace *place, const char *name, Settings *settings, GError **error)
{
    return read_files(place, name, true, settings, error);
}

bool defaults_read_with_line(const OptionPlace *place, const char *name, char **words,
                             Settings *settings, GError **error)
{
    if (!read_files(place, name, false, settings, error)) {
        return false;
    }
    settings_begin_source(settings);
    return options_read(place, &words, settings, error) &&
           (!*words ||
            error_set(error, ROTA_ERROR_INVALID, "invalid option argument \"%s\"", *words));
}

static bool apply_aliases(const char *file, char *text, char **folder, TextList *warnings,
                          GError **error)
{
    enum { SOURCE, SUBMIT_HOST, EXECUTION_HOST, REPLACEMENT, FIELDS };
    for (guint number = 1; text; number++) {
        g_auto(TextList) words = {0};
        text_list_add_split(&words, strsep(&text, "\n"), " \t");
        char **field = words.val;
        if (words.len == 0 || field[SOURCE][0] == '#') {
            continue;
        }
        if (words.len != FIELDS) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "%s:%u: write PATH SUBMIT_HOST EXECUTION_HOST REPLACEMENT", file,
                             number);
        }
        if (!g_str_has_prefix(*folder, field[SOURCE]) ||
            !(g_str_equal(field[SUBMIT_HOST], "*") ||
              g_ascii_strcasecmp(field[SUBMIT_HOST], g_get_host_name()) == 0)) {
            continue;
        }
        if (g_str_equal(field[EXECUTION_HOST], "*")) {
            g_autofree char *before = *folder;
            *folder = g_strconcat(field[REPLACEMENT], before + strlen(field[SOURCE]), NULL);
        } else {
            *WIRE_PUSH(warnings) = g_strdup_printf(
                "%s:%u: an alias for one execution host has no effect; make a symbolic link on %s",
                file, number, field[EXECUTION_HOST]);
        }
    }
    return true;
}

bool defaults_alias(char **folder, TextList *warnings, GError **error)
{
    g_auto(TextList) files = {0};
    defaults_find_files("sge_aliases", false, &files);
    WIRE_EACH (file, &files) {
        g_autofree char *text = script_read(*file, error);
        if (!text || !apply_aliases(*file, text, folder, warnings, error)) {
            return false;
        }
    }
    return true;
}
