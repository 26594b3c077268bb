/* shares.c - qconf's verbs for the share tree. */
#include "clients/gridengine/qconf/share_tree.h"
#include "clients/gridengine/qconf/verbs.h"

#include <stdio.h>
#include <string.h>

#define NO_TREE "No sharetree"
#define UNKNOWN_NODE "Unable to locate %s in sharetree"

/* Succeeds with NULL if there is none. */
static bool fetch_tree(const Order *order, Branch **root, GError **error)
{
    g_auto(Config) config = {0};
    if (!client_call(order->client, PROC_GET_CONFIG, &(ConfigQuery){true}, &config, error)) {
        return false;
    }
    *root = share_tree_read(&config);
    return true;
}

/* ---- Showing ---- */

static void print_indented(const Branch *branch, int depth)
{
    printf("%*s%s=%" G_GINT64_FORMAT "\n", 3 * depth, "", branch->name, branch->shares);
    for (guint i = 0; i < branch->children->len; i++) {
        print_indented(branch->children->pdata[i], depth + 1);
    }
}

static char *path_of(const Branch *branch)
{
    GString *path = g_string_new(branch->parent ? "" : "/");
    for (; branch->parent; branch = branch->parent) {
        g_string_prepend_c(g_string_prepend(path, branch->name), '/');
    }
    return g_string_free(path, FALSE);
}

static void print_paths(const Branch *branch)
{
    g_autofree char *path = path_of(branch);
    printf("%s=%" G_GINT64_FORMAT "\n", path, branch->shares);
    for (guint i = 0; i < branch->children->len; i++) {
        print_paths(branch->children->pdata[i]);
    }
}

bool show_tree(const Order *order, GError **error)
{
    g_autoptr(Branch) root = NULL;
    if (!fetch_tree(order, &root, error)) {
        return false;
    }
    if (g_str_equal(order->option, "sstree")) {
        g_autofree char *text = root ? share_tree_format(root) : NULL;
        return root ? fputs(text, stdout) != EOF : complain(error, "no sharetree element");
    }
    if (!root) {
        command_warn(NO_TREE);
        return true;
    }
    if (order->count == 0) {
        print_indented(root, 0);
    }
    g_auto(TextList) paths = {0};
    split_names(order->words, order->count, &paths);
    bool found = true;
    WIRE_EACH (path, &paths) {
        const Branch *branch = share_tree_find(root, *path);
        if (branch) {
            print_paths(branch);
        } else {
            command_warn(UNKNOWN_NODE, *path);
            found = false;
        }
    }
    return found;
}

/* ---- The whole tree ---- */

typedef struct {
    const Branch *root;
    const AttributeList *shown; /* by the editor, or NULL */
} Replacement;

static char *format_for_editor(const Branch *root)
{
    g_autoptr(Branch) template = branch_new(NULL, "template", 0, false);
    return share_tree_format(root ? root : template);
}

static bool replace_tree(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    const Replacement *replacement = data;
    g_autoptr(Branch) old = share_tree_read(config);
    g_autofree char *text = format_for_editor(old);
    g_auto(AttributeList) lines = {0};
    form_parse(text, &lines);
    if (replacement->shown && !wire_equal(WIRE(AttributeList), &lines, replacement->shown)) {
        return complain(error, "denied: the share tree was changed while you edited it");
    }
    if (!old && !replacement->root) {
        return complain(error, "sharetree does not exist");
    }
    return share_tree_write(replacement->root, config, edit, error);
}

static bool load_tree(const Order *order, const AttributeList *given, const AttributeList *shown,
                      GError **error)
{
    g_autoptr(Branch) root = share_tree_parse(given, error);
    if (!root ||
        !config_change(order->client, replace_tree, &(Replacement){root, shown}, NULL, error)) {
        return false;
    }
    command_warn("changed sharetree");
    return true;
}

bool tree_from_file(const Order *order, GError **error)
{
    return load_file(order, order->words[0], load_tree, error);
}

