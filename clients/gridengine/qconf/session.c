/* session.c - what qconf's verbs share: names, messages, files and the editor. */
#include "clients/dialect/script.h"
#include "clients/editor.h"
#include "clients/gridengine/qconf/verbs.h"
#include "common/text.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool snapshot_fetch(Snapshot *snapshot, const Order *order, GError **error)
{
    return client_call(order->client, PROC_GET_CONFIG, &(ConfigQuery){true}, &snapshot->config,
                       error) &&
           client_call(order->client, PROC_GET_CLUSTER, NULL, &snapshot->cluster, error);
}

void snapshot_clear(Snapshot *snapshot)
{
    wire_clear_Config(&snapshot->config);
    wire_clear_ClusterView(&snapshot->cluster);
}

char *describe_change(const char *verb, const char *name, const char *noun)
{
    const char *preposition = *verb == 'a' ? "to" : *verb == 'm' ? "in" : "from";
    return g_strdup_printf("%s@%s %s \"%s\" %s %s list", g_get_user_name(), g_get_host_name(), verb,
                           name, preposition, noun);
}

void announce_change(const char *verb, const char *name, const char *noun)
{
    g_autofree char *message = describe_change(verb, name, noun);
    bool is_output = (g_str_equal(noun, user_form.noun) && *verb != 'r') ||
                     (g_str_equal(noun, quota_form.noun) && *verb == 'a');
    console_say(is_output ? stdout : stderr, "%s", message);
}

bool has_no_effect(const FormLine *line, const Attribute *given)
{
    return line ? line->spelling == AS_FIXED &&
                      g_ascii_strcasecmp(given->value, text_or(line->fallback, "NONE")) != 0
                : !value_is_none(given->value);
}

void warn_if_no_effect(const FormLine *line, const Attribute *given)
{
    if (has_no_effect(line, given)) {
        command_warn("warning: \"%s %s\" has no effect in Rota%s", given->name, given->value,
                     line ? "" : ", and is not kept");
    }
}

const ConfigObject *find_object(const Config *config, const Form *form, const char *name,
                                GError **error)
{
    static const ConfigObject empty;
    Address address = form_address(form, name);
    const ConfigObject *object = config_objects_find(&config->objects, address.kind, address.name);
    if (object ? config_object_is_grouping(object) : address.name != NULL) {
        (void)complain(error, "denied: %s \"%s\" does not exist",
                       g_str_equal(form->kind, "host") ? "execution host" : form->noun, name);
        return NULL;
    }
    return object ? object : &empty;
}

bool report_unknown(const Form *form, const char *name, GError **error)
{
    if (form->unknown) {
        return complain(error, "%s %s", name, form->unknown);
    }
    if (form == &local_form) {
        return complain(error, "configuration %s not defined", name);
    }
    return complain(error, "%s \"%s\" does not exist",
                    form == &queue_form       ? "Cluster queue entry"
                    : form == &hostgroup_form ? "Host group"
                                              : "denied: access list",
                    name);
}

void spell_out_complexes(const Config *config, char **list)
{
    g_auto(TextList) items = {0};
    value_split_items(*list, &items);
    WIRE_EACH (item, &items) {
        size_t length = strcspn(*item, "=");
        g_autofree char *name = g_strndup(*item, length);
        WIRE_EACH (object, &config->objects) {
            if (g_str_equal(object->kind, "complex") &&
                g_strcmp0(attributes_get(&object->attributes, "shortcut"), name) == 0) {
                g_autofree char *short_item = *item;
                *item = g_strconcat(config_object_name(object), short_item + length, NULL);
                break;
            }
        }
    }
    if (items.len > 0) {
        g_free(*list);
        *list = text_list_join(&items, ",");
    }
}

bool split_value(const Config *config, const Form *form, const FormLine *line, const char *value,
                 AttributeList *values, GError **error)
{
    g_autofree char *pattern =
        line->conversion ? g_strconcat("^(", line->conversion->pattern, ")$", NULL) : NULL;
    if (pattern && !g_regex_match_simple(pattern, text_or(value, ""), G_REGEX_RAW, 0)) {
        return error_set(error, ROTA_ERROR_INVALID, "%s can't be \"%s\"; write it like %s",
                         line->key, text_or(value, ""), line->conversion->example);
    }
    if (line->conversion == &usage_weights &&
        g_regex_match_simple("io=[0.]*[1-9]", value, G_REGEX_RAW, 0)) {
        command_warn("warning: io in %s has no effect in Rota", line->key);
    }
    if (form != &queue_form || line->spelling == AS_HOSTS) {
        attributes_set(values, "", text_or(value, "NONE"));
    } else if (!value_split_scopes(value, values, error)) {
        return false;
    }
    WIRE_EACH (one, values) {
        if (line->spelling == AS_PAIRS || line->spelling == AS_RESOURCES) {
            spell_out_complexes(config, &one->value);
        }
    }
    return true;
}

void append_lines(GString *text, const Form *form, const AttributeList *lines)
{
    WIRE_EACH (shown, lines) {
        const FormLine *line = form_line(form, shown->name, NULL);
        g_autofree char *start = g_strdup_printf("%-*s ", form->key_width, shown->name);
        form_append_line(text, start, shown->value, (int)strlen(start),
                         line && (line->spelling >= AS_WORDS || line->spelling == AS_REPORTED));
    }
}

void split_names(char **words, guint count, TextList *names)
{
    for (guint i = 0; i < count; i++) {
        text_list_add_split(names, words[i], ", ");
    }
}

char **find_item(const TextList *items, const char *item)
{
    size_t length = strcspn(item, "=");
    WIRE_EACH (other, items) {
        if (strcspn(*other, "=") == length && strncmp(*other, item, length) == 0) {
            return other;
        }
    }
    return NULL;
}

void remove_item(TextList *items, char **item)
{
    g_free(*item);
    items->len--;
    memmove(item, item + 1, (items->val + items->len - item) * sizeof *item);
}

static bool read_lines(const char *path, AttributeList *lines, GError **error)
{
    g_autofree char *text = script_read(path, error);
    if (text) {
        form_parse(text, lines);
    }
    return text != NULL;
}

bool load_file(const Order *order, const char *path, Loader *load, GError **error)
{
    g_auto(AttributeList) given = {0};
    return read_lines(path, &given, error) && load(order, &given, NULL, error);
}

static int64_t modified_ns(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return status.st_mtim.tv_sec * G_GINT64_CONSTANT(1000000000) + status.st_mtim.tv_nsec;
}

bool load_from_editor(const Order *order, const char *text, Loader *load, GError **error)
{
    g_autofree char *path = editor_write_draft("qconf-XXXXXX", text, error);
    if (!path) {
        return false;
    }
    int64_t written_ns = modified_ns(path);
    g_auto(AttributeList) shown = {0};
    g_auto(AttributeList) given = {0};
    form_parse(text, &shown);
    bool loaded = editor_open(path, error) && read_lines(path, &given, error);

    /* Grid Engine does not mind if a queue, a host group or the complexes were not saved. */
    if (loaded && modified_ns(path) == written_ns &&
        wire_equal(WIRE(AttributeList), &shown, &given) && order->form &&
        order->form != &queue_form && order->form != &hostgroup_form) {
        unlink(path);
        return complain(error, "%s unchanged",
                        order->form == &settings_form ? "configuration" : "file");
    }
    if (!loaded || !load(order, &given, &shown, error)) {
        command_warn("Nothing was changed. Your text is in %s.", path);
        return false;
    }
    unlink(path);
    return true;
}
