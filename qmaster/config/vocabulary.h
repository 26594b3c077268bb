/* vocabulary.h - the kinds of object that a configuration has, and their attributes.
 *
 * docs/rota-config.rng and docs/configuration.md say the same to editors and to people.
 */
#pragma once

#include "common/attribute_rules.h"

/* In the order of an export, in which each needs only those before it. */
typedef enum {
    KIND_COMPLEX,
    KIND_GLOBAL,
    KIND_USERSET,
    KIND_PROJECT,
    KIND_USER,
    KIND_SETTINGS,
    KIND_SCHEDULER,
    KIND_CALENDAR,
    KIND_HOST,
    KIND_HOSTGROUP,
    KIND_PE,
    KIND_QUEUE,
    KIND_CLASS,
    KIND_QUOTA,
    KIND_COUNT,
} Kind;

/* Returns KIND_COUNT for an unknown one. */
Kind vocabulary_kind(const char *name);
const char *vocabulary_kind_name(Kind kind);

/* Checks an object by itself, and brings it to normal form with every default filled in. */
bool vocabulary_complete(ConfigObject *object, GError **error);

/* Takes the defaults out of a complete object. */
void vocabulary_shorten(ConfigObject *object);

/* True for the objects that every configuration has, written or not: the nameless ones and the
 * built-in complexes. */
bool vocabulary_is_implicit(const ConfigObject *object);
void vocabulary_add_implicit(ConfigObjectList *objects);

/* Fills the struct of the object's kind from a complete object. */
void vocabulary_read(const ConfigObject *object, void *target);

/* An <override> that says this takes the attribute away. */
#define OVERRIDE_NONE "NONE"

/* Puts "FILE:LINE: kind name: " before an error, and returns false. `child` may be NULL. */
bool vocabulary_blame(const ConfigObject *object, const ConfigChild *child, GError **error);
