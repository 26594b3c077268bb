/* verbs.h - what qconf's options do. */
#pragma once

#include "clients/gridengine/qconf/form.h"
#include "clients/report/command.h"
#include "clients/report/config_change.h"

/* One option of the command line, with its words. */
typedef struct {
    Client *client;
    const char *option; /* without the dash */
    const Form *form;
    char **words;
    guint count;
} Order;

typedef bool Verb(const Order *order, GError **error);

/* objects.c */
Verb list_objects, show_objects, object_from_file, object_in_editor, delete_objects;

/* inspect.c */
Verb show_queues, show_group_hosts, show_group_tree, show_matches, show_detached, clean_queues;

/* scheduler.c */
Verb show_scheduler, write_run_log, say_there_is_none;

/* shares.c */
Verb show_tree, tree_from_file, tree_in_editor, delete_tree, change_nodes, clear_usage;

/* attributes.c */
Verb change_attribute, change_attributes_from_file, purge_overrides;

/* members.c */
Verb show_roster, change_roster, change_usersets;

/* The attribute of the settings that sm, so, sh or ss lists. */
const char *roster_attribute(const char *option);

/* quotas.c */
Verb show_quotas, quotas_from_file, quotas_in_editor;

/* Appends the sets of a file's lines. */
bool parse_quotas(const AttributeList *lines, ConfigObjectList *quotas, GError **error);

/* Adds a copy of a set to the edit, with full names for shortcuts. */
void add_spelled_out(const Config *config, const ConfigObject *quota, ConfigEdit *edit);

/* complexes.c */
Verb show_complexes, complexes_from_file, complexes_in_editor;

/* Sets the columns that follow the name. */
bool complex_from_row(const Attribute *row, ConfigObject *complex, GError **error);

/* ---- What they share, in session.c ---- */

/* The option's first letter in lower case: a for add, d for delete, m or r. */
static inline char order_verb(const Order *order)
{
    return g_ascii_tolower(*order->option);
}

/* The configuration, and what the hosts report. */
typedef struct {
    Config config;
    ClusterView cluster;
} Snapshot;

bool snapshot_fetch(Snapshot *snapshot, const Order *order, GError **error);
void snapshot_clear(Snapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)

/* "root@head added "x" to manager list". The verb is added, modified or removed. */
char *describe_change(const char *verb, const char *name, const char *noun);

/* Prints that, on the stream that Grid Engine uses for it. */
void announce_change(const char *verb, const char *name, const char *noun);

/* Warns if a value does nothing in Rota. `line` is NULL for a key of another Grid Engine. */
bool has_no_effect(const FormLine *line, const Attribute *given);
void warn_if_no_effect(const FormLine *line, const Attribute *given);

/* Fails as Grid Engine does if there is no such object. The nameless ones always exist. */
const ConfigObject *find_object(const Config *config, const Form *form, const char *name,
                                GError **error);

/* Fails as Grid Engine does when it is asked to show a missing object. */
bool report_unknown(const Form *form, const char *name, GError **error);

/* Rewrites a list of COMPLEX=VALUE with commas, and with full names for shortcuts. */
void spell_out_complexes(const Config *config, char **list);

/* Reads a line's value, with its [scope=value] if the form has those. */
bool split_value(const Config *config, const Form *form, const FormLine *line, const char *value,
                 AttributeList *values, GError **error);

/* Appends lines to the text of a file. */
void append_lines(GString *text, const Form *form, const AttributeList *lines);

/* Appends each name in some words, which may be lists with commas. */
void split_names(char **words, guint count, TextList *names);

/* Finds an item by its name, which ends at any =. */
char **find_item(const TextList *items, const char *item);
void remove_item(TextList *items, char **item);

/* Applies what a file holds; `shown` is what it held before it was edited, or else NULL. */
typedef bool Loader(const Order *order, const AttributeList *given, const AttributeList *shown,
                    GError **error);

bool load_file(const Order *order, const char *path, Loader *load, GError **error);

/* Lets the user edit the text, and loads the result. After a failure the file is kept. */
bool load_from_editor(const Order *order, const char *text, Loader *load, GError **error);
