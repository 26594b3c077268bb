/* attributes.c - qconf's verbs for single attributes: -[admr]attr, -[ADMR]attr and -purge. */
#include "clients/gridengine/qconf/verbs.h"
#include "clients/report/print.h"
#include "common/pattern.h"
#include "common/text.h"

#include <string.h>

typedef struct {
    char verb;
    const Form *form;
    const AttributeList *given; /* keys and values */
    TextList names;             /* of the objects */
    const Config *config;
    ClusterView cluster;
    TextList notes; /* to print once the change is made */
} Change;

static void change_clear(Change *change)
{
    wire_clear_TextList(&change->names);
    wire_clear_ClusterView(&change->cluster);
    wire_clear_TextList(&change->notes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Change, change_clear)

#define add_note(change, ...) (*WIRE_PUSH(&(change)->notes) = g_strdup_printf(__VA_ARGS__))

/* One attribute of one object. */
typedef struct {
    const FormLine *line;
    const char *name;
    const char *scope; /* a queue's host or @group, a quota's rule, or "" */
} Place;

static void change_item(Change *change, const Place *place, TextList *items, const char *item)
{
    char **found = find_item(items, item);
    int length = (int)strcspn(item, "=");
    const char *key = place->line->key;
    const char *name = change->form == &queue_form ? place->name : change->form->object;
    if (change->verb == 'd' && found) {
        remove_item(items, found);
    } else if (change->verb == 'd') {
        add_note(change, "\"%.*s\" does not exist in \"%s\" of \"%s\"", length, item, key, name);
    } else if (change->verb == 'a' && found) {
        add_note(change, "No modification because \"%.*s\" already exists in \"%s\" of \"%s\"",
                 length, item, key, name);
    } else if (found) {
        text_set(found, item);
    } else {
        if (change->verb == 'm') {
            add_note(change, "Unable to find \"%.*s\" in \"%s\" of \"%s\" - Adding new element.",
                     length, item, key, name);
        }
        text_list_add(items, item);
    }
}

/* Returns what becomes of a value, which may be NULL. The caller frees it. */
static char *changed_value(Change *change, const Place *place, const char *old, const char *value)
{
    if (change->verb == 'r' || place->line->spelling < AS_WORDS) {
        return g_strdup(value);
    }
    g_auto(TextList) items = {0};
    g_auto(TextList) given = {0};
    value_split_items(old, &items);
    value_split_items(value, &given);
    WIRE_EACH (item, &given) {
        change_item(change, place, &items, *item);
    }
    return items.len > 0 ? text_list_join(&items, " ") : g_strdup("NONE");
}

static bool change_line(Change *change, const Place *place, const char *value, ConfigObject *object,
                        GError **error)
{
    const FormLine *line = place->line;
    g_auto(AttributeList) given = {0};
    g_auto(AttributeList) before = {0};
    g_auto(AttributeList) values = {0};
    if (!split_value(change->config, change->form, line, value, &given, error)) {
        return false;
    }
    form_read(line, object, &change->cluster, &before);
    form_read(line, object, &change->cluster, &values);
    WIRE_EACH (one, &given) {
        const char *scope = text_or(one->name, place->scope);
        const char *old = attributes_get(&values, scope);
        bool removes = change->verb == 'd' && (line->spelling < AS_WORDS || !old);
        if (*scope && line->spelling == AS_HOSTS) {
            return error_set(error, ROTA_ERROR_INVALID, "%s belongs to a whole queue", line->key);
        }
        if (removes && !*scope) {
            add_note(change, "\"%s\" of \"%s\" is no list, and stays; set it with -rattr",
                     line->key, place->name);
            continue;
        }
        g_autofree char *changed = removes ? NULL : changed_value(change, place, old, one->value);
        attributes_set(&values, scope, changed);
    }
    form_write(line, &values, &before, object);
    return true;
}

/* A quota's rule goes by its name, or by its number from 1. */
static bool change_rule(Change *change, Place place, const char *value, ConfigObject *quota,
                        GError **error)
{
    place.line = &(FormLine){"limit", NULL, AS_PAIRS, "to"};
    WIRE_EACH (rule, &quota->children) {
        if (g_strcmp0(attributes_get(&rule->attributes, "name"), place.scope) == 0 ||
            g_str_equal(brief("%td", rule - quota->children.val + 1).text, place.scope)) {
            ConfigObject holder = {.attributes = rule->attributes};
            place.scope = "";
            bool changed = change_line(change, &place, value, &holder, error);
            rule->attributes = holder.attributes;
            return changed;
        }
    }
    return error_set(error, ROTA_ERROR_INVALID, "\"%s\" has no rule \"%s\"; write it like %s/1",
                     place.name, place.scope, place.name);
}

static bool change_object(Change *change, Place place, ConfigObject *object, GError **error)
{
    WIRE_EACH (given, change->given) {
        bool is_rule = change->form == &quota_form && g_str_equal(given->name, "limit");
        place.line = is_rule ? NULL : form_line(change->form, given->name, error);
        if (!(is_rule ? change_rule(change, place, given->value, object, error)
                      : place.line && change_line(change, &place, given->value, object, error))) {
            return false;
        }
    }
    return true;
}

/* Removes, from the lines that match a pattern among the keys, the values for one scope. */
static bool purge_object(Change *change, Place place, ConfigObject *object, GError **error)
{
    if (*place.scope == '\0') {
        return error_set(error, ROTA_ERROR_INVALID, "-purge takes QUEUE@HOST or QUEUE@@GROUP");
    }
    WIRE_EACH (given, change->given) {
        bool found = false;
        for (const FormLine *line = queue_form.lines; line->key; line++) {
            g_auto(AttributeList) before = {0};
            g_auto(AttributeList) values = {0};
            if (pattern_match(given->name, line->key)) {
                form_read(line, object, &change->cluster, &before);
                form_read(line, object, &change->cluster, &values);
                attributes_set(&values, place.scope, NULL);
                found |= values.len < before.len;
                form_write(line, &values, &before, object);
            }
        }
        if (!found) {
            command_warn("Attribute name (\"%s\") and/or value (\"%s\") not found", given->name,
                         place.scope);
        }
    }
    return true;
}

static bool edit_objects(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    Change *change = data;
    const Form *form = change->form;
    wire_clear_TextList(&change->notes);
    change->config = config;
    WIRE_EACH (whole, &change->names) {
        size_t length = strcspn(*whole, form == &queue_form ? "@" : "/");
        g_autofree char *name = g_strndup(*whole, length);
        Place place = {NULL, name, *whole + length + ((*whole)[length] != '\0')};
        if (!find_object(config, form, form == &queue_form || form == &quota_form ? name : *whole,
                         error)) {
            return false;
        }
        Address address = form_address(form, name);
        ConfigObject *object = config_edit_object(edit, config, address.kind, address.name);
        if (!(change->verb == 'p' ? purge_object : change_object)(change, place, object, error)) {
            return false;
        }
        *WIRE_PUSH(&change->notes) = describe_change("modified", name, form->noun);
    }
    return true;
}

static bool check_lines(const Change *change, GError **error)
{
    WIRE_EACH (given, change->given) {
        const FormLine *line = form_line(change->form, given->name, NULL);
        if (!line || change->verb == 'p') {
            continue;
        }
        if (line->spelling == AS_NAME || line->spelling == AS_REPORTED) {
            return error_set(error, ROTA_ERROR_INVALID, "%s can't be changed", line->key);
        }
        if (change->verb == 'm' && line->spelling >= AS_WORDS && value_is_none(given->value)) {
            return complain(error, "\"NONE\" is not a valid list attribute value for -mattr; empty "
                                   "a list with -rattr");
        }
        warn_if_no_effect(line, given);
    }
    return true;
}

/* The order's words are the kind, those that made `given`, and from `first_name` on the names. */
static bool carry_out(const Order *order, const AttributeList *given, guint first_name,
                      GError **error)
{
    g_auto(Change) change = {order_verb(order), form_find(order->words[0], error), given};
    split_names(order->words + first_name, order->count - first_name, &change.names);
    if (!change.form || !check_lines(&change, error) ||
        !client_call(order->client, PROC_GET_CLUSTER, NULL, &change.cluster, error) ||
        !config_change(order->client, edit_objects, &change, NULL, error)) {
        return false;
    }
    WIRE_EACH (note, &change.notes) {
        console_say(stdout, "%s", *note);
    }
    return true;
}

bool change_attribute(const Order *order, GError **error)
{
    Attribute given = {order->words[1], order->words[2]};
    return carry_out(order, &(AttributeList){.len = 1, .val = &given}, 3, error);
}

static bool load_attributes(const Order *order, const AttributeList *given,
                            G_GNUC_UNUSED const AttributeList *shown, GError **error)
{
    return carry_out(order, given, 2, error);
}

bool change_attributes_from_file(const Order *order, GError **error)
{
    return load_file(order, order->words[1], load_attributes, error);
}

bool purge_overrides(const Order *order, GError **error)
{
    if (!g_str_equal(order->words[0], queue_form.object)) {
        return error_set(error, ROTA_ERROR_INVALID, "only a queue can be purged");
    }
    g_auto(TextList) keys = {0};
    g_auto(AttributeList) given = {0};
    split_names(order->words + 1, 1, &keys);
    WIRE_EACH (key, &keys) {
        attributes_set(&given, *key, "");
    }
    return carry_out(order, &given, 2, error);
}
