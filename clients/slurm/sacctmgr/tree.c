#include "clients/slurm/sacctmgr/tree.h"

#include "common/attribute_rules.h"

static void add_below(const Config *config, const char *parent, int depth, Associations *found)
{
    WIRE_EACH (project, &config->objects) {
        if (is_kind(project, "project") &&
            g_str_equal(text_or(attributes_get(&project->attributes, "parent"), ""), parent)) {
            *WIRE_PUSH(found) = (Association){project, NULL, depth};
            WIRE_EACH (member, &project->children) {
                if (config_child_is_note(member)) {
                    continue;
                }
                *WIRE_PUSH(found) =
                    (Association){project, attributes_get(&member->attributes, "name"), depth + 1};
            }
            add_below(config, config_object_name(project), depth + 1, found);
        }
    }
}

Associations tree_associations(const Config *config)
{
    Associations found = {0};
    WIRE_PUSH(&found);
    add_below(config, "", 1, &found);
    g_autoptr(GHashTable) members = g_hash_table_new(g_str_hash, g_str_equal);
    WIRE_EACH (association, &found) {
        g_hash_table_add(members, (char *)text_or(association->user, ""));
    }
    WIRE_EACH (user, &config->objects) {
        if (is_kind(user, "user") && !g_hash_table_contains(members, config_object_name(user))) {
            *WIRE_PUSH(&found) = (Association){NULL, config_object_name(user), 1};
        }
    }
    return found;
}

const char *association_account(const Association *association)
{
    return association->project ? config_object_name(association->project) : ROOT_ACCOUNT;
}

bool association_is_asked(const Association *association, const Ask *ask)
{
    return names_choose(&ask->accounts, association_account(association)) &&
           names_choose(&ask->users, association->user);
}

GPtrArray *tree_lineage(const Config *config, const Association *association)
{
    GPtrArray *lineage = g_ptr_array_new();
    const ConfigObject *project = association->project;
    ConfigChild *member = project ? config_object_member(project, association->user) : NULL;
    if (member) {
        g_ptr_array_add(lineage, &member->attributes);
    }
    while (project) {
        g_ptr_array_add(lineage, (void *)&project->attributes);
        const char *parent = text_or(attributes_get(&project->attributes, "parent"), "");
        project = *parent ? config_objects_find(&config->objects, "project", parent) : NULL;
    }
    ConfigObject *user =
        association->user ? config_objects_find(&config->objects, "user", association->user) : NULL;
    if (user) {
        g_ptr_array_add(lineage, &user->attributes);
    }
    return lineage;
}

static bool is_open(const ConfigObject *class)
{
    return g_strcmp0(attributes_get(&class->attributes, "users"), "listed") != 0;
}

bool tree_allows(const GPtrArray *lineage, guint from, const ConfigObject *class)
{
    g_autofree char *barred = g_strconcat("!", config_object_name(class), NULL);
    for (guint i = from; i < lineage->len; i++) {
        const char *classes = attributes_get(lineage->pdata[i], "classes");
        if (attribute_list_has(classes, barred) || attribute_list_has(classes, barred + 1)) {
            return !attribute_list_has(classes, barred);
        }
    }
    return is_open(class);
}

bool tree_has_open_class(const ConfigObjectList *objects)
{
    WIRE_EACH (object, objects) {
        if (is_kind(object, "class") && is_open(object)) {
            return true;
        }
    }
    return false;
}
