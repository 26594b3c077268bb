/* tree.h - the configuration, read as Slurm's accounts, associations and QOS. */
#pragma once

#include "clients/slurm/sacctmgr/ask.h"
#include "common/text.h"

/* Of an account, of a user in it, or of a user who is in none. With neither it is the root's. */
typedef struct {
    const ConfigObject *project;
    const char *user;
    int depth;
} Association;

typedef LIST_OF(Association) Associations;

/* All of them, each account before its users and the accounts below it. Free `val`. */
Associations tree_associations(const Config *config);

const char *association_account(const Association *association);

/* Applies the conditions on accounts and users. */
bool association_is_asked(const Association *association, const Ask *ask);

/* The attributes that bear on an association, its own first. Free the array. */
GPtrArray *tree_lineage(const Config *config, const Association *association);

/* Whether the nearest of the lineage, from an index on, that names the class allows it; else
 * whether the class is open to all. */
bool tree_allows(const GPtrArray *lineage, guint from, const ConfigObject *class);

/* False while the normal QOS stands for having no class. */
bool tree_has_open_class(const ConfigObjectList *objects);

static inline bool names_choose(const TextList *names, const char *name)
{
    return names->len == 0 || (name && text_list_contains(names, name));
}

static inline bool is_kind(const ConfigObject *object, const char *kind)
{
    return g_str_equal(object->kind, kind);
}
