#include "common/config_object.h"

#include "common/text.h"

#include <string.h>

static Attribute *find_attribute(const AttributeList *attributes, const char *name)
{
    WIRE_EACH (attribute, attributes) {
        if (g_str_equal(attribute->name, name)) {
            return attribute;
        }
    }
    return NULL;
}

const char *attributes_get(const AttributeList *attributes, const char *name)
{
    const Attribute *attribute = find_attribute(attributes, name);
    return attribute ? attribute->value : NULL;
}

void attributes_set(AttributeList *attributes, const char *name, const char *value)
{
    Attribute *attribute = find_attribute(attributes, name);
    if (attribute && value) {
        text_set(&attribute->value, value);
    } else if (value) {
        Attribute added = {g_strdup(name), g_strdup(value)};
        *WIRE_PUSH(attributes) = added;
    } else if (attribute) {
        wire_clear(WIRE(Attribute), attribute);
        attributes->len--;
        memmove(attribute, attribute + 1,
                (attributes->val + attributes->len - attribute) * sizeof *attribute);
    }
}

const char *config_object_name(const ConfigObject *object)
{
    return text_or(attributes_get(&object->attributes, "name"), "");
}

ConfigObject *config_objects_add(ConfigObjectList *objects, const char *kind, const char *name)
{
    ConfigObject *object = WIRE_PUSH(objects);
    object->kind = g_strdup(kind);
    attributes_set(&object->attributes, "name", name);
    return object;
}

ConfigObject *config_objects_find(const ConfigObjectList *objects, const char *kind,
                                  const char *name)
{
    WIRE_EACH (object, objects) {
        if (g_str_equal(object->kind, kind) &&
            g_str_equal(config_object_name(object), text_or(name, ""))) {
            return object;
        }
    }
    return NULL;
}

void config_object_add_resource(ConfigObject *object, const char *name, const char *value)
{
    ConfigChild *child = WIRE_PUSH(&object->children);
    child->kind = g_strdup("resource");
    attributes_set(&child->attributes, "name", name);
    attributes_set(&child->attributes, "value", value);
}

static ConfigChild *find_child(const ConfigObject *object, const char *kind, const char *name)
{
    WIRE_EACH (child, &object->children) {
        if (g_strcmp0(child->kind, kind) == 0 &&
            g_strcmp0(attributes_get(&child->attributes, "name"), name) == 0) {
            return child;
        }
    }
    return NULL;
}

const char *config_object_note(const ConfigObject *object, const char *name)
{
    const ConfigChild *note = find_child(object, "note", name);
    return note ? text_or(attributes_get(&note->attributes, "value"), "") : NULL;
}

void config_object_set_note(ConfigObject *object, const char *name, const char *value)
{
    ConfigChild *note = find_child(object, "note", name);
    if (note) {
        wire_clear(WIRE(ConfigChild), note);
        object->children.len--;
        memmove(note, note + 1,
                (object->children.val + object->children.len - note) * sizeof *note);
    }
    if (value) {
        note = WIRE_PUSH(&object->children);
        note->kind = g_strdup("note");
        attributes_set(&note->attributes, "name", name);
        attributes_set(&note->attributes, "value", value);
    }
}

ConfigChild *config_object_member(const ConfigObject *project, const char *user)
{
    return find_child(project, "member", user);
}
