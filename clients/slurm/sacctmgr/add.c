/* add.c - sacctmgr add. */
#include "clients/slurm/sacctmgr/change.h"
#include "clients/slurm/status/job_facts.h"

static void tell_names(const Change *change, const char *title, const TextList *names)
{
    g_string_append(change->story, names->len > 0 ? title : "");
    WIRE_EACH (name, names) {
        g_string_append_printf(change->story, "  %s\n", *name);
    }
}

static void tell_settings(const Change *change, Holder holder, int width)
{
    WIRE_EACH (setting, &change->ask->settings) {
        if (setting->key->holders & holder) {
            const char *names = setting->key->names;
            g_string_append_printf(change->story, "  %-*.*s = %s\n", width,
                                   (int)strcspn(names, " "), names, setting->value);
        }
    }
}

static void find_new(const Change *change, const char *kind, const char *implied, TextList *names)
{
    WIRE_EACH (name, ask_names(change->ask)) {
        if (!config_objects_find(&change->config->objects, kind, *name) &&
            g_strcmp0(*name, implied) != 0 && !text_list_contains(names, *name)) {
            text_list_add(names, *name);
        }
    }
}

static bool add_accounts(const Change *change, GError **error)
{
    const char *parent = text_or(change_value(change, "parent"), ROOT_ACCOUNT);
    const ConfigObject *above = config_objects_find(&change->config->objects, "project", parent);
    if (!above && !g_str_equal(parent, ROOT_ACCOUNT)) {
        return complain(error, " Parent account '%s' doesn't exist on cluster " CLUSTER_NAME,
                        parent);
    }
    g_auto(TextList) names = {0};
    find_new(change, "project", ROOT_ACCOUNT, &names);
    if (names.len == 0) {
        return true;
    }
    tell_names(change, " Adding Account(s)\n", &names);
    g_string_append_printf(
        change->story, " Settings\n  Description     = %s\n  Organization    = %s\n Associations\n",
        text_or(change_value(change, "description"), "Account Name"),
        text_or(change_value(change, "organization"), "Parent/Account Name"));
    WIRE_EACH (name, &names) {
        AttributeList *attributes = &change_object(change, "project", *name)->attributes;
        attributes_set(attributes, "members-only", "true");
        /* It inherits what a new user of its parent would. */
        if (change_store(change, IN_PROJECT, attributes, NULL, error) < 0 ||
            change_store(change, IN_ASSOCIATION, attributes, &(Association){above, ""}, error) <
                0) {
            return false;
        }
        g_string_append_printf(change->story, "  A = %-10s C = " CLUSTER_NAME "\n", *name);
    }
    gsize before = change->story->len;
    tell_settings(change, IN_ASSOCIATION, 13);
    if (change->story->len > before || above) {
        g_string_insert(change->story, (gssize)before, " Settings\n");
        g_string_append_printf(change->story, "  Parent        = %s\n", parent);
    }
    return true;
}

static bool add_member(const Change *change, const char *user, const char *account, GError **error)
{
    const ConfigObject *stored = config_objects_find(&change->config->objects, "project", account);
    if (!stored) {
        return g_str_equal(account, ROOT_ACCOUNT)
                   ? error_set(error, ROTA_ERROR_INVALID,
                               "the root account has no users; add an account below it")
                   : complain(error, " This account '%s' doesn't exist.", account);
    }
    ConfigObject *project = change_object(change, "project", account);
    if (config_object_member(project, user)) {
        return true;
    }
    ConfigChild *member = WIRE_PUSH(&project->children);
    member->kind = g_strdup("member");
    attributes_set(&member->attributes, "name", user);
    g_string_append_printf(change->story, "  U = %-9s A = %-10s C = " CLUSTER_NAME "\n", user,
                           account);
    return change_store(change, IN_ASSOCIATION, &member->attributes, &(Association){stored, user},
                        error) >= 0;
}

static bool add_users(const Change *change, GError **error)
{
    const Ask *ask = change->ask;
    g_auto(TextList) accounts = {0};
    wire_copy(WIRE(TextList), &ask->accounts, &accounts);
    text_list_add_split(&accounts, change_value(change, "default-project"), ",");
    if (accounts.len == 0) {
        return complain(error, " Need name of account to add user to.");
    }
    g_auto(TextList) names = {0};
    find_new(change, "user", NULL, &names);
    tell_names(change, " Adding User(s)\n", &names);
    gsize before = change->story->len;
    WIRE_EACH (user, &ask->users) {
        WIRE_EACH (account, &accounts) {
            if (!add_member(change, *user, *account, error)) {
                return false;
            }
        }
        AttributeList *attributes = &change_object(change, "user", *user)->attributes;
        if (!text_is_set(attributes_get(attributes, "default-project"))) {
            attributes_set(attributes, "default-project", accounts.val[0]);
        }
        if (change_store(change, IN_USER, attributes, NULL, error) < 0 ||
            !change_admin_level(change, *user, error)) {
            return false;
        }
    }
    if (change->story->len > before) {
        g_string_insert(change->story, (gssize)before, " Associations =\n");
        g_string_append(change->story, " Non Default Settings\n");
        tell_settings(change, IN_ASSOCIATION, 13);
    }
    return true;
}

static bool add_classes(const Change *change, GError **error)
{
    g_auto(TextList) names = {0};
    find_new(change, "class", tree_has_open_class(&change->config->objects) ? NULL : NORMAL_QOS,
             &names);
    if (names.len == 0) {
        return true;
    }
    change_make_normal(change);
    WIRE_EACH (name, &names) {
        AttributeList *attributes = &change_object(change, "class", *name)->attributes;
        attributes_set(attributes, "users", "listed");
        attributes_set(attributes, "description", *name);
        if (change_store(change, IN_CLASS, attributes, NULL, error) < 0) {
            return false;
        }
    }
    tell_names(change, " Adding QOS(s)\n", &names);
    g_string_append(change->story, " Settings\n");
    if (!change_value(change, "description")) {
        g_string_append_printf(change->story, "  Description    = %s\n", names.val[0]);
    }
    tell_settings(change, IN_CLASS, 24);
    return true;
}

bool verb_add(const Ask *ask, GError **error)
{
    if (ask_names(ask)->len == 0) {
        return complain(error, " Need name of what to add.");
    }
    WIRE_EACH (setting, &ask->settings) {
        if (setting->key->kind == KEY_USAGE) {
            return complain(error, " RawUsage can only be modified");
        }
    }
    return change_run(ask,
                      ask->entity == ENTITY_ACCOUNT ? add_accounts
                      : ask->entity == ENTITY_USER  ? add_users
                                                    : add_classes,
                      " Nothing new added.", error);
}
