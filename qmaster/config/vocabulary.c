#include "qmaster/config/vocabulary.h"

#include "common/config_object.h"
#include "common/text.h"
#include "qmaster/config/attributes.h"
#include "qmaster/config/gpu_list.h"

typedef enum {
    HOLDS_NOTHING,
    HOLDS_RESOURCES,
    HOLDS_GPUS_TOO,
    HOLDS_OVERRIDES_TOO,
    HOLDS_LIMITS,
    HOLDS_MEMBERS
} Children;

static const struct {
    const char *name;
    const AttributeRule *rules;
    Children children;
    void (*own_fallbacks)(const AttributeList *given, AttributeList *fallbacks);
} kinds[KIND_COUNT] = {
    [KIND_COMPLEX] = {"complex", complex_rules, HOLDS_NOTHING, complex_fallbacks},
    [KIND_GLOBAL] = {"global", global_rules, HOLDS_RESOURCES},
    [KIND_USERSET] = {"userset", userset_rules},
    [KIND_PROJECT] = {"project", project_rules, HOLDS_MEMBERS},
    [KIND_USER] = {"user", user_rules},
    [KIND_SETTINGS] = {"settings", settings_rules},
    [KIND_SCHEDULER] = {"scheduler", scheduler_rules},
    [KIND_CALENDAR] = {"calendar", calendar_rules},
    [KIND_HOST] = {"host", host_rules, HOLDS_GPUS_TOO},
    [KIND_HOSTGROUP] = {"hostgroup", hostgroup_rules},
    [KIND_PE] = {"pe", pe_rules},
    [KIND_QUEUE] = {"queue", queue_rules, HOLDS_OVERRIDES_TOO},
    [KIND_CLASS] = {"class", class_rules},
    [KIND_QUOTA] = {"quota", quota_rules, HOLDS_LIMITS},
};

static const AttributeRule note_rules[] = {
    {"name", ATTRIBUTE_NAME}, {"value", ATTRIBUTE_TEXT}, {0}};

Kind vocabulary_kind(const char *name)
{
    Kind kind = 0;
    while (kind < KIND_COUNT && !g_str_equal(kinds[kind].name, name)) {
        kind++;
    }
    return kind;
}

const char *vocabulary_kind_name(Kind kind)
{
    return kinds[kind].name;
}

bool vocabulary_blame(const ConfigObject *object, const ConfigChild *child, GError **error)
{
    const char *origin = text_or(child ? child->origin : NULL, text_or(object->origin, ""));
    const char *name = config_object_name(object);
    g_prefix_error(error, "%s%s%s%s%s: ", origin, text_is_set(origin) ? ": " : "", object->kind,
                   text_is_set(name) ? " " : "", name);
    return false;
}

static bool refuse_kind(const ConfigObject *object, GError **error)
{
    g_auto(TextList) names = {0};
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        text_list_add(&names, kinds[kind].name);
    }
    g_autofree char *all = text_list_join(&names, ", ");
    error_fill(error, ROTA_ERROR_INVALID, NULL, "unknown element; a cluster has %s", all);
    return vocabulary_blame(object, NULL, error);
}

static void find_fallbacks(Kind kind, const AttributeList *given, AttributeList *fallbacks)
{
    if (kinds[kind].own_fallbacks) {
        kinds[kind].own_fallbacks(given, fallbacks);
    }
}

/* An override keeps only the attributes that it was given. */
static bool complete_override(AttributeList *attributes, GError **error)
{
    if (attributes_get(attributes, "name") || attributes_get(attributes, "default") ||
        attributes_get(attributes, "closed") || !text_is_set(attributes_get(attributes, "hosts"))) {
        return error_set(
            error, ROTA_ERROR_INVALID,
            "an <override> needs hosts, and can change neither name, default nor closed");
    }
    g_auto(AttributeList) given = *attributes;
    *attributes = (AttributeList){0};
    g_auto(AttributeList) queue = {0};
    attributes_set(&queue, "name", "any");
    WIRE_EACH (attribute, &given) {
        /* For types, none is a choice of its own, and not the default. */
        bool is_none = g_ascii_strcasecmp(attribute->value, OVERRIDE_NONE) == 0 &&
                       !g_str_equal(attribute->name, "types");
        attributes_set(&queue, attribute->name, is_none ? "" : attribute->value);
    }
    if (!attribute_rules_complete(queue_rules, NULL, &queue, error)) {
        return false;
    }
    for (const AttributeRule *rule = queue_rules; rule->name; rule++) {
        if (attributes_get(&given, rule->name)) {
            attributes_set(attributes, rule->name,
                           text_or(attributes_get(&queue, rule->name), OVERRIDE_NONE));
        }
    }
    return true;
}

