/* complexes.c - qconf's verbs for the table of complexes. */
#include "clients/gridengine/qconf/verbs.h"
#include "common/text.h"
#include "complexes/complex.h"

#include <stdio.h>
#include <string.h>

/* The columns after the name. `words` is the core's and Grid Engine's in turn. */
static const struct {
    const char *attribute;
    int width; /* at the least */
    const char *const *words;
} columns[] = {
    {"shortcut", 10},
    {"type", 9,
     (const char *const[]){"int",     "INT",     "double",   "DOUBLE",   "memory", "MEMORY",
                           "time",    "TIME",    "bool",     "BOOL",     "string", "STRING",
                           "cstring", "CSTRING", "restring", "RESTRING", "host",   "HOST",
                           "rsmap",   "RSMAP",   NULL}},
    {"relop", 5,
     (const char *const[]){"eq", "==", "ne", "!=", "lt", "<", "le", "<=", "gt", ">", "ge",
                           ">=", "excl", "EXCL", NULL}},
    {"requestable", 11,
     (const char *const[]){"true", "YES", "false", "NO", "forced", "FORCED", "true", "Y", "false",
                           "N", "forced", "F", NULL}},
    {"consumable", 10,
     (const char *const[]){"no", "NO", "slot", "YES", "job", "JOB", "host", "HOST", "no", "N",
                           "slot", "Y", "job", "J", NULL}},
    {"default", 8},
    {"urgency", 7},
};

/* What stands for "no default" in a complex of this type. */
static const char *no_default(const char *type)
{
    if (g_str_has_suffix(type, "string") || g_str_equal(type, "host")) {
        return "NONE";
    }
    return g_str_equal(type, "time") ? "0:0:0" : "0";
}

static const char *type_of(const ConfigObject *complex)
{
    return text_or(attributes_get(&complex->attributes, "type"), "");
}

static const char *cell_of(const ConfigObject *complex, size_t column)
{
    return word_for_gridengine(
        columns[column].words,
        text_or(attributes_get(&complex->attributes, columns[column].attribute),
                no_default(type_of(complex))));
}

static void append_row(GString *text, const ConfigObject *complex, const int *widths)
{
    g_string_append_printf(text, "%-*s", widths[0], config_object_name(complex));
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        g_string_append_printf(text, " %-*s", i + 1 < G_N_ELEMENTS(columns) ? widths[i + 1] : 0,
                               cell_of(complex, i));
    }
    g_string_append_c(text, '\n');
}

/* The name's, and then those of the other columns. */
static void measure(const Config *config, int *widths)
{
    enum { LEAST_NAME = 19, MARGIN = 3 };
    widths[0] = LEAST_NAME;
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        widths[i + 1] = columns[i].width;
    }
    WIRE_EACH (object, &config->objects) {
        if (!g_str_equal(object->kind, "complex")) {
            continue;
        }
        widths[0] = MAX(widths[0], (int)strlen(config_object_name(object)) + MARGIN);
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
            widths[i + 1] = MAX(widths[i + 1], (int)strlen(cell_of(object, i)) + MARGIN);
        }
    }
}

static char *format_table(const Config *config)
{
    int widths[1 + G_N_ELEMENTS(columns)];
    measure(config, widths);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%-*s ", widths[0], "#name");
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        g_string_append_printf(text, "%-*s ", widths[i + 1], columns[i].attribute);
    }
    g_autofree char *rule = g_strnfill(text->len - 1, '-');
    g_string_append_printf(text, "\n#%s\n", rule);
    WIRE_EACH (object, &config->objects) {
        if (g_str_equal(object->kind, "complex")) {
            append_row(text, object, widths);
        }
    }
    g_string_append(text,
                    "# >#< starts a comment but comments are not saved across edits --------\n");
    return g_string_free(text, FALSE);
}

static char *fetch_table(const Order *order, GError **error)
{
    g_auto(Config) config = {0};
    return client_call(order->client, PROC_GET_CONFIG, &(ConfigQuery){true}, &config, error)
               ? format_table(&config)
               : NULL;
}

bool show_complexes(const Order *order, GError **error)
{
    g_autofree char *text = fetch_table(order, error);
    return text && fputs(text, stdout) != EOF;
}