bool tree_in_editor(const Order *order, GError **error)
{
    g_autoptr(Branch) root = NULL;
    if (!fetch_tree(order, &root, error)) {
        return false;
    }
    g_autofree char *text = format_for_editor(root);
    return load_from_editor(order, text, load_tree, error);
}

bool delete_tree(const Order *order, GError **error)
{
    if (!config_change(order->client, replace_tree, &(Replacement){0}, NULL, error)) {
        return false;
    }
    command_warn("%s@%s removed sharetree list", g_get_user_name(), g_get_host_name());
    return true;
}

/* ---- Single nodes ---- */

typedef struct {
    char verb;
    TextList items;
} NodeChange;

static bool refuse_path(const char *path, GError **error)
{
    return complain(error, UNKNOWN_NODE "\nno modifications to sharetree", path);
}

static bool set_node(Branch *root, const char *item, bool adds, GError **error)
{
    g_auto(GStrv) pair = g_strsplit(item, "=", 2);
    char *path = pair[0];
    int64_t shares = 0;
    if (!shares_parse(pair[1], &shares)) {
        return complain(error, "%s is not a valid argument; write it like /project/user=10", item);
    }
    Branch *branch = share_tree_find(root, path);
    if (!branch && adds) {
        char *slash = strrchr(path, '/');
        g_autofree char *above =
            slash && slash > path ? g_strndup(path, slash - path) : g_strdup("/");
        Branch *parent = share_tree_find(root, above);
        if (!parent) {
            return refuse_path(above, error);
        }
        branch = branch_new(parent, slash ? slash + 1 : path, shares, !parent->is_project);
    }
    if (!branch) {
        return refuse_path(path, error);
    }
    branch->shares = shares;
    return true;
}

static bool delete_node(Branch *root, const char *path, GError **error)
{
    Branch *branch = share_tree_find(root, path);
    if (!branch || !branch->parent) {
        return refuse_path(path, error);
    }
    if (branch->children->len > 0) {
        return complain(error, "can't delete nodes with children\nno modifications to sharetree");
    }
    return g_ptr_array_remove(branch->parent->children, branch);
}

static bool edit_nodes(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    const NodeChange *change = data;
    g_autoptr(Branch) root = share_tree_read(config);
    if (!root && change->verb != 'a') {
        return complain(error, NO_TREE);
    }
    root = root ? root : branch_new(NULL, "Root", 1, false);
    WIRE_EACH (item, &change->items) {
        if (change->verb == 'd' ? !delete_node(root, *item, error)
                                : !set_node(root, *item, change->verb == 'a', error)) {
            return false;
        }
    }
    return share_tree_write(root, config, edit, error);
}

bool change_nodes(const Order *order, GError **error)
{
    g_auto(TextList) items = {0};
    split_names(order->words, order->count, &items);
    char verb = order_verb(order);
    if (!config_change(order->client, edit_nodes, &(NodeChange){verb, items}, NULL, error)) {
        return false;
    }
    WIRE_EACH (item, &items) {
        command_warn("%s \n%s", verb == 'd' ? "removing" : "setting", *item);
    }
    command_warn("modified sharetree");
    return true;
}

/* ---- Usage ---- */

bool clear_usage(const Order *order, GError **error)
{
    g_auto(TextList) users = {0};
    g_auto(ShareViewList) nodes = {0};
    split_names(order->words, order->count, &users);
    if (users.len == 0) {
        return client_call(order->client, PROC_CLEAR_USAGE, &(ShareNode){0}, NULL, error);
    }
    if (!client_call(order->client, PROC_GET_SHARES, NULL, &nodes, error)) {
        return false;
    }
    WIRE_EACH (user, &users) {
        bool found = false;
        WIRE_EACH (node, &nodes) {
            found = found || g_str_equal(node->user, *user);
            if (g_str_equal(node->user, *user) &&
                !client_call(order->client, PROC_CLEAR_USAGE, &(ShareNode){node->project, *user},
                             NULL, error)) {
                return false;
            }
        }
        if (!found) {
            return report_unknown(&user_form, *user, error);
        }
        announce_change("modified", *user, user_form.noun);
    }
    return true;
}
