/* objects.c - qconf's verbs for whole objects. */
#include "clients/gridengine/qconf/verbs.h"
#include "clients/report/print.h"
#include "common/hostlist.h"
#include "common/text.h"

#include <string.h>

enum { MAX_GROUP_DEPTH = 32 };

static bool fetch_config(const Order *order, Config *config, GError **error)
{
    return client_call(order->client, PROC_GET_CONFIG, &(ConfigQuery){true}, config, error);
}

static bool fetch_cluster(const Order *order, ClusterView *cluster, GError **error)
{
    return client_call(order->client, PROC_GET_CLUSTER, NULL, cluster, error);
}

bool list_objects(const Order *order, GError **error)
{
    g_auto(Config) config = {0};
    if (!fetch_config(order, &config, error)) {
        return false;
    }
    bool found = false;
    WIRE_EACH (object, &config.objects) {
        if (g_str_equal(object->kind, order->form->kind)) {
            printf("%s%s\n", order->form->prefix, config_object_name(object));
            found = true;
        }
    }
    return found || complain(error, "no %s defined", order->form->noun);
}

static bool report_unknown(const Form *form, const char *name, GError **error)
{
    if (form == &queue_form) {
        return complain(error, "No cluster queue or queue instance matches the phrase \"%s\"",
                        name);
    }
    if (form == &pe_form) {
        return complain(error, "%s is not a parallel environment", name);
    }
    if (form == &hostgroup_form) {
        return complain(error, "Host group \"%s\" does not exist", name);
    }
    return complain(error, "denied: %s \"%s\" does not exist",
                    form == &userset_form ? "access list" : form->noun, name);
}

/* The text of an object, or of a new one of that name. The caller frees it. */
static char *fetch_text(const Order *order, const char *name, bool is_new, GError **error)
{
    const Form *form = order->form;
    g_auto(Config) config = {0};
    g_auto(ClusterView) cluster = {0};
    if (!fetch_config(order, &config, error) || !fetch_cluster(order, &cluster, error)) {
        return NULL;
    }
    if (form->lines->spelling != AS_NAME && !g_str_equal(name, "global")) {
        (void)complain(error, "configuration %s not defined; all hosts share the global one", name);
        return NULL;
    }
    g_auto(ConfigObjectList) fresh = {0};
    const ConfigObject *object =
        is_new ? config_objects_add(&fresh, form->kind, form_address(form, name).name)
               : find_object(&config, form, name, NULL);
    if (!object) {
        report_unknown(form, name, error);
        return NULL;
    }
    g_auto(ConfigObject) shown = {0};
    form_show(form, object, &cluster, &shown.attributes);
    return form_format(form, &shown.attributes);
}

static const char *default_name(const Order *order)
{
    return order->form->lines->spelling == AS_NAME ? "template" : "global";
}

bool show_objects(const Order *order, GError **error)
{
    g_auto(TextList) names = {0};
    split_names(order->words, order->count, &names);
    bool is_template = names.len == 0 && order->form->lines->spelling == AS_NAME;
    if (names.len == 0) {
        text_list_add(&names, default_name(order));
    }
    WIRE_EACH (name, &names) {
        g_autofree char *text = fetch_text(order, *name, is_template, error);
        if (!text) {
            return false;
        }
        fputs(text, stdout);
    }
    return true;
}

static void print_tree(const Config *config, const char *name, int depth)
{
    printf("%*s%s\n", 3 * depth, "", name);
    const ConfigObject *group =
        *name == '@' ? find_object(config, &hostgroup_form, name, NULL) : NULL;
    g_auto(TextList) members = {0};
    if (group && depth < MAX_GROUP_DEPTH) {
        hostlist_expand(text_or(attributes_get(&group->attributes, "hosts"), ""), &members, NULL);
    }
    WIRE_EACH (member, &members) {
        print_tree(config, *member, depth + 1);
    }
}

static bool fetch_group(const Order *order, Config *config, GError **error)
{
    return fetch_config(order, config, error) &&
           (find_object(config, &hostgroup_form, order->words[0], NULL) ||
            report_unknown(&hostgroup_form, order->words[0], error));
}

bool show_group_tree(const Order *order, GError **error)
{
    g_auto(Config) config = {0};
    if (!fetch_group(order, &config, error)) {
        return false;
    }
    print_tree(&config, order->words[0], 0);
    return true;
}

