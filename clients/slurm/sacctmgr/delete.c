/* delete.c - sacctmgr delete. */
#include "clients/slurm/sacctmgr/change.h"
#include "clients/slurm/status/job_facts.h"
#include "common/attribute_rules.h"

static void remove_member(const Change *change, const Association *association)
{
    ConfigObject *project = change_object(change, "project", association_account(association));
    ConfigChild *member = config_object_member(project, association->user);
    wire_clear(WIRE(ConfigChild), member);
    project->children.len--;
    memmove(member, member + 1,
            (project->children.val + project->children.len - member) * sizeof *member);
}

/* A user who loses the default account gets another, and one who loses the last goes too. */
static void rehome_user(const Change *change, const Associations *all, const bool *doomed,
                        const char *user)
{
    const ConfigObject *stored = config_objects_find(&change->config->objects, "user", user);
    const char *usual = stored ? attributes_get(&stored->attributes, "default-project") : NULL;
    const char *home = NULL;
    WIRE_EACH (other, all) {
        if (!doomed[other - all->val] && g_strcmp0(other->user, user) == 0 &&
            (!home || g_strcmp0(association_account(other), usual) == 0)) {
            home = association_account(other);
        }
    }
    if (stored && home) {
        attributes_set(&change_object(change, "user", user)->attributes, "default-project", home);
    } else if (stored && !config_objects_find(&change->edit->removals, "user", user)) {
        config_objects_add(&change->edit->removals, "user", user);
    }
}

static void tell_deleted(const Change *change, const Association *association)
{
    const Ask *ask = change->ask;
    bool of_users = ask->entity == ENTITY_USER;
    if (change->story->len == 0) {
        g_string_append_printf(change->story, " Deleting %s...\n",
                               !of_users               ? "accounts"
                               : ask->accounts.len > 0 ? "user associations"
                                                       : "users");
    }
    const char *account = association_account(association);
    g_autofree char *line = of_users && ask->accounts.len > 0
                                ? g_strdup_printf("  C = %-10s A = %-10s U = %-9s\n", CLUSTER_NAME,
                                                  account, association->user)
                                : g_strdup_printf("  %s\n", of_users ? association->user : account);
    if (!strstr(change->story->str, line)) {
        g_string_append(change->story, line);
    }
}

static bool delete_associations(const Change *change, G_GNUC_UNUSED GError **error)
{
    bool of_users = change->ask->entity == ENTITY_USER;
    Associations all = tree_associations(change->config);
    g_autofree bool *doomed = g_new0(bool, all.len);
    /* What lies below an account follows it in the list, and goes with it. */
    int doomed_depth = G_MAXINT;
    WIRE_EACH (association, &all) {
        bool asked = association_is_asked(association, change->ask) &&
                     (of_users ? association->user != NULL : association->project != NULL);
        if (association->depth <= doomed_depth) {
            doomed_depth = asked && !of_users ? association->depth : G_MAXINT;
        }
        doomed[association - all.val] = asked || association->depth > doomed_depth;
    }
    WIRE_EACH (association, &all) {
        if (!doomed[association - all.val]) {
            continue;
        }
        tell_deleted(change, association);
        if (!association->user) {
            config_objects_add(&change->edit->removals, "project",
                               association_account(association));
            continue;
        }
        if (of_users && association->project) {
            remove_member(change, association);
        }
        rehome_user(change, &all, doomed, association->user);
    }
    g_free(all.val);
    return true;
}

static bool names_class(const AttributeList *attributes, const char *word)
{
    const char *classes = attributes_get(attributes, "classes");
    return attribute_list_has(classes, word) || attribute_list_has(classes, word + 1) ||
           attribute_list_has(attributes_get(attributes, "preempt"), word + 1);
}

static void unlist(AttributeList *attributes, const char *word)
{
    attributes_put_word(attributes, "classes", word, false);
    attributes_put_word(attributes, "classes", word + 1, false);
    attributes_put_word(attributes, "preempt", word + 1, false);
}

static void delete_class(const Change *change, const char *name)
{
    config_objects_add(&change->edit->removals, "class", name);
    g_autofree char *barred = g_strconcat("!", name, NULL);
    WIRE_EACH (object, &change->config->objects) {
        bool names = names_class(&object->attributes, barred);
        WIRE_EACH (member, &object->children) {
            names = names || names_class(&member->attributes, barred);
        }
        bool goes_too = is_kind(object, "class") &&
                        text_list_contains(&change->ask->qos, config_object_name(object));
        if (names && !goes_too) {
            ConfigObject *copy = change_object(change, object->kind, config_object_name(object));
            unlist(&copy->attributes, barred);
            WIRE_EACH (member, &copy->children) {
                unlist(&member->attributes, barred);
            }
        }
    }
}

/* True for the normal QOS as change_make_normal() made it. */
static bool is_plain_normal(const ConfigObject *class)
{
    static const char *const plain[] = {
        NORMAL_QOS, "all", "contributed campus", "INFINITY", "0", "false", "requeue", "", NULL};
    WIRE_EACH (attribute, &class->attributes) {
        bool is_plain = g_str_equal(attribute->name, "usage-factor")
                            ? g_ascii_strtod(attribute->value, NULL) == 1
                            : g_strv_contains(plain, attribute->value);
        if (!is_plain && !g_str_equal(attribute->name, "default")) {
            return false;
        }
    }
    return true;
}

static bool delete_classes(const Change *change, G_GNUC_UNUSED GError **error)
{
    guint kept = 0;
    const ConfigObject *last_kept = NULL;
    WIRE_EACH (class, &change->config->objects) {
        const char *name = config_object_name(class);
        if (is_kind(class, "class") && text_list_contains(&change->ask->qos, name)) {
            g_string_append_printf(change->story, "%s  %s\n",
                                   change->story->len ? "" : " Deleting QOS(s)...\n", name);
            delete_class(change, name);
        } else if (is_kind(class, "class")) {
            kept++;
            last_kept = class;
        }
    }
    if (kept == 1 && is_plain_normal(last_kept)) {
        delete_class(change, NORMAL_QOS);
    }
    return true;
}

bool verb_delete(const Ask *ask, GError **error)
{
    if (ask->accounts.len + ask->users.len + ask->qos.len == 0) {
        return complain(error, "No conditions given to remove, not executing.");
    }
    return change_run(ask, ask->entity == ENTITY_QOS ? delete_classes : delete_associations,
                      " Nothing deleted", error);
}
