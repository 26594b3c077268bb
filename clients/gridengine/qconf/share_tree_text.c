/* share_tree_text.c - the syntax of a share tree's file, and of the paths to its nodes. */
#include "clients/dialect/values.h"
#include "clients/gridengine/qconf/form.h"
#include "clients/gridengine/qconf/share_tree.h"
#include "common/attribute_rules.h"

enum { MAX_DEPTH = 32 };

static guint count_nodes(const Branch *branch)
{
    guint count = 1;
    for (guint i = 0; i < branch->children->len; i++) {
        count += count_nodes(branch->children->pdata[i]);
    }
    return count;
}

/* Each node's id follows those of all that are printed before it. Returns the next id. */
static guint append_node(GString *text, const Branch *branch, guint id)
{
    g_string_append_printf(text, "id=%u\nname=%s\ntype=%d\nshares=%" G_GINT64_FORMAT "\n", id,
                           branch->name, branch->is_project, branch->shares);
    g_autoptr(GString) ids = g_string_new(NULL);
    guint next = id + 1;
    for (guint i = 0; i < branch->children->len; i++) {
        g_string_append_printf(ids, "%s%u", i ? "," : "", next);
        next += count_nodes(branch->children->pdata[i]);
    }
    g_string_append_printf(text, "childnodes=%s\n", text_or(ids->str, "NONE"));
    id++;
    for (guint i = 0; i < branch->children->len; i++) {
        id = append_node(text, branch->children->pdata[i], id);
    }
    return id;
}

char *share_tree_format(const Branch *root)
{
    GString *text = g_string_new(NULL);
    append_node(text, root, 0);
    return g_string_free(text, FALSE);
}

bool shares_parse(const char *text, int64_t *shares)
{
    return value_parse_integer(text_or(text, ""), 0, G_MAXUINT32, shares, NULL);
}

static void free_record(void *record)
{
    wire_clear_AttributeList(record);
    g_free(record);
}

/* Files each node's lines under its id, and gives the first id. */
static bool read_records(const AttributeList *lines, GHashTable *records, char **first,
                         GError **error)
{
    AttributeList *record = NULL;
    WIRE_EACH (line, lines) {
        g_autofree char *whole = g_strconcat(line->name, " ", line->value, NULL);
        g_auto(GStrv) pair = g_strsplit(whole, "=", 2);
        const char *key = g_strstrip(pair[0]);
        const char *value = pair[1] ? g_strstrip(pair[1]) : NULL;
        if (value && g_str_equal(key, "id")) {
            *first = *first ? *first : g_strdup(value);
            if (!g_hash_table_insert(records, g_strdup(value), record = g_new0(AttributeList, 1))) {
                return error_set(error, ROTA_ERROR_INVALID, "id=%s is given twice", value);
            }
        } else if (value && record && attribute_list_has("name type shares childnodes", key) &&
                   !attributes_get(record, key)) {
            attributes_set(record, key, value);
        } else {
            return error_set(error, ROTA_ERROR_INVALID,
                             "\"%s\" is out of place; each node has id=, and then name=, type=, "
                             "shares= and childnodes=",
                             g_strstrip(whole));
        }
    }
    return *first ||
           error_set(error, ROTA_ERROR_INVALID, "there is no node; -dstree deletes a tree");
}

/* Takes the node and all below it out of the records. */
static bool take_node(GHashTable *records, const char *id, int depth, Branch *branch,
                      GError **error)
{
    const AttributeList *record = g_hash_table_lookup(records, id);
    if (!record) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "the child node %s is missing, or has another parent", id);
    }
    if (depth > MAX_DEPTH) {
        return error_set(error, ROTA_ERROR_LIMIT, "the tree is over %d deep", MAX_DEPTH);
    }
    text_set(&branch->name, attributes_get(record, "name"));
    branch->is_project = g_strcmp0(attributes_get(record, "type"), "1") == 0;
    if (!text_is_set(branch->name) || strpbrk(branch->name, " /") ||
        !shares_parse(attributes_get(record, "shares"), &branch->shares)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "node %s needs a name of one word, and a whole number of shares", id);
    }
    g_auto(TextList) children = {0};
    value_split_items(attributes_get(record, "childnodes"), &children);
    g_hash_table_remove(records, id);
    WIRE_EACH (child, &children) {
        if (!take_node(records, *child, depth + 1, branch_new(branch, NULL, 0, false), error)) {
            return false;
        }
    }
    return true;
}

Branch *share_tree_parse(const AttributeList *lines, GError **error)
{
    g_autoptr(GHashTable) records =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_record);
    g_autofree char *first = NULL;
    g_autoptr(Branch) root = branch_new(NULL, NULL, 0, false);
    if (!read_records(lines, records, &first, error) ||
        !take_node(records, first, 0, root, error)) {
        return NULL;
    }
    g_autoptr(GList) strays = g_hash_table_get_keys(records);
    if (strays) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "node %s is not below the first node",
                   (char *)strays->data);
        return NULL;
    }
    return g_steal_pointer(&root);
}

static Branch *follow(Branch *branch, const char *path);

/* The path starts with the name of this node or, if `deep`, of any below it. Names may have dots.
 */
static Branch *enter(Branch *branch, const char *path, bool deep)
{
    size_t length = strlen(branch->name);
    Branch *found = g_str_has_prefix(path, branch->name) && strchr("/.", path[length])
                        ? follow(branch, path + length)
                        : NULL;
    for (guint i = 0; deep && !found && i < branch->children->len; i++) {
        found = enter(branch->children->pdata[i], path, true);
    }
    return found;
}

/* The path starts with a separator, or is at its end. */
static Branch *follow(Branch *branch, const char *path)
{
    if (*path == '\0' || g_str_equal(path, "/")) {
        return branch;
    }
    Branch *found = NULL;
    for (guint i = 0; !found && i < branch->children->len; i++) {
        found = enter(branch->children->pdata[i], path + 1, *path == '.');
    }
    return found;
}

Branch *share_tree_find(Branch *root, const char *path)
{
    return *path == '/' ? follow(root, path) : enter(root, path, true);
}
