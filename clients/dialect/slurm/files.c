#include "clients/dialect/slurm/files.h"

#include "clients/dialect/script.h"
#include "clients/dialect/values.h"
#include "common/path_template.h"
#include "common/text.h"

bool slurm_set_chdir(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GString) template = g_string_new(NULL);
    path_template_append_literal(template, value, -1);
    draft_set_workdir(draft, template->str);
    return true;
}

/* Appends what follows a %, and returns how much of the text that took. */
static size_t append_pattern(GString *template, const char *text)
{
    static const char letters[] = "AjJaNux";
    static const char *const blanks[] = {"job", "alias", "alias", "task", "host", "user", "name"};
    char *letter = NULL;
    guint64 digits = g_ascii_isdigit(*text) ? g_ascii_strtoull(text, &letter, 10) : 0;
    int width = (int)MIN(digits, 10);
    letter = letter ? letter : (char *)text;

    if (*letter && strchr(letters, *letter)) {
        g_string_append_printf(template, "{%s", blanks[strchr(letters, *letter) - letters]);
        if (width > 0) {
            g_string_append_printf(template, ":%d", width);
        }
        g_string_append(template, *letter == 'a' ? "|4294967294}" : "}");
    } else if (*letter == 'n' || *letter == 't') {
        g_string_append_printf(template, "%0*d", width, 0);
    } else if (*letter == 's') {
        g_string_append(template, "batch");
    } else {
        g_string_append_c(template, '%');
        return *text == '%';
    }
    return letter - text + 1;
}

static bool set_path(char **field, const char *value)
{
    bool literal = strchr(value, '\\');
    GString *template = g_string_new(NULL);
    for (const char *at = g_ascii_strcasecmp(value, "none") == 0 ? "/dev/null" : value; *at; at++) {
        if (*at == '%' && !literal) {
            at += append_pattern(template, at + 1);
        } else if (*at != '\\') {
            path_template_append_literal(template, at, 1);
        }
    }
    g_free(*field);
    *field = g_string_free(template, FALSE);
    return true;
}

bool slurm_set_input(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    return set_path(&draft->spec.input.path, value);
}

bool slurm_set_output(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    return set_path(&draft->spec.output.path, value);
}

bool slurm_set_error(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    draft->spec.join_output = value[0] == '\0';
    return set_path(&draft->spec.error.path, value);
}

bool slurm_set_open_mode(Draft *draft, const char *value, GError **error)
{
    g_autofree char *mode = g_ascii_strdown(value, -1);
    draft->spec.truncate_output = mode[0] == 't';
    return (mode[0] && (g_str_has_prefix("append", mode) || g_str_has_prefix("truncate", mode))) ||
           error_set(error, ROTA_ERROR_INVALID, "\"%s\" is neither append nor truncate", value);
}

bool slurm_set_export(Draft *draft, const char *value, GError **error)
{
    g_auto(TextList) items = {0};
    value_split_assignments(value, &items);
    wire_clear(WIRE(TextList), &draft->variables);
    draft->export_all = false;
    WIRE_EACH (item, &items) {
        if (g_ascii_strcasecmp(*item, "ALL") == 0) {
            draft->export_all = true;
        } else if ((*item)[0] == '=') {
            return error_set(error, ROTA_ERROR_INVALID, "\"%s\" has a value with no name", value);
        } else if (g_ascii_strcasecmp(*item, "NONE") != 0) {
            text_list_add(&draft->variables, *item);
        }
    }
    return true;
}

bool slurm_set_export_file(Draft *draft, const char *value, GError **error)
{
    if (draft->purpose == DRAFT_TRANSLATE) {
        return true;
    }
    g_autofree char *path = g_strconcat(value_is_number(value) ? "/dev/fd/" : "", value, NULL);
    g_autoptr(GString) text = script_read_bytes(path, error);
    if (!text) {
        return false;
    }
    draft->export_all = draft->export_all && draft_earlier(draft, "export");
    for (const char *entry = text->str; entry < text->str + text->len; entry += strlen(entry) + 1) {
        if (entry[0] != '\0' && (entry[0] == '=' || !strchr(entry, '='))) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "%s holds more than NAME=VALUE entries with a NUL after each", value);
        }
        text_list_add_split(&draft->variables, entry, "");
    }
    return true;
}
