/* config_object.h - reading and building the objects of the configuration.
 *
 * An object is an XML element with attributes and flat children. docs/configuration.md has the
 * vocabulary; only the qmaster checks it.
 */
#pragma once

#include "common/wire.h"

/* Returns NULL if there is no such attribute. */
const char *attributes_get(const AttributeList *attributes, const char *name);

/* Sets a copy of the value, or removes the attribute if the value is NULL. */
void attributes_set(AttributeList *attributes, const char *name, const char *value);

/* The name attribute, or "" for a kind that has one nameless object. */
const char *config_object_name(const ConfigObject *object);

/* Appends an object with only a name, which may be NULL. */
ConfigObject *config_objects_add(ConfigObjectList *objects, const char *kind, const char *name);

ConfigObject *config_objects_find(const ConfigObjectList *objects, const char *kind,
                                  const char *name);

/* Appends a <resource name value> child. */
void config_object_add_resource(ConfigObject *object, const char *name, const char *value);

/* A <note name value> is kept for the commands, and means nothing to the qmaster. */
static inline bool config_child_is_note(const ConfigChild *child)
{
    return g_strcmp0(child->kind, "note") == 0;
}

/* A note's value, or NULL. Setting NULL removes it. */
const char *config_object_note(const ConfigObject *object, const char *name);
void config_object_set_note(ConfigObject *object, const char *name, const char *value);

/* A project's <member> of that name, or NULL. */
ConfigChild *config_object_member(const ConfigObject *project, const char *user);

/* True for a project that only groups users in the account tree. */
static inline bool config_object_is_grouping(const ConfigObject *object)
{
    return g_strcmp0(attributes_get(&object->attributes, "grouping"), "true") == 0;
}