static bool set_column(ConfigObject *complex, size_t column, const char *value, GError **error)
{
    const char *word = word_for_core(columns[column].words, value);
    if (columns[column].words && word == value) {
        return error_set(error, ROTA_ERROR_INVALID, "complex \"%s\": \"%s\" is not a valid %s",
                         config_object_name(complex), value, columns[column].attribute);
    }
    bool unset = g_str_equal(columns[column].attribute, "default") &&
                 (g_ascii_strcasecmp(value, "NONE") == 0 ||
                  g_str_equal(value, no_default(type_of(complex))));
    attributes_set(&complex->attributes, columns[column].attribute, unset ? NULL : word);
    return true;
}

bool complex_from_row(const Attribute *row, ConfigObject *complex, GError **error)
{
    g_auto(GStrv) values = g_strsplit(row->value, " ", -1);
    if (g_strv_length(values) < G_N_ELEMENTS(columns)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "complex \"%s\" needs 8 columns: name, shortcut, type, relop, "
                         "requestable, consumable, default and urgency",
                         row->name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        if (!set_column(complex, i, values[i], error)) {
            return false;
        }
    }
    return true;
}

typedef struct {
    const AttributeList *given;
    const AttributeList *shown; /* or NULL */
} Tables;

static bool is_built_in(const char *name)
{
    guint i = 0;
    while (complex_builtin_name(i) && !g_str_equal(complex_builtin_name(i), name)) {
        i++;
    }
    return complex_builtin_name(i);
}

/* Only the rows that differ from those shown are changed, and those that are gone are removed. */
static bool edit_complexes(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    const Tables *tables = data;
    g_autofree char *text = format_table(config);
    g_auto(ConfigObject) current = {0};
    form_parse(text, &current.attributes);
    const AttributeList *shown = tables->shown ? tables->shown : &current.attributes;

    WIRE_EACH (row, tables->given) {
        if (attributes_get(tables->given, row->name) != row->value) {
            return error_set(error, ROTA_ERROR_INVALID, "complex \"%s\" is given twice", row->name);
        }
        if (g_strcmp0(attributes_get(shown, row->name), row->value) != 0 &&
            !complex_from_row(row, config_edit_object(edit, config, "complex", row->name), error)) {
            return false;
        }
    }
    WIRE_EACH (row, shown) {
        if (!attributes_get(tables->given, row->name) && !is_built_in(row->name)) {
            config_objects_add(&edit->removals, "complex", row->name);
        }
    }
    return true;
}

static void warn_of_unheeded(const AttributeList *given)
{
    g_auto(TextList) missing = {0};
    for (guint i = 0; complex_builtin_name(i); i++) {
        if (!attributes_get(given, complex_builtin_name(i))) {
            text_list_add(&missing, complex_builtin_name(i));
        }
    }
    if (missing.len > 0) {
        g_autofree char *names = text_list_join(&missing, " ");
        command_warn("warning: these complexes are built in, and stay: %s", names);
    }
    WIRE_EACH (row, given) {
        g_auto(GStrv) values = g_strsplit(row->value, " ", -1);
        if (g_strv_length(values) > G_N_ELEMENTS(columns)) {
            command_warn("warning: the columns after urgency have no effect in Rota");
            break;
        }
    }
}

static bool load_complexes(const Order *order, const AttributeList *given,
                           const AttributeList *shown, GError **error)
{
    g_auto(ConfigChangeList) changes = {0};
    if (!config_change(order->client, edit_complexes, &(Tables){given, shown}, &changes, error)) {
        return false;
    }
    warn_of_unheeded(given);
    WIRE_EACH (change, &changes) {
        if (change->after) {
            announce_change(change->before || is_built_in(config_object_name(change->after))
                                ? "modified"
                                : "added",
                            config_object_name(change->after), "complex entry");
        } else if (change->before) {
            const char *name = config_object_name(change->before);
            announce_change(is_built_in(name) ? "modified" : "removed", name, "complex");
        }
    }
    if (changes.len == 0) {
        command_warn("Complex attribute configuration has not been changed");
    }
    return true;
}

bool complexes_from_file(const Order *order, GError **error)
{
    return load_file(order, order->words[0], load_complexes, error);
}

bool complexes_in_editor(const Order *order, GError **error)
{
    g_autofree char *text = fetch_table(order, error);
    return text && load_from_editor(order, text, load_complexes, error);
}
