/* modify.c - sacctmgr modify. */
#include "clients/slurm/sacctmgr/change.h"
#include "clients/slurm/status/job_facts.h"

#include <pwd.h>

/* What was done to the objects themselves, and to their associations. */
typedef struct {
    const Change *change;
    GString *own;
    GString *associations;
} Tally;

typedef bool Modifier(const Tally *tally, const Association *association, GError **error);

static bool modify_account(const Tally *tally, const Association *association, GError **error)
{
    const Change *change = tally->change;
    if (association->user) {
        return true;
    }
    if (!association->project) {
        return change->ask->accounts.len == 0 ||
               error_set(
                   error, ROTA_ERROR_INVALID,
                   "the root account has no settings; limit the whole cluster with a <quota>");
    }
    const char *name = association_account(association);
    const char *parent = attributes_get(&association->project->attributes, "parent");
    AttributeList *attributes = &change_object(change, "project", name)->attributes;
    int own = change_store(change, IN_PROJECT, attributes, NULL, error);
    int limits =
        own < 0 ? -1 : change_store(change, IN_ASSOCIATION, attributes, association, error);
    bool moves = change_value(change, "parent") != NULL;
    if (own > moves) {
        g_string_append_printf(tally->own, "  %s\n", name);
    }
    if (limits > 0 || moves) {
        g_string_append_printf(tally->associations, "  C = %-10s A = %s of %s\n", CLUSTER_NAME,
                               name, text_or(parent, ROOT_ACCOUNT));
    }
    return limits >= 0;
}

static bool modify_user_itself(const Tally *tally, const char *user, GError **error)
{
    const Change *change = tally->change;
    const char *account = change_value(change, "default-project");
    const ConfigObject *project =
        config_objects_find(&change->config->objects, "project", text_or(account, ""));
    if (account && (!project || !config_object_member(project, user))) {
        return complain(error,
                        " Can't modify because these users aren't associated with new default "
                        "account '%s'...\n  U = %s C = " CLUSTER_NAME,
                        account, user);
    }
    int count = change_store(change, IN_USER, &change_object(change, "user", user)->attributes,
                             NULL, error);
    g_autofree char *line = g_strdup_printf("  %s\n", user);
    if (count > 0 && !strstr(tally->own->str, line)) {
        g_string_append(tally->own, line);
    }
    return count >= 0 && change_admin_level(change, user, error);
}

static bool modify_user(const Tally *tally, const Association *association, GError **error)
{
    const Change *change = tally->change;
    const char *user = association->user;
    if (!user || !modify_user_itself(tally, user, error)) {
        return !user;
    }
    const char *account = association_account(association);
    AttributeList *attributes =
        association->project
            ? &config_object_member(change_object(change, "project", account), user)->attributes
            : &change_object(change, "user", user)->attributes;
    int count = change_store(change, IN_ASSOCIATION, attributes, association, error);
    if (count > 0) {
        g_string_append_printf(tally->associations, "  C = %-10s A = %-20s U = %-9s\n",
                               CLUSTER_NAME, account, user);
    }
    return count >= 0;
}

/* Any Unix user may submit, and so has settings even without an association. */
static void add_strangers(const Change *change, Associations *all)
{
    WIRE_EACH (name, &change->ask->users) {
        bool known = false;
        WIRE_EACH (association, all) {
            known = known || g_strcmp0(association->user, *name) == 0;
        }
        if (!known && getpwnam(*name)) {
            *WIRE_PUSH(all) = (Association){NULL, *name};
        }
    }
}

static bool modify_associations(const Change *change, GError **error)
{
    bool of_users = change->ask->entity == ENTITY_USER;
    Modifier *modify = of_users ? modify_user : modify_account;
    g_autoptr(GString) own = g_string_new(NULL);
    g_autoptr(GString) associations = g_string_new(NULL);
    Associations all = tree_associations(change->config);
    add_strangers(change, &all);
    bool modified = true;
    WIRE_EACH (association, &all) {
        modified = modified && (!association_is_asked(association, change->ask) ||
                                modify(&(Tally){change, own, associations}, association, error));
    }
    g_free(all.val);
    const char *noun = of_users ? "user" : "account";
    if (own->len > 0) {
        g_string_append_printf(change->story, " Modified %ss...\n%s", noun, own->str);
    }
    if (associations->len > 0) {
        g_string_append_printf(change->story, " Modified %s associations...\n%s", noun,
                               associations->str);
    }
    return modified;
}

static bool modify_classes(const Change *change, GError **error)
{
    const TextList *names = &change->ask->qos;
    if (text_list_contains(names, NORMAL_QOS)) {
        change_make_normal(change);
    }
    WIRE_EACH (class, &change->config->objects) {
        if (is_kind(class, "class") && names_choose(names, config_object_name(class))) {
            change_object(change, "class", config_object_name(class));
        }
    }
    g_string_append(change->story, change->edit->objects.len > 0 ? " Modified qos...\n" : "");
    WIRE_EACH (class, &change->edit->objects) {
        g_string_append_printf(change->story, "  %s\n", config_object_name(class));
        if (change_store(change, IN_CLASS, &class->attributes, NULL, error) < 0) {
            return false;
        }
    }
    return true;
}

static bool is_asked(const Ask *ask, const ShareView *node)
{
    return text_is_set(node->user) == (ask->entity == ENTITY_USER) &&
           names_choose(&ask->accounts, text_or(node->project, ROOT_ACCOUNT)) &&
           names_choose(&ask->users, node->user);
}

/* Usage is no part of the configuration, so this is a change of its own. */
static bool clear_usage(const Ask *ask, const char *value, GError **error)
{
    if (!g_str_equal(value, "0") || ask->settings.len > 1) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "Raw usage can only be set to 0 (zero), and with no other setting");
    }
    if (ask->read_only) {
        return complain(error, "Can't run this command in readonly mode.");
    }
    g_auto(ShareViewList) nodes = {0};
    if (!client_call(ask->client, PROC_GET_SHARES, NULL, &nodes, error)) {
        return false;
    }
    bool found = false;
    WIRE_EACH (node, &nodes) {
        found = found || is_asked(ask, node);
        if (is_asked(ask, node) &&
            !client_call(ask->client, PROC_CLEAR_USAGE, &(ShareNode){node->project, node->user},
                         NULL, error)) {
            return change_refused(error);
        }
    }
    return found || complain(error, " Nothing modified");
}

bool verb_modify(const Ask *ask, GError **error)
{
    if (ask->settings.len == 0) {
        return complain(error, " You didn't give me anything to set");
    }
    if (ask->accounts.len + ask->users.len + ask->qos.len + ask->clusters.len == 0) {
        return complain(error, " No conditions given; for all of them write cluster=" CLUSTER_NAME);
    }
    WIRE_EACH (setting, &ask->settings) {
        if (setting->key->kind == KEY_USAGE) {
            return clear_usage(ask, setting->value, error);
        }
    }
    return change_run(ask, ask->entity == ENTITY_QOS ? modify_classes : modify_associations,
                      " Nothing modified", error);
}
