/* objects.c - qconf's verbs for whole objects. */
#include "clients/gridengine/qconf/verbs.h"
#include "common/text.h"

#include <string.h>

/* -sconf and its kin take "global" or a host. */
static const Form *form_for(const Order *order, const char *name)
{
    return order->form == &settings_form && !g_str_equal(name, "global") ? &local_form
                                                                         : order->form;
}

static bool is_configuration(const Form *form)
{
    return form == &settings_form || form == &local_form;
}

static bool has_local_settings(const ConfigObject *host)
{
    g_auto(AttributeList) lines = {0};
    form_show(&local_form, host, &(ClusterView){0}, &lines);
    WIRE_EACH (line, &lines) {
        if (!value_is_none(line->value)) {
            return true;
        }
    }
    return false;
}

bool list_objects(const Order *order, GError **error)
{
    const Form *form = order->form;
    g_auto(Snapshot) now = {0};
    if (!snapshot_fetch(&now, order, error)) {
        return false;
    }
    bool found = false;
    WIRE_EACH (object, &now.config.objects) {
        if (g_str_equal(object->kind, form->kind) && !config_object_is_grouping(object) &&
            (form != &local_form || has_local_settings(object))) {
            printf("%s%s\n", form == &hostgroup_form ? "@" : "", config_object_name(object));
            found = true;
        }
    }
    bool is_list = form == &user_form || form == &project_form || form == &quota_form;
    return found || complain(error, "no %s%s defined", form->noun, is_list ? " list" : "");
}

static char *format_object(const Form *form, const char *name, const ConfigObject *object,
                           const ClusterView *cluster, bool to_edit)
{
    g_auto(AttributeList) lines = {0};
    form_show(form, object, cluster, &lines);
    for (const FormLine *line = form->lines; line->key; line++) {
        if (to_edit ? line->spelling == AS_REPORTED
                    : form == &local_form && value_is_none(attributes_get(&lines, line->key))) {
            attributes_set(&lines, line->key, NULL);
        }
    }
    GString *text = g_string_new(NULL);
    if (is_configuration(form)) {
        g_string_printf(text, "#%s:\n", name);
    }
    append_lines(text, form, &lines);
    g_string_append(text, is_configuration(form) ? "\n" : "");
    return g_string_free(text, FALSE);
}

static char *format_template(const Form *form, const char *name)
{
    g_auto(ConfigObjectList) objects = {0};
    ConfigObject *fresh = config_objects_add(&objects, form->kind, form_address(form, name).name);
    attributes_set(&fresh->attributes, "types", "batch interactive");
    return format_object(form, name, fresh, &(ClusterView){0}, true);
}

static const char *default_name(const Order *order)
{
    return order->form->lines->spelling == AS_NAME ? "template" : "global";
}

bool show_objects(const Order *order, GError **error)
{
    g_auto(Snapshot) now = {0};
    g_auto(TextList) names = {0};
    split_names(order->words, order->count, &names);
    if (names.len == 0 && order->form->lines->spelling == AS_NAME) {
        g_autofree char *text = format_template(order->form, default_name(order));
        return fputs(text, stdout) != EOF;
    }
    if (names.len == 0) {
        text_list_add(&names, default_name(order));
    }
    if (!snapshot_fetch(&now, order, error)) {
        return false;
    }
    WIRE_EACH (name, &names) {
        const Form *form = form_for(order, *name);
        const ConfigObject *object = find_object(&now.config, form, *name, NULL);
        if (!object || (form == &local_form && !has_local_settings(object))) {
            return report_unknown(form, *name, error);
        }
        g_autofree char *text = format_object(form, *name, object, &now.cluster, false);
        fputs(text, stdout);
    }
    return true;
}

/* ---- Adding and changing ---- */

typedef struct {
    const Order *order;
    const Form *form;
    const char *name;
    const AttributeList *given;
    const AttributeList *shown; /* or NULL */
    ClusterView cluster;
    bool existed;
} Loading;

static bool is_other_key(const Form *form, const char *key)
{
    g_auto(TextList) keys = {0};
    text_list_add_split(&keys, form->other_keys, " ");
    return text_list_contains(&keys, key) ||
           (form == &local_form &&
            (form_line(&settings_form, key, NULL) || is_other_key(&settings_form, key)));
}

