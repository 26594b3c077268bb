/* form.h - objects of the configuration as Grid Engine's "key value" lines. */
#pragma once

#include "common/config_object.h"
#include "common/error.h"

/* How a value is written. */
typedef enum {
    AS_FIXED,    /* Rota has no such setting, and accepts only the value that it acts by */
    AS_REPORTED, /* a host's loads and processors, which no one sets */
    AS_NAME,
    AS_TEXT,
    AS_BOOL,
    AS_LIMIT,
    AS_SLOTS,
    AS_ALLOCATION,
    AS_WORDS, /* this and all after it are lists */
    AS_COMMAS,
    AS_HOSTS,
    AS_RESOURCES,
} Spelling;

typedef struct {
    const char *key;
    const char *fallback; /* shown when the attribute is not set; NULL for NONE */
    Spelling spelling;
    const char *attribute;
} FormLine;

typedef struct {
    const char *kind;
    const char *object; /* its name after -mattr, or NULL */
    const char *noun;   /* its name in messages */
    const char *prefix; /* of each name */
    int key_width;
    const FormLine *lines; /* the first has the name, if there is one; the last has no key */
} Form;

extern const Form queue_form, pe_form, host_form, hostgroup_form, userset_form, settings_form,
    scheduler_form;

const Form *form_find(const char *object);

/* Fails, naming the key, if the form has no such line. */
const FormLine *form_line(const Form *form, const char *key, GError **error);

/* Where a name of Grid Engine's leads in the configuration. Borrows from the name. */
typedef struct {
    const char *kind;
    const char *name; /* NULL for a kind with one object */
} Address;

Address form_address(const Form *form, const char *name);

/* Appends each line's key and value. */
void form_show(const Form *form, const ConfigObject *object, const ClusterView *cluster,
               AttributeList *values);

bool form_set(const FormLine *line, const char *value, ConfigObject *object, GError **error);

/* Between values and the text of a file, which the caller frees. */
char *form_format(const Form *form, const AttributeList *values);
void form_parse(const char *text, AttributeList *values);
