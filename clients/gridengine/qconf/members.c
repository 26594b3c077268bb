/* members.c - qconf's verbs for one attribute, or for the members of a list. */
#include "clients/gridengine/qconf/verbs.h"
#include "clients/report/print.h"
#include "common/text.h"

#include <string.h>

typedef struct {
    const Order *order;
    const Form *form;
    const FormLine *line;
    TextList names; /* of the objects */
    TextList notes; /* to print once the change is made */
    bool partly_failed;
} Change;

static void change_clear(Change *change)
{
    wire_clear_TextList(&change->names);
    wire_clear_TextList(&change->notes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Change, change_clear)

#define add_note(change, ...) (*WIRE_PUSH(&(change)->notes) = g_strdup_printf(__VA_ARGS__))

/* Finds an item by its name, which ends at any =. */
static char **find_item(const TextList *items, const char *item)
{
    size_t length = strcspn(item, "=");
    WIRE_EACH (other, items) {
        if (strcspn(*other, "=") == length && strncmp(*other, item, length) == 0) {
            return other;
        }
    }
    return NULL;
}

static void remove_item(TextList *items, char **item)
{
    g_free(*item);
    items->len--;
    memmove(item, item + 1, (items->val + items->len - item) * sizeof *item);
}

static void change_item(Change *change, const char *name, TextList *items, const char *item)
{
    char verb = *change->order->option;
    char **found = find_item(items, item);
    int length = (int)strcspn(item, "=");
    const char *key = change->line->key;
    if (verb == 'd' && found) {
        remove_item(items, found);
    } else if (verb == 'd') {
        add_note(change, "\"%.*s\" does not exist in \"%s\" of \"%s\"", length, item, key, name);
    } else if (verb == 'a' && found) {
        add_note(change, "No modification because \"%.*s\" already exists in \"%s\" of \"%s\"",
                 length, item, key, name);
    } else if (found) {
        text_set(found, item);
    } else {
        if (verb == 'm') {
            add_note(change, "Unable to find \"%.*s\" in \"%s\" of \"%s\" - Adding new element.",
                     length, item, key, name);
        }
        text_list_add(items, item);
    }
}

static void split_items(const char *value, TextList *items)
{
    if (g_ascii_strcasecmp(value, "NONE") != 0) {
        text_list_add_split(items, value, ", ");
    }
}

/* The attribute's new value. The caller frees it. */
static char *changed_value(Change *change, const char *name, const ConfigObject *object)
{
    const char *value = change->order->words[2];
    if (*change->order->option == 'r' || change->line->spelling < AS_WORDS) {
        return g_strdup(value);
    }
    g_auto(ConfigObject) shown = {0};
    g_auto(TextList) items = {0};
    g_auto(TextList) given = {0};
    form_show(change->form, object, &(ClusterView){0}, &shown.attributes);
    split_items(attributes_get(&shown.attributes, change->line->key), &items);
    split_items(value, &given);
    WIRE_EACH (item, &given) {
        change_item(change, name, &items, *item);
    }
    return text_list_join(&items, " ");
}

static bool edit_attribute(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    Change *change = data;
    wire_clear_TextList(&change->notes);
    WIRE_EACH (name, &change->names) {
        if (!find_object(config, change->form, *name, error)) {
            return false;
        }
        Address address = form_address(change->form, *name);
        ConfigObject *object = config_edit_object(edit, config, address.kind, address.name);
        g_autofree char *value = changed_value(change, *name, object);
        if (!form_set(change->line, value, object, error)) {
            return false;
        }
        *WIRE_PUSH(&change->notes) = describe_change("modified", *name, change->form->noun);
    }
    return true;
}

bool change_attribute(const Order *order, GError **error)
{
    g_auto(Change) change = {order, form_find(order->words[0])};
    if (!change.form) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "\"%s\" is no kind of object; write queue, pe, exechost, hostgroup or "
                         "userset",
                         order->words[0]);
    }
    change.line = form_line(change.form, order->words[1], error);
    if (!change.line) {
        return false;
    }
    Spelling spelling = change.line->spelling;
    if (spelling == AS_NAME || spelling == AS_REPORTED) {
        return error_set(error, ROTA_ERROR_INVALID, "%s can't be changed", change.line->key);
    }
    if (*order->option == 'd' && spelling < AS_WORDS) {
        return error_set(error, ROTA_ERROR_INVALID, "%s is no list; set it with -rattr",
                         change.line->key);
    }

    split_names(order->words + 3, order->count - 3, &change.names);
    if (!config_change(order->client, edit_attribute, &change, NULL, error)) {
        return false;
    }
    WIRE_EACH (note, &change.notes) {
        print_text(*note);
        putchar('\n');
    }
    return true;
}

static void note_member(Change *change, const char *user, const char *list, bool changed)
{
    bool adds = *change->order->option == 'a';
    change->partly_failed |= !changed;
    if (change->form == &userset_form && changed) {
        add_note(change, "%s \"%s\" %s access list \"%s\"", adds ? "added" : "deleted user", user,
                 adds ? "to" : "from", list);
    } else if (change->form == &userset_form) {
        add_note(change, "%s\"%s\" is %s in access list \"%s\"", adds ? "" : "user ", user,
                 adds ? "already" : "not", list);
    } else if (changed) {
        *WIRE_PUSH(&change->notes) = describe_change(adds ? "added" : "removed", user, "manager");
    } else {
        add_note(change, "%smanager \"%s\" %s", adds ? "" : "denied: ", user,
                 adds ? "already exists" : "does not exist");
    }
}

static bool edit_members(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    Change *change = data;
    bool adds = *change->order->option == 'a';
    const char *attribute = change->form == &userset_form ? "members" : "managers";
    g_auto(TextList) users = {0};
    split_names(change->order->words, 1, &users);
    wire_clear_TextList(&change->notes);
    change->partly_failed = false;

    WIRE_EACH (name, &change->names) {
        if (!adds && !find_object(config, change->form, *name, error)) {
            return false;
        }
        Address address = form_address(change->form, *name);
        ConfigObject *object = config_edit_object(edit, config, address.kind, address.name);
        g_auto(TextList) members = {0};
        text_list_add_split(&members, attributes_get(&object->attributes, attribute), " ");
        WIRE_EACH (user, &users) {
            char **found = find_item(&members, *user);
            note_member(change, *user, *name, adds == !found);
            if (adds && !found) {
                text_list_add(&members, *user);
            } else if (!adds && found) {
                remove_item(&members, found);
            }
        }
        g_autofree char *words = text_list_join(&members, " ");
        attributes_set(&object->attributes, attribute, words);
    }
    return true;
}

bool change_members(const Order *order, GError **error)
{
    g_auto(Change) change = {order, order->form};
    if (order->form == &userset_form) {
        split_names(order->words + 1, order->count - 1, &change.names);
    } else {
        text_list_add(&change.names, "global");
    }
    if (!config_change(order->client, edit_members, &change, NULL, error)) {
        return false;
    }
    WIRE_EACH (note, &change.notes) {
        command_warn("%s", *note);
    }
    return !change.partly_failed;
}
