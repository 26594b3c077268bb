/* members.c - qconf's verbs for the members of usersets, and for the lists of managers, operators,
 * administrative hosts and submit hosts. */
#include "clients/gridengine/qconf/verbs.h"
#include "common/hostlist.h"
#include "common/text.h"

typedef struct {
    char letter; /* that ends its options */
    const char *attribute;
    const char *noun;
    const char *host_noun; /* NULL for a list of users */
} Roster;

static const Roster rosters[] = {
    {'m', "managers", "manager"},
    {'o', "operators", "operator"},
    {'h', "admin-hosts", "administrative host", "adminhost"},
    {'s', "submit-hosts", "submit host", "submithost"},
};

typedef struct {
    const Order *order;
    bool adds;
    TextList notes; /* to print once the change is made */
    bool partly_failed;
} Change;

#define add_note(change, ...) (*WIRE_PUSH(&(change)->notes) = g_strdup_printf(__VA_ARGS__))

static const Roster *roster_of(const Order *order)
{
    const Roster *roster = rosters;
    while (roster->letter != order->option[1]) {
        roster++;
    }
    return roster;
}

const char *roster_attribute(const char *option)
{
    return roster_of(&(Order){.option = option})->attribute;
}

/* A list of hosts that is not set admits any. It then reads as this host and the execution hosts,
 * so that adding one does not shut all those out. Returns true in that case. */
static bool read_roster(const Config *config, const Roster *roster, TextList *members)
{
    const ConfigObject *settings = find_object(config, &settings_form, "", NULL);
    hostlist_expand(text_or(attributes_get(&settings->attributes, roster->attribute), ""), members,
                    NULL);
    if (!roster->host_noun || members->len > 0) {
        return false;
    }
    text_list_add(members, g_get_host_name());
    WIRE_EACH (object, &config->objects) {
        const char *name = config_object_name(object);
        if (g_str_equal(object->kind, "host") && !g_str_equal(name, g_get_host_name())) {
            text_list_add(members, name);
        }
    }
    return true;
}

static bool is_always_in(const Roster *roster, const char *name)
{
    return roster->letter == 'm' && g_str_equal(name, "root");
}

bool show_roster(const Order *order, GError **error)
{
    const Roster *roster = roster_of(order);
    g_auto(Snapshot) now = {0};
    g_auto(TextList) members = {0};
    if (!snapshot_fetch(&now, order, error)) {
        return false;
    }
    if (read_roster(&now.config, roster, &members)) {
        command_warn("warning: no %s list is set, so any other host is one too", roster->noun);
    }
    if (is_always_in(roster, "root") && !text_list_contains(&members, "root")) {
        puts("root");
    } else if (members.len == 0) {
        return complain(error, "no %s defined", roster->noun);
    }
    WIRE_EACH (member, &members) {
        console_say(stdout, "%s", *member);
    }
    return true;
}

/* Returns false if there was nothing to do. */
static bool change_member(const Change *change, TextList *members, const char *name)
{
    char **found = find_item(members, name);
    if (change->adds && !found) {
        text_list_add(members, name);
    } else if (!change->adds && found) {
        remove_item(members, found);
    }
    return change->adds == !found;
}

static void change_in_roster(Change *change, const Roster *roster, TextList *members,
                             const char *name)
{
    bool changed = !is_always_in(roster, name) && change_member(change, members, name);
    change->partly_failed |= !changed && !(change->adds && roster->host_noun);
    if (changed && change->adds && roster->host_noun) {
        add_note(change, "%s added to %s list", name, roster->noun);
    } else if (changed) {
        char *note = describe_change(change->adds ? "added" : "removed", name, roster->noun);
        *WIRE_PUSH(&change->notes) = note;
    } else if (change->adds) {
        add_note(change, "%s \"%s\" already exists", text_or(roster->host_noun, roster->noun),
                 name);
    } else if (is_always_in(roster, name)) {
        add_note(change, "may not remove user \"%s\" from manager list", name);
    } else {
        add_note(change, "denied: %s \"%s\" does not exist", roster->noun, name);
    }
}

static bool edit_roster(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    Change *change = data;
    const Roster *roster = roster_of(change->order);
    g_auto(TextList) names = {0};
    g_auto(TextList) members = {0};
    split_names(change->order->words, change->order->count, &names);
    bool was_open = read_roster(config, roster, &members);
    guint count = members.len;
    wire_clear_TextList(&change->notes);
    change->partly_failed = false;

    WIRE_EACH (name, &names) {
        change_in_roster(change, roster, &members, *name);
    }
    if (members.len == count) {
        return true;
    }
    if (roster->host_noun && members.len == 0) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "an empty %s list admits any host; keep the qmaster's host in it",
                         roster->noun);
    }
    if (was_open) {
        add_note(change, "warning: from now on only the hosts that qconf -s%c lists are %ss",
                 roster->letter, roster->noun);
    }
    g_autofree char *words = text_list_join(&members, " ");
    attributes_set(&config_edit_object(edit, config, settings_form.kind, NULL)->attributes,
                   roster->attribute, words);
    return true;
}

static void change_in_userset(Change *change, const char *list, TextList *members, const char *user)
{
    bool adds = change->adds;
    if (change_member(change, members, user)) {
        add_note(change, "%s \"%s\" %s access list \"%s\"", adds ? "added" : "deleted user", user,
                 adds ? "to" : "from", list);
    } else {
        change->partly_failed = true;
        add_note(change, "%s\"%s\" is %s in access list \"%s\"", adds ? "" : "user ", user,
                 adds ? "already" : "not", list);
    }
}

static bool edit_usersets(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    Change *change = data;
    g_auto(TextList) users = {0};
    g_auto(TextList) lists = {0};
    split_names(change->order->words, 1, &users);
    split_names(change->order->words + 1, change->order->count - 1, &lists);
    wire_clear_TextList(&change->notes);
    change->partly_failed = false;

    WIRE_EACH (list, &lists) {
        if (!change->adds && !find_object(config, &userset_form, *list, error)) {
            return false;
        }
        ConfigObject *object = config_edit_object(edit, config, userset_form.kind, *list);
        g_auto(TextList) members = {0};
        text_list_add_split(&members, attributes_get(&object->attributes, "members"), " ");
        WIRE_EACH (user, &users) {
            change_in_userset(change, *list, &members, *user);
        }
        g_autofree char *words = text_list_join(&members, " ");
        attributes_set(&object->attributes, "members", words);
    }
    return true;
}

static bool carry_out(const Order *order, ConfigEditor *make_edit, GError **error)
{
    Change change = {order, order_verb(order) == 'a'};
    bool sent = config_change(order->client, make_edit, &change, NULL, error);
    for (guint i = 0; sent && i < change.notes.len; i++) {
        command_warn("%s", change.notes.val[i]);
    }
    wire_clear_TextList(&change.notes);
    return sent && !change.partly_failed;
}

bool change_roster(const Order *order, GError **error)
{
    return carry_out(order, edit_roster, error);
}

bool change_usersets(const Order *order, GError **error)
{
    return carry_out(order, edit_usersets, error);
}