bool show_group_hosts(const Order *order, GError **error)
{
    g_auto(Config) config = {0};
    g_auto(ClusterView) cluster = {0};
    if (!fetch_group(order, &config, error) || !fetch_cluster(order, &cluster, error)) {
        return false;
    }
    const char *separator = "";
    WIRE_EACH (host, &cluster.hosts) {
        if (text_list_contains(&host->groups, form_address(&hostgroup_form, *order->words).name)) {
            printf("%s%s", separator, host->name);
            separator = " ";
        }
    }
    putchar('\n');
    return true;
}

bool show_managers(const Order *order, GError **error)
{
    g_auto(Config) config = {0};
    if (!fetch_config(order, &config, error)) {
        return false;
    }
    g_auto(TextList) managers = {0};
    const ConfigObject *settings = find_object(&config, &settings_form, "", NULL);
    text_list_add_split(&managers, attributes_get(&settings->attributes, "managers"), " ");
    if (!text_list_contains(&managers, "root")) {
        puts("root");
    }
    WIRE_EACH (manager, &managers) {
        print_text(*manager);
        putchar('\n');
    }
    return true;
}

typedef struct {
    const Order *order;
    const char *name;
    bool is_new;
    const AttributeList *given;
    const AttributeList *shown; /* or NULL */
    ClusterView cluster;
} Loading;

/* A line that reads as it was shown leaves its attribute alone, since what is shown may only
 * approximate that. */
static bool edit_object(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    const Loading *loading = data;
    const Form *form = loading->order->form;
    const ConfigObject *original =
        find_object(config, form, loading->name, loading->is_new ? NULL : error);
    if (loading->is_new && original) {
        return complain(error, "%s \"%s\" already exists", form->noun, loading->name);
    }
    if (!loading->is_new && !original) {
        return false;
    }

    Address address = form_address(form, loading->name);
    ConfigObject *object = config_edit_object(edit, config, address.kind, address.name);
    g_auto(ConfigObject) current = {0};
    if (original) {
        form_show(form, original, &loading->cluster, &current.attributes);
    }
    const AttributeList *shown = original && loading->shown ? loading->shown : &current.attributes;
    WIRE_EACH (given, loading->given) {
        const FormLine *line = form_line(form, given->name, error);
        if (!line || (g_strcmp0(attributes_get(shown, given->name), given->value) != 0 &&
                      !form_set(line, given->value, object, error))) {
            return false;
        }
    }
    return true;
}

static bool load_object(const Order *order, const AttributeList *given, const AttributeList *shown,
                        GError **error)
{
    const FormLine *first = order->form->lines;
    const char *name = first->spelling == AS_NAME ? attributes_get(given, first->key) : "global";
    bool is_new = g_ascii_tolower(*order->option) == 'a';
    if (!text_is_set(name)) {
        return error_set(error, ROTA_ERROR_INVALID, "required attribute \"%s\" is missing",
                         first->key);
    }
    if (shown && !is_new && first->spelling == AS_NAME &&
        g_strcmp0(name, attributes_get(shown, first->key)) != 0) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "%s can't be changed; add an object of the new name", first->key);
    }

    Loading loading = {order, name, is_new, given, shown};
    bool loaded = fetch_cluster(order, &loading.cluster, error) &&
                  config_change(order->client, edit_object, &loading, NULL, error);
    wire_clear_ClusterView(&loading.cluster);
    if (loaded) {
        announce_change(is_new ? "added" : "modified", name, order->form->noun);
    }
    return loaded;
}

bool object_from_file(const Order *order, GError **error)
{
    g_autofree char *file = g_path_get_basename(order->words[0]);
    if (order->form == &settings_form && !g_str_equal(file, "global")) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "all hosts share one configuration, so name the file \"global\"");
    }
    return load_file(order, order->words[0], load_object, error);
}

bool object_in_editor(const Order *order, GError **error)
{
    const char *name = order->count > 0 ? order->words[0] : default_name(order);
    g_autofree char *text = fetch_text(order, name, *order->option == 'a', error);
    return text && load_from_editor(order, text, load_object, error);
}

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
        config_objects_add(&edit->removals, address.kind, address.name);
    }
    return true;
}

bool delete_objects(const Order *order, GError **error)
{
    g_auto(TextList) names = {0};
    split_names(order->words, order->count, &names);
    if (!config_change(order->client, edit_removal, &(Removal){order->form, names}, NULL, error)) {
        return false;
    }
    WIRE_EACH (name, &names) {
        announce_change("removed", *name,
                        order->form == &hostgroup_form ? "host group entry" : order->form->noun);
    }
    return true;
}
