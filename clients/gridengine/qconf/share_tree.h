/* share_tree.h - Grid Engine's share tree, as a view of the configuration's account tree.
 *
 * It has the projects, members and users whose shares are set, and the projects above those. An
 * inner node that names no project is a <project grouping>, and the leaf "default" is its parent's
 * default-shares.
 */
#pragma once

#include "common/config_object.h"
#include "common/error.h"
#include "common/text.h"

#define DEFAULT_LEAF "default"

/* On the scheduler, what the core has no use for: "NAME SHARES [default]" of the root. */
#define ROOT_NOTE "share-tree"

typedef struct Branch Branch;

struct Branch {
    char *name;
    int64_t shares;
    bool is_project; /* settles a leaf whose name is both a project's and a user's */
    Branch *parent;
    GPtrArray *children;
};

/* The parent, which may be NULL, owns it. */
Branch *branch_new(Branch *parent, const char *name, int64_t shares, bool is_project);
void branch_free(Branch *branch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Branch, branch_free)

static inline int64_t attributes_number(const AttributeList *attributes, const char *name)
{
    return g_ascii_strtoll(text_or(attributes_get(attributes, name), "0"), NULL, 10);
}

static inline const char *project_parent(const ConfigObject *project)
{
    return text_or(attributes_get(&project->attributes, "parent"), "");
}

/* From the complete configuration. Returns NULL if there is no tree. */
Branch *share_tree_read(const Config *config);

/* Makes the edit that gives the configuration this tree, or for NULL none. Functional shares and
 * access stay as they are. */
bool share_tree_write(const Branch *root, const Config *config, ConfigEdit *edit, GError **error);

/* ---- share_tree_text.c ---- */

/* As qconf -sstree prints it. The caller frees the text. */
char *share_tree_format(const Branch *root);

/* From such lines, as form_parse() gives them. */
Branch *share_tree_parse(const AttributeList *lines, GError **error);

bool shares_parse(const char *text, int64_t *shares);

/* /a/b is a path from the root. In a/b and a.b, a may be anywhere, and in a.b so may b below it. */
Branch *share_tree_find(Branch *root, const char *path);
