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
Verb list_objects, show_objects, show_group_hosts, show_group_tree, show_managers;
Verb object_from_file, object_in_editor,
    delete_objects; /* an option that starts with a or A adds */

/* members.c */
Verb change_attribute, change_members;

/* complexes.c */
Verb show_complexes, complexes_from_file, complexes_in_editor;

/* ---- What they share, in session.c ---- */

/* "root@head added "x" to manager list". The verb is added, modified or removed. */
char *describe_change(const char *verb, const char *name, const char *noun);
void announce_change(const char *verb, const char *name, const char *noun);

/* Fails as Grid Engine does if there is no such object. The nameless ones always exist. */
const ConfigObject *find_object(const Config *config, const Form *form, const char *name,
                                GError **error);

/* Appends each name in some words, which may be lists with commas. */
void split_names(char **words, guint count, TextList *names);

/* Applies what a file holds; `shown` is what it held before it was edited, or else NULL. */
typedef bool Loader(const Order *order, const AttributeList *given, const AttributeList *shown,
                    GError **error);

bool load_file(const Order *order, const char *path, Loader *load, GError **error);

/* Lets the user edit the text, and loads the result. After a failure the file is kept. */
bool load_from_editor(const Order *order, const char *text, Loader *load, GError **error);