static bool complete_child(Kind kind, ConfigChild *child, GError **error)
{
    static const char *const allowed[] = {[HOLDS_NOTHING] = "",
                                          [HOLDS_RESOURCES] = "resource",
                                          [HOLDS_GPUS_TOO] = "resource gpu",
                                          [HOLDS_OVERRIDES_TOO] = "resource override",
                                          [HOLDS_LIMITS] = "limit",
                                          [HOLDS_MEMBERS] = "member"};
    Children children = kinds[kind].children;
    if (children != HOLDS_LIMITS && config_child_is_note(child)) {
        return attribute_rules_complete(note_rules, NULL, &child->attributes, error);
    }
    if (!text_is_set(child->kind) || !attribute_list_has(allowed[children], child->kind)) {
        return error_set(error, ROTA_ERROR_INVALID, "it can't hold a <%s>%s%s", child->kind,
                         children ? ", only these: " : "", allowed[children]);
    }
    if (g_str_equal(child->kind, "override")) {
        return complete_override(&child->attributes, error);
    }
    if (children == HOLDS_MEMBERS) {
        bool complete = attribute_rules_complete(member_rules, NULL, &child->attributes, error);
        attribute_rules_shorten(member_rules, NULL, &child->attributes);
        return complete;
    }
    if (g_str_equal(child->kind, "gpu")) {
        return attribute_rules_complete(gpu_rules, NULL, &child->attributes, error);
    }
    if ((children == HOLDS_RESOURCES || children == HOLDS_GPUS_TOO) &&
        attributes_get(&child->attributes, "hosts")) {
        return error_set(error, ROTA_ERROR_INVALID, "only a queue's <resource> can name hosts");
    }
    return attribute_rules_complete(children == HOLDS_LIMITS ? quota_limit_rules : resource_rules,
                                    NULL, &child->attributes, error);
}

/* It comes first, since defaults depend on other values. */
static void trim_values(const AttributeList *attributes)
{
    WIRE_EACH (attribute, attributes) {
        g_strstrip(attribute->value);
    }
}

bool vocabulary_complete(ConfigObject *object, GError **error)
{
    Kind kind = vocabulary_kind(object->kind);
    if (kind == KIND_COUNT) {
        return refuse_kind(object, error);
    }
    trim_values(&object->attributes);
    g_auto(AttributeList) fallbacks = {0};
    find_fallbacks(kind, &object->attributes, &fallbacks);
    if (!attribute_rules_complete(kinds[kind].rules, &fallbacks, &object->attributes, error)) {
        return vocabulary_blame(object, NULL, error);
    }
    WIRE_EACH (child, &object->children) {
        trim_values(&child->attributes);
        if (!complete_child(kind, child, error)) {
            return vocabulary_blame(object, child, error);
        }
    }
    return true;
}

void vocabulary_shorten(ConfigObject *object)
{
    Kind kind = vocabulary_kind(object->kind);
    g_auto(AttributeList) fallbacks = {0};
    find_fallbacks(kind, &object->attributes, &fallbacks);
    attribute_rules_shorten(kinds[kind].rules, &fallbacks, &object->attributes);
}

bool vocabulary_is_implicit(const ConfigObject *object)
{
    Kind kind = vocabulary_kind(object->kind);
    for (guint i = 0; kind == KIND_COMPLEX && complex_builtin_name(i); i++) {
        if (g_str_equal(complex_builtin_name(i), config_object_name(object))) {
            return true;
        }
    }
    return kind == KIND_SETTINGS || kind == KIND_SCHEDULER || kind == KIND_GLOBAL;
}

static void add_if_missing(ConfigObjectList *objects, Kind kind, const char *name)
{
    if (!config_objects_find(objects, kinds[kind].name, name)) {
        config_objects_add(objects, kinds[kind].name, name);
    }
}

void vocabulary_add_implicit(ConfigObjectList *objects)
{
    add_if_missing(objects, KIND_SETTINGS, NULL);
    add_if_missing(objects, KIND_SCHEDULER, NULL);
    add_if_missing(objects, KIND_GLOBAL, NULL);
    for (guint i = 0; complex_builtin_name(i); i++) {
        add_if_missing(objects, KIND_COMPLEX, complex_builtin_name(i));
    }
}

void vocabulary_read(const ConfigObject *object, void *target)
{
    attribute_rules_read(kinds[vocabulary_kind(object->kind)].rules, &object->attributes, target);
}
