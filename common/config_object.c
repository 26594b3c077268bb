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
