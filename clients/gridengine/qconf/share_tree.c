#include "clients/gridengine/qconf/share_tree.h"

#include "clients/report/ranking.h"

Branch *branch_new(Branch *parent, const char *name, int64_t shares, bool is_project)
{
    Branch *branch = g_new(Branch, 1);
    *branch = (Branch){g_strdup(name), shares, is_project, parent,
                       g_ptr_array_new_with_free_func((GDestroyNotify)branch_free)};
    if (parent) {
        g_ptr_array_add(parent->children, branch);
    }
    return branch;
}

void branch_free(Branch *branch)
{
    g_ptr_array_unref(branch->children);
    g_free(branch->name);
    g_free(branch);
}

typedef struct {
    const Config *config;
    int64_t default_shares;
    GHashTable *grouped; /* the users who are in a grouping */
} Reading;

static void read_members(const Reading *reading, const ConfigObject *project, Branch *branch)
{
    int64_t fallback = attributes_number(&project->attributes, "default-shares");
    WIRE_EACH (member, &project->children) {
        const char *name = attributes_get(&member->attributes, "name");
        int64_t shares = attributes_number(&member->attributes, "shares");
        if (!config_child_is_note(member) && !branch->is_project) {
            g_hash_table_add(reading->grouped, (char *)name);
            shares = shares ? shares : fallback ? fallback : reading->default_shares;
        }
        if (shares > 0) {
            branch_new(branch, name, shares, false);
        }
    }
    if (fallback > 0 && branch->is_project) {
        branch_new(branch, DEFAULT_LEAF, fallback, false);
    }
}

static void read_projects(const Reading *reading, const char *parent, Branch *above)
{
    WIRE_EACH (project, &reading->config->objects) {
        if (!g_str_equal(project->kind, "project") ||
            !g_str_equal(project_parent(project), parent)) {
            continue;
        }
        int64_t shares = attributes_number(&project->attributes, "shares");
        Branch *branch = branch_new(above, config_object_name(project), MAX(1, shares),
                                    !config_object_is_grouping(project));
        read_members(reading, project, branch);
        read_projects(reading, branch->name, branch);
        if (branch->is_project && shares == 0 && branch->children->len == 0) {
            g_ptr_array_remove_index(above->children, above->children->len - 1);
        }
    }
}

Branch *share_tree_read(const Config *config)
{
    const ConfigObject *scheduler = config_objects_find(&config->objects, "scheduler", "");
    g_auto(TextList) noted = {0};
    text_list_add_split(&noted, scheduler ? config_object_note(scheduler, ROOT_NOTE) : "", " ");
    g_autoptr(Branch) root =
        branch_new(NULL, noted.len > 0 ? noted.val[0] : "Root",
                   noted.len > 1 ? g_ascii_strtoll(noted.val[1], NULL, 10) : 1, false);
    g_autoptr(GHashTable) grouped = g_hash_table_new(g_str_hash, g_str_equal);
    Reading reading = {
        config, g_ascii_strtoll(scheduler_setting(config, "default-shares"), NULL, 10), grouped};
    read_projects(&reading, "", root);
    WIRE_EACH (user, &config->objects) {
        int64_t shares = attributes_number(&user->attributes, "shares");
        if (g_str_equal(user->kind, "user") && shares > 0 &&
            !g_hash_table_contains(grouped, config_object_name(user))) {
            branch_new(root, config_object_name(user), shares, false);
        }
    }
    if (reading.default_shares > 1 || noted.len > 2) {
        branch_new(root, DEFAULT_LEAF, reading.default_shares, false);
    }
    return root->children->len + noted.len > 0 ? g_steal_pointer(&root) : NULL;
}
