/* form.h - objects of the configuration as Grid Engine's "key value" lines.
 *
 * A line's values are an AttributeList by scope: "" for the object itself and, in a queue, a host
 * or an @group for each of its [scope=value].
 */
#pragma once

#include "common/config_object.h"
#include "common/error.h"

/* How a value is written. */
typedef enum {
    AS_FIXED,    /* Rota has no such setting: it acts by the fallback, and keeps another value as a
                    note */
    AS_REPORTED, /* a host's loads and processors, which no one sets */
    AS_NAME,
    AS_TEXT,
    AS_DECIMAL,
    AS_LIMIT, /* the fallback stands for INFINITY */
    AS_TIME,  /* as in these two */
    AS_MEMORY,
    AS_SLOTS,
    AS_SCRIPT_URL,
    AS_WORDS, /* this and all after it are lists */
    AS_COMMAS,
    AS_PAIRS, /* COMPLEX=VALUE */
    AS_HOSTS,
    AS_SUBORDINATES,
    AS_RESOURCES,
} Spelling;

typedef struct FormLine FormLine;

/* For an AS_TEXT that the core keeps in another measure. */
typedef struct {
    const char *pattern; /* of the values that it takes */
    const char *example;
    char *(*show)(const FormLine *line, const ConfigObject *object);
    void (*store)(const FormLine *line, const char *value, ConfigObject *object);
} Conversion;

extern const Conversion functional_shares, half_life, usage_weights, age_weight, deadline_weight,
    ticket_pool, ticket_weight;

struct FormLine {
    const char *key;
    const char *fallback; /* shown when the attribute is not set; NULL for NONE */
    Spelling spelling;
    const char *attribute;
    const char *const *words; /* the core's and Grid Engine's in turn, where they differ */
    const Conversion *conversion;
};

typedef struct {
    const char *kind;
    const char *object; /* its name after -mattr, or NULL */
    const char *noun;   /* its name in messages */
    int key_width;
    const FormLine *lines;  /* the first has the name, if one has; the last has no key */
    const char *unknown;    /* what -s says of a missing one, after its name */
    const char *other_keys; /* of other Grid Engines, which a file may have to no effect */
} Form;

extern const Form queue_form, pe_form, host_form, hostgroup_form, userset_form, user_form,
    project_form, calendar_form, quota_form, settings_form, local_form, scheduler_form;

/* ---- form_lines.c ---- */

/* By its name after -mattr. */
const Form *form_find(const char *object, GError **error);

/* Fails, naming the key, if the form has no such line. */
const FormLine *form_line(const Form *form, const char *key, GError **error);

/* ---- form.c ---- */

/* Where a name of Grid Engine's leads in the configuration. Borrows from the name. */
typedef struct {
    const char *kind;
    const char *name; /* NULL for a kind with one object */
} Address;

Address form_address(const Form *form, const char *name);

/* Translates by a list of words in turn; a word that is not there stays as it is. */
const char *word_for_gridengine(const char *const *words, const char *word);
const char *word_for_core(const char *const *words, const char *word);

/* Fills `values`, which starts empty, from what the qmaster acts by. */
void form_read_core(const FormLine *line, const ConfigObject *object, const ClusterView *cluster,
                    AttributeList *values);

/* Stores those values that are not as `before`: what is shown may only approximate an attribute. */
void form_write_core(const FormLine *line, const AttributeList *values, const AttributeList *before,
                     ConfigObject *object);

/* ---- form_notes.c: the same two, with what was written kept in a <note> where the core would
 * print something else. A note counts only while it still says what the core has. ---- */

void form_read(const FormLine *line, const ConfigObject *object, const ClusterView *cluster,
               AttributeList *values);
void form_write(const FormLine *line, const AttributeList *values, const AttributeList *before,
                ConfigObject *object);

/* Gives a line that has no overrides its default. */
void form_reset(const FormLine *line, ConfigObject *object);

/* Appends each line's key and whole value. */
void form_show(const Form *form, const ConfigObject *object, const ClusterView *cluster,
               AttributeList *lines);

/* ---- form_text.c. The caller frees the texts. ---- */

bool value_is_none(const char *value);

/* Appends the items of a list. Commas and spaces in brackets separate nothing. */
void value_split_items(const char *value, TextList *items);

/* Between "4,[node2=1]" and values by scope. Groups are written before hosts. */
bool value_split_scopes(const char *value, AttributeList *values, GError **error);
char *value_join_scopes(const AttributeList *values);

/* Appends a line that starts with `start`. Unless $SGE_SINGLE_LINE is set, a long value is
 * continued after a backslash, and only a list is broken at a comma. */
void form_append_line(GString *text, const char *start, const char *value, int indent,
                      bool is_list);

/* Appends each line's first word and the rest of it. */
void form_parse(const char *text, AttributeList *lines);
