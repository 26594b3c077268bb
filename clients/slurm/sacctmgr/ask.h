/* ask.h - what sacctmgr is asked to do, and to what.
 *
 * An account is a <project>, an association a project's <member>, and a QOS a <class>.
 */
#pragma once

#include "clients/report/command.h"
#include "clients/report/config_change.h"
#include "clients/slurm/status/notation.h"

#define NORMAL_QOS "normal"

typedef enum {
    ENTITY_ACCOUNT = 1 << 0,
    ENTITY_USER = 1 << 1,
    ENTITY_ASSOCIATION = 1 << 2,
    ENTITY_QOS = 1 << 3,
    ENTITY_CLUSTER = 1 << 4,
    ENTITY_TRES = 1 << 5,
} Entity;

typedef struct Key Key;

typedef struct {
    const Key *key;
    char operation; /* = + or - */
    const char *value;
} KeyValue;

/* An empty list of names chooses all. */
typedef struct {
    Client *client;
    Entity entity;
    TextList accounts;
    TextList users;
    TextList qos;
    TextList clusters;
    TextList format;
    LIST_OF(KeyValue) settings;
    bool with_associations;
    bool as_tree;

    bool immediate;
    bool read_only;
    bool no_header;
    bool parsable;
    bool parsable_bare; /* with no | after the last column */
} Ask;

typedef bool Verb(const Ask *ask, GError **error);

Verb verb_show, verb_add, verb_modify, verb_delete;

/* The list that names the entity itself. */
const TextList *ask_names(const Ask *ask);
