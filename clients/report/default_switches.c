#include "clients/report/default_switches.h"

#include "clients/dialect/script.h"
#include "clients/dialect/words.h"
#include "clients/gridengine/submit/defaults.h"
#include "common/text.h"

#include <string.h>

static bool read_words(const char *path, TextList *words, GError **error)
{
    g_autofree char *text = script_read(path, error);
    for (char *rest = text; rest;) {
        g_auto(GStrv) line = words_split(strsep(&rest, "\n"), error);
        if (!line) {
            return false;
        }
        for (char **word = line; *word; word++) {
            text_list_add(words, *word);
        }
    }
    return text != NULL;
}

static bool parse_file(const Command *command, const char *path, char **argv, void *settings,
                       TextList *words, GError **error)
{
    const guint first = words->len;
    if (!read_words(path, words, error)) {
        return false;
    }
    const TextList earlier = {first, words->val};
    g_autoptr(GPtrArray) kept = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    g_ptr_array_add(kept, argv[0]);
    bool is_overridden = false;
    for (guint i = first; i < words->len; i++) {
        char *word = words->val[i];
        if (*word == '-') {
            is_overridden = g_strv_contains((const char *const *)argv, word) ||
                            text_list_contains(&earlier, word);
        }
        if (!is_overridden) {
            g_ptr_array_add(kept, word);
        }
    }
    return command_parse(command, (char **)kept->pdata, settings, NULL, error);
}

bool command_parse_defaults(const Command *command, const char *name, char **argv, void *settings,
                            TextList *words, GError **error)
{
    g_auto(TextList) files = {0};
    defaults_find_files(name, false, &files);
    for (guint i = files.len; i-- > 0;) {
        if (!parse_file(command, files.val[i], argv, settings, words, error)) {
            g_prefix_error(error, "%s: ", files.val[i]);
            return false;
        }
    }
    return true;
}
