/* change.h - one run of sacctmgr add, modify or delete. */
#pragma once

#include "clients/slurm/sacctmgr/keys.h"
#include "clients/slurm/sacctmgr/tree.h"

typedef struct {
    const Ask *ask;
    const Config *config;
    ConfigEdit *edit;
    GString *story; /* what it does, in Slurm's words */
} Change;

/* Fills in the edit and the story. */
typedef bool Planner(const Change *change, GError **error);

/* Tells the story, asks unless it is to be immediate, and makes the change. If the plan has no
 * story it says `nothing`, and fails. */
bool change_run(const Ask *ask, Planner *plan, const char *nothing, GError **error);

/* Puts Slurm's words before a refusal for lack of rights. Returns false. */
bool change_refused(GError **error);

/* The edit's copy of an object. The pointer lasts until the next is asked for. */
static inline ConfigObject *change_object(const Change *change, const char *kind, const char *name)
{
    return config_edit_object(change->edit, change->config, kind, name);
}

/* Stores those of the settings that belong in such an element, and returns how many, or -1. For
 * an association give it; else NULL. */
int change_store(const Change *change, Holder holder, AttributeList *attributes,
                 const Association *association, GError **error);

/* Sets the user's AdminLevel, if one is given. */
bool change_admin_level(const Change *change, const char *user, GError **error);

/* The last value that is given for an attribute, or NULL. */
const char *change_value(const Change *change, const char *attribute);

/* Adds the class that the normal QOS stands for, unless some class is open to all. */
void change_make_normal(const Change *change);

/* Adds or removes a word of a list. */
void attributes_put_word(AttributeList *attributes, const char *name, const char *word, bool put);
