/* share_tree_write.c - turns a share tree into an edit of the projects, the users and the
 * scheduler. */
#include "clients/dialect/values.h"
#include "clients/gridengine/qconf/share_tree.h"
#include "clients/report/command.h"
#include "clients/report/config_change.h"
#include "clients/report/print.h"

#include <pwd.h>

/* ---- What each node of a tree stands for. All tables go by name. ---- */

typedef struct {
    GHashTable *old_projects; /* these two of ConfigObject */
    GHashTable *old_users;
    GHashTable *projects; /* of Branch, with the groupings */
    GHashTable *users;    /* of Branch: those that are in no true project */
} Plan;

static bool is_default_leaf(const Branch *branch)
{
    return g_str_equal(branch->name, DEFAULT_LEAF) && branch->children->len == 0;
}

static bool is_true_project(const Plan *plan, const Branch *branch)
{
    const ConfigObject *project = g_hash_table_lookup(plan->old_projects, branch->name);
    return branch->parent && project && !config_object_is_grouping(project);
}

static bool is_user(const Plan *plan, const Branch *leaf)
{
    const ConfigObject *above = g_hash_table_lookup(plan->old_projects, leaf->parent->name);
    return g_hash_table_contains(plan->old_users, leaf->name) ||
           (above && config_object_member(above, leaf->name)) || getpwnam(leaf->name);
}

static bool plan_project(const Plan *plan, const Branch *branch, GError **error)
{
    const ConfigObject *old = g_hash_table_lookup(plan->old_projects, branch->name);
    if (!is_true_project(plan, branch) && is_true_project(plan, branch->parent) &&
        !(old && g_str_equal(project_parent(old), branch->parent->name))) {
        return complain(error,
                        "denied: node \"%s\" can't group the users of project \"%s\"; put them "
                        "right below it, or make \"%s\" a project",
                        branch->name, branch->parent->name, branch->name);
    }
    return g_hash_table_insert(plan->projects, branch->name, (void *)branch) ||
           complain(error, "denied: found node \"%s\" twice in share tree", branch->name);
}

static bool plan_user(const Plan *plan, const Branch *leaf, GError **error)
{
    const Branch *parent = leaf->parent;
    const ConfigObject *project = g_hash_table_lookup(plan->old_projects, parent->name);
    if (is_default_leaf(leaf)) {
        return !parent->parent || is_true_project(plan, parent) ||
               complain(error,
                        "denied: \"default\" stands right below the root or a project, and \"%s\" "
                        "is neither",
                        parent->name);
    }
    if (!is_user(plan, leaf)) {
        return complain(error,
                        "denied: share tree contains reference to unknown user/project \"%s\"",
                        leaf->name);
    }
    if (!is_true_project(plan, parent)) {
        return g_hash_table_insert(plan->users, leaf->name, (void *)leaf) ||
               complain(error, "denied: found user \"%s\" twice in share tree", leaf->name);
    }
    return config_object_member(project, leaf->name) ||
           g_strcmp0(attributes_get(&project->attributes, "members-only"), "true") != 0 ||
           complain(
               error,
               "denied: project \"%s\" is only for its members; add \"%s\" with sacctmgr first",
               parent->name, leaf->name);
}

static bool plan_children(const Plan *plan, const Branch *branch, GError **error)
{
    g_autoptr(GHashTable) leaves = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < branch->children->len; i++) {
        const Branch *child = branch->children->pdata[i];
        bool is_inner =
            child->children->len > 0 || (g_hash_table_contains(plan->old_projects, child->name) &&
                                         (child->is_project || !is_user(plan, child)));
        if (child->shares == 0) {
            return complain(error, "denied: node \"%s\" has no shares; give it 1, or delete it",
                            child->name);
        }
        if (!is_inner && !g_hash_table_add(leaves, child->name)) {
            return complain(error, "denied: found node \"%s\" twice in share tree", child->name);
        }
        if (!(is_inner ? plan_project : plan_user)(plan, child, error) ||
            !plan_children(plan, child, error)) {
            return false;
        }
    }
    return true;
}

/* ---- Into the configuration. A node that is NULL is not in the tree. ---- */

static void set_shares(AttributeList *attributes, const char *name, const Branch *branch)
{
    if (attributes_number(attributes, name) != (branch ? branch->shares : 0)) {
        attributes_set(attributes, name,
                       branch ? brief("%" G_GINT64_FORMAT, branch->shares).text : NULL);
    }
}

/* Functional shares that are not set would follow the others. */
static void set_own_shares(ConfigObject *object, const Branch *branch)
{
    AttributeList *attributes = &object->attributes;
    int64_t before = attributes_number(attributes, "shares");
    set_shares(attributes, "shares", branch);
    if (attributes_number(attributes, "shares") != before && !config_object_is_grouping(object) &&
        !text_is_set(attributes_get(attributes, "functional-shares"))) {
        attributes_set(attributes, "functional-shares", brief("%" G_GINT64_FORMAT, before).text);
    }
}

static GHashTable *leaves_of(const Plan *plan, const Branch *branch)
{
    GHashTable *leaves = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; branch && i < branch->children->len; i++) {
        Branch *child = branch->children->pdata[i];
        if (g_hash_table_lookup(plan->projects, child->name) != child) {
            g_hash_table_insert(leaves, child->name, child);
        }
    }
    return leaves;
}

static bool says_nothing(const ConfigChild *member)
{
    WIRE_EACH (attribute, &member->attributes) {
        if (!g_str_equal(attribute->name, "name") &&
            !value_is_one_of(attribute->value, "0|INFINITY") && text_is_set(attribute->value)) {
            return false;
        }
    }
    return true;
}