/* Refuses a key that is unknown or given twice, and warns of the lines that do nothing. */
static bool check_keys(const Form *form, const AttributeList *given, GError **error)
{
    WIRE_EACH (one, given) {
        const FormLine *line = form_line(form, one->name, NULL);
        if (!line && !is_other_key(form, one->name)) {
            return form_line(form, one->name, error);
        }
        if (attributes_get(given, one->name) != one->value) {
            return error_set(error, ROTA_ERROR_INVALID, "%s is given twice", one->name);
        }
        warn_if_no_effect(line, one);
    }
    return true;
}

/* A line that is left out keeps its value, but in a configuration it goes back to its default. One
 * that is still as the editor showed it keeps what someone else has set meanwhile. */
static bool apply_line(const Config *config, const Loading *loading, const FormLine *line,
                       ConfigObject *object, GError **error)
{
    const char *given = attributes_get(loading->given, line->key);
    if (!given && is_configuration(loading->form)) {
        form_reset(line, object);
    }
    if (!given || (loading->existed && loading->shown &&
                   g_strcmp0(attributes_get(loading->shown, line->key), given) == 0)) {
        return true;
    }
    g_auto(AttributeList) before = {0};
    g_auto(AttributeList) values = {0};
    if (loading->existed) {
        form_read(line, object, &loading->cluster, &before);
    }
    if (!split_value(config, loading->form, line, given, &values, error)) {
        return false;
    }
    form_write(line, &values, &before, object);
    return true;
}

static bool edit_object(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    Loading *loading = data;
    const Form *form = loading->form;
    bool adds = order_verb(loading->order) == 'a' && form != &local_form;
    bool may_add = adds || g_str_equal(loading->order->option, "mu");
    loading->existed = find_object(config, form, loading->name, may_add ? NULL : error);
    if (adds && loading->existed) {
        return complain(error, "%s \"%s\" already exists", form->noun, loading->name);
    }
    if (!may_add && !loading->existed) {
        return false;
    }
    if (form == &local_form && order_verb(loading->order) == 'a' &&
        has_local_settings(find_object(config, form, loading->name, NULL))) {
        return complain(error, "configuration %s already exists", loading->name);
    }
    Address address = form_address(form, loading->name);
    ConfigObject *object = config_edit_object(edit, config, address.kind, address.name);
    if (config_object_is_grouping(object)) {
        return complain(error, "\"%s\" already exists as a node of the share tree", loading->name);
    }
    for (const FormLine *line = form->lines; line->key; line++) {
        if (!apply_line(config, loading, line, object, error)) {
            return false;
        }
    }
    return true;
}

static bool find_name(Loading *loading, GError **error)
{
    const Order *order = loading->order;
    const FormLine *first = order->form->lines;
    if (first->spelling != AS_NAME) {
        const char *path =
            order->count > 0 && order->form == &settings_form ? *order->words : "global";
        loading->name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
        return true;
    }
    loading->name = attributes_get(loading->given, first->key);
    if (!text_is_set(loading->name)) {
        return error_set(error, ROTA_ERROR_INVALID, "the line %s is missing", first->key);
    }
    if (order->form == &hostgroup_form && *loading->name != '@') {
        return complain(error, "host group name \"%s\" is not valid; start it with @",
                        loading->name);
    }
    return !loading->shown || order_verb(order) == 'a' ||
           g_strcmp0(attributes_get(loading->shown, first->key), loading->name) == 0 ||
           error_set(error, ROTA_ERROR_INVALID,
                     "%s can't be changed; add an object of the new name", first->key);
}

static bool load_object(const Order *order, const AttributeList *given, const AttributeList *shown,
                        GError **error)
{
    Loading loading = {.order = order, .given = given, .shown = shown};
    if (!find_name(&loading, error)) {
        return false;
    }
    loading.form = form_for(order, loading.name);
    bool loaded = check_keys(loading.form, given, error) &&
                  client_call(order->client, PROC_GET_CLUSTER, NULL, &loading.cluster, error) &&
                  config_change(order->client, edit_object, &loading, NULL, error);
    wire_clear_ClusterView(&loading.cluster);
    if (loaded && loading.form == &scheduler_form) {
        command_warn("changed scheduler configuration");
    } else if (loaded) {
        announce_change(order_verb(order) == 'a' || !loading.existed ? "added" : "modified",
                        loading.name, loading.form->noun);
    }
    return loaded;
}

