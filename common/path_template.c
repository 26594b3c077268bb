#include "common/path_template.h"

#include "common/text.h"

#include <string.h>

enum { MAX_WIDTH = 10 };

static bool append_blank(GString *path, const char *blank, const PathValues *values)
{
    const struct {
        const char *name;
        const uint32_t *number;
        const char *text;
    } blanks[] = {
        {"job", values->job ? &values->job : NULL, NULL},
        {"alias",
         values->alias ? &values->alias
         : values->job ? &values->job
                       : NULL,
         NULL},
        {"task", values->task, NULL},
        {"name", NULL, values->name},
        {"host", NULL, values->host},
        {"user", NULL, values->user},
        {"home", NULL, values->home},
    };
    size_t length = strcspn(blank, ":|");
    guint64 width = blank[length] == ':' ? g_ascii_strtoull(blank + length + 1, NULL, 10) : 0;
    const char *otherwise = strchr(blank, '|');
    if (otherwise && !values->is_array) {
        g_string_append(path, otherwise + 1);
        return true;
    }

    for (size_t i = 0; i < G_N_ELEMENTS(blanks); i++) {
        if (strlen(blanks[i].name) != length || strncmp(blanks[i].name, blank, length) != 0) {
            continue;
        }
        if (blanks[i].number) {
            g_string_append_printf(path, "%0*u", (int)MIN(width, MAX_WIDTH), *blanks[i].number);
        } else if (blanks[i].text) {
            g_string_append(path, blanks[i].text);
        }
        return blanks[i].number || blanks[i].text;
    }
    return false;
}

char *path_template_fill(const char *template, const PathValues *values)
{
    GString *path = g_string_new(NULL);
    for (const char *at = text_or(template, ""); *at; at++) {
        const char *close = at[0] == '{' && at[1] != '{' ? strchr(at, '}') : NULL;
        g_autofree char *blank = close ? g_strndup(at + 1, close - at - 1) : NULL;
        if (blank && append_blank(path, blank, values)) {
            at = close;
        } else {
            g_string_append_c(path, *at);
            at += at[0] == '{' && at[1] == '{';
        }
    }
    return g_string_free(path, FALSE);
}

void path_template_append_literal(GString *template, const char *text, gssize length)
{
    for (const char *at = text; *at && (length < 0 || at < text + length); at++) {
        if (*at == '{') {
            g_string_append_c(template, '{');
        }
        g_string_append_c(template, *at);
    }
}