/* A member that leaves the tree stays if it has limits, or lets its user in. */
static void write_members(const Plan *plan, const Branch *branch, ConfigObject *project)
{
    g_autoptr(GHashTable) leaves = leaves_of(plan, branch);
    bool admits = g_strcmp0(attributes_get(&project->attributes, "members-only"), "true") == 0;
    bool groups = config_object_is_grouping(project);
    if (!groups) {
        set_shares(&project->attributes, "default-shares",
                   g_hash_table_lookup(leaves, DEFAULT_LEAF));
    }
    g_hash_table_remove(leaves, DEFAULT_LEAF);
    guint kept = 0;
    WIRE_EACH (member, &project->children) {
        void *leaf = NULL;
        bool was_in = !config_child_is_note(member) &&
                      (groups || attributes_number(&member->attributes, "shares") > 0);
        if (!config_child_is_note(member)) {
            g_hash_table_steal_extended(leaves, attributes_get(&member->attributes, "name"), NULL,
                                        &leaf);
            set_shares(&member->attributes, "shares", leaf);
        }
        if (was_in && !leaf && (groups || (!admits && says_nothing(member)))) {
            wire_clear(WIRE(ConfigChild), member);
        } else {
            project->children.val[kept++] = *member;
        }
    }
    project->children.len = kept;
    for (guint i = 0; branch && i < branch->children->len; i++) {
        const Branch *leaf = branch->children->pdata[i];
        if (g_hash_table_lookup(leaves, leaf->name) == leaf) {
            ConfigChild *member = WIRE_PUSH(&project->children);
            member->kind = g_strdup("member");
            attributes_set(&member->attributes, "name", leaf->name);
            set_shares(&member->attributes, "shares", leaf);
        }
    }
}

static bool is_dropped(const Plan *plan, const ConfigObject *project)
{
    return project && config_object_is_grouping(project) &&
           !g_hash_table_contains(plan->projects, config_object_name(project));
}

/* A project that is not in the tree stays below its parent, whose limits it keeps. */
static void write_project(const Plan *plan, ConfigObject *project)
{
    const Branch *branch = g_hash_table_lookup(plan->projects, config_object_name(project));
    const char *parent = !branch                  ? project_parent(project)
                         : branch->parent->parent ? branch->parent->name
                                                  : "";
    while (is_dropped(plan, g_hash_table_lookup(plan->old_projects, parent))) {
        parent = project_parent(g_hash_table_lookup(plan->old_projects, parent));
    }
    if (!g_str_equal(parent, project_parent(project))) {
        attributes_set(&project->attributes, "parent", text_or(parent, NULL));
    }
    set_own_shares(project, branch);
    write_members(plan, branch, project);
}

static void write_user(const Plan *plan, ConfigObject *user)
{
    const Branch *leaf = g_hash_table_lookup(plan->users, config_object_name(user));
    set_own_shares(user, leaf && !leaf->parent->parent ? leaf : NULL);
}

static void write_old(const Plan *plan, const ConfigObject *object, ConfigEdit *edit)
{
    bool is_project = g_str_equal(object->kind, "project");
    if (is_project && is_dropped(plan, object)) {
        config_objects_add(&edit->removals, object->kind, config_object_name(object));
    } else if (is_project || g_str_equal(object->kind, "user")) {
        ConfigObject *copy = WIRE_PUSH(&edit->objects);
        wire_copy(WIRE(ConfigObject), object, copy);
        (is_project ? write_project : write_user)(plan, copy);
    }
}

static void write_new(const Plan *plan, const Branch *branch, ConfigEdit *edit)
{
    for (guint i = 0; i < branch->children->len; i++) {
        const Branch *child = branch->children->pdata[i];
        if (g_hash_table_lookup(plan->projects, child->name) == child &&
            !g_hash_table_contains(plan->old_projects, child->name)) {
            ConfigObject *grouping = config_objects_add(&edit->objects, "project", child->name);
            attributes_set(&grouping->attributes, "grouping", "true");
            write_project(plan, grouping);
        } else if (!branch->parent && g_hash_table_lookup(plan->users, child->name) == child &&
                   !g_hash_table_contains(plan->old_users, child->name)) {
            write_user(plan, config_objects_add(&edit->objects, "user", child->name));
        }
        write_new(plan, child, edit);
    }
}

static void write_root(const Plan *plan, const Branch *root, ConfigObject *scheduler)
{
    g_autoptr(GHashTable) leaves = leaves_of(plan, root);
    const Branch *others = g_hash_table_lookup(leaves, DEFAULT_LEAF);
    g_autofree char *note = root ? g_strdup_printf("%s %" G_GINT64_FORMAT "%s", root->name,
                                                   root->shares, others ? " " DEFAULT_LEAF : "")
                                 : NULL;
    set_shares(&scheduler->attributes, "default-shares", others);
    config_object_set_note(scheduler, ROOT_NOTE, note);
}

bool share_tree_write(const Branch *root, const Config *config, ConfigEdit *edit, GError **error)
{
    g_autoptr(GHashTable) old_projects = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) old_users = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) projects = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) users = g_hash_table_new(g_str_hash, g_str_equal);
    Plan plan = {old_projects, old_users, projects, users};
    WIRE_EACH (object, &config->objects) {
        if (value_is_one_of(object->kind, "project|user")) {
            g_hash_table_insert(*object->kind == 'p' ? old_projects : old_users,
                                (char *)config_object_name(object), object);
        }
    }
    if (root && !plan_children(&plan, root, error)) {
        return false;
    }
    write_root(&plan, root, config_edit_object(edit, config, "scheduler", NULL));
    WIRE_EACH (object, &config->objects) {
        write_old(&plan, object, edit);
    }
    if (root) {
        write_new(&plan, root, edit);
    }
    return true;
}