/* Calls the verb with one word at a time. Only configurations come in lists. */
static bool for_each_word(const Order *order, Verb *verb, GError **error)
{
    if (order->form != &settings_form || order->count == 0) {
        return verb(order, error);
    }
    g_auto(TextList) words = {0};
    for (guint i = 0; i < order->count; i++) {
        text_list_add_split(&words, order->words[i], ",");
    }
    WIRE_EACH (word, &words) {
        if (!verb(&(Order){order->client, order->option, order->form, word, 1}, error)) {
            return false;
        }
    }
    return true;
}

static bool load_one_file(const Order *order, GError **error)
{
    return load_file(order, order->words[0], load_object, error);
}

bool object_from_file(const Order *order, GError **error)
{
    return for_each_word(order, load_one_file, error);
}

static bool edit_one(const Order *order, GError **error)
{
    const char *name = order->count > 0 ? order->words[0] : default_name(order);
    const Form *form = form_for(order, name);
    g_auto(Snapshot) now = {0};
    if (!snapshot_fetch(&now, order, error)) {
        return false;
    }
    /* -ae takes a host as its model. */
    const ConfigObject *object = find_object(&now.config, form, name, NULL);
    if (!object && order_verb(order) != 'a' && form != &userset_form) {
        return report_unknown(form, name, error);
    }
    g_autofree char *text = object ? format_object(form, name, object, &now.cluster, true)
                                   : format_template(form, name);
    return load_from_editor(order, text, load_object, error);
}

bool object_in_editor(const Order *order, GError **error)
{
    return for_each_word(order, edit_one, error);
}

/* ---- Deleting ---- */

typedef struct {
    const Form *form;
    TextList names;
} Removal;

static bool edit_removal(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    const Removal *removal = data;
    WIRE_EACH (name, &removal->names) {
        if (!find_object(config, removal->form, *name, error)) {
            return false;
        }
        Address address = form_address(removal->form, *name);
        if (!address.name) {
            return error_set(error, ROTA_ERROR_INVALID, "the global host can't be deleted");
        }
        if (removal->form != &local_form) {
            config_objects_add(&edit->removals, address.kind, address.name);
            continue;
        }
        ConfigObject *host = config_edit_object(edit, config, address.kind, address.name);
        for (const FormLine *line = local_form.lines; line->key; line++) {
            form_reset(line, host);
        }
    }
    return true;
}

/* Scripts know an object that is in use by Grid Engine's word for it. */
static bool rephrase_refusal(const Form *form, const TextList *names, GError *refusal,
                             GError **error)
{
    g_auto(GStrv) user = g_regex_split_simple(
        "still in use; without it, (\\w+) ([^ :]+):", refusal->message, G_REGEX_RAW, 0);
    if (g_strv_length(user) < 3) {
        g_propagate_error(error, refusal);
        return false;
    }
    g_error_free(refusal);
    g_autofree char *joined = text_list_join(names, ",");
    return complain(error, "denied: %s \"%s\" is still referenced in %s \"%s%s\"", form->noun,
                    joined, user[1], g_str_equal(user[1], hostgroup_form.kind) ? "@" : "", user[2]);
}

bool delete_objects(const Order *order, GError **error)
{
    g_auto(TextList) names = {0};
    split_names(order->words, order->count, &names);
    g_autoptr(GError) refusal = NULL;
    if (!config_change(order->client, edit_removal, &(Removal){order->form, names}, NULL,
                       &refusal)) {
        return rephrase_refusal(order->form, &names, g_steal_pointer(&refusal), error);
    }
    WIRE_EACH (name, &names) {
        announce_change("removed", *name,
                        order->form == &hostgroup_form ? "host group entry"
                        : order->form == &host_form    ? "execution host"
                                                       : order->form->noun);
    }
    return true;
}
