#include "qmaster/config/vocabulary.h"

#include "common/config_object.h"
#include "common/text.h"
#include "qmaster/sched/cluster.h"

#include <stddef.h>

static const AttributeRule no_rules[] = {{0}};

static const AttributeRule settings_rules[] = {
    {"managers", ATTRIBUTE_LIST, offsetof(Settings, managers), ""},
    {"mailer", ATTRIBUTE_PATH, offsetof(Settings, mailer), "/usr/bin/mail"},
    {0},
};

static const AttributeRule userset_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Userset, name)},
    {"members", ATTRIBUTE_LIST, offsetof(Userset, members), ""},
    {0},
};

static const AttributeRule host_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Host, name)},
    {"slots", ATTRIBUTE_COUNT, offsetof(Host, slots), ""},
    {"memory", ATTRIBUTE_MEMORY, offsetof(Host, memory), ""},
    {"features", ATTRIBUTE_LIST, offsetof(Host, feature_list), ""},
    {0},
};

static const AttributeRule hostgroup_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(HostGroup, name)},
    {"hosts", ATTRIBUTE_LIST, offsetof(HostGroup, host_list), ""},
    {"owner", ATTRIBUTE_NAME, offsetof(HostGroup, owner), ""},
    {0},
};

static const AttributeRule queue_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Queue, name)},
    {"hosts", ATTRIBUTE_LIST, offsetof(Queue, host_list), ""},
    {"pes", ATTRIBUTE_LIST, offsetof(Queue, pe_list), ""},
    {"slots", ATTRIBUTE_COUNT, offsetof(Queue, slots), "INFINITY"},
    {"sequence", ATTRIBUTE_COUNT, offsetof(Queue, sequence), "0"},
    {"max-runtime", ATTRIBUTE_TIME, offsetof(Queue, max_runtime_s), "INFINITY"},
    {"default-runtime", ATTRIBUTE_TIME, offsetof(Queue, default_runtime_s), "INFINITY"},
    {"default", ATTRIBUTE_BOOL, offsetof(Queue, is_default), "false"},
    {"shell", ATTRIBUTE_PATH, offsetof(Queue, shell), "/bin/bash"},
    {"tmpdir", ATTRIBUTE_PATH, offsetof(Queue, tmpdir), "/tmp"},
    {"users", ATTRIBUTE_LIST, offsetof(Queue, users), ""},
    {"excluded-users", ATTRIBUTE_LIST, offsetof(Queue, excluded_users), ""},
    {0},
};

static const char *const class_users[] = {"all", "owners", "non-owners", NULL};
static const char *const class_hosts[] = {"own", "contributed", "campus", NULL};

static const AttributeRule class_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(JobClass, name)},
    {"users", ATTRIBUTE_CHOICE, offsetof(JobClass, users), "all", class_users},
    {"hosts", ATTRIBUTE_CHOICES, offsetof(JobClass, hosts), "contributed campus", class_hosts},
    {"max-runtime", ATTRIBUTE_TIME, offsetof(JobClass, max_runtime_s), "INFINITY"},
    {"priority", ATTRIBUTE_INTEGER, offsetof(JobClass, priority), "0"},
    {"default", ATTRIBUTE_BOOL, offsetof(JobClass, is_default), "false"},
    {0},
};

static const struct {
    const char *name;
    const AttributeRule *rules;
    bool has_resources;
    void (*own_fallbacks)(const AttributeList *given, AttributeList *fallbacks);
} kinds[KIND_COUNT] = {
    [KIND_SETTINGS] = {"settings", settings_rules},
    [KIND_COMPLEX] = {"complex", complex_rules, false, complex_fallbacks},
    [KIND_GLOBAL] = {"global", no_rules, true},
    [KIND_USERSET] = {"userset", userset_rules},
    [KIND_HOST] = {"host", host_rules, true},
    [KIND_HOSTGROUP] = {"hostgroup", hostgroup_rules},
    [KIND_PE] = {"pe", pe_rules},
    [KIND_QUEUE] = {"queue", queue_rules, true},
    [KIND_CLASS] = {"class", class_rules},
};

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

static bool complete_child(Kind kind, ConfigChild *child, GError **error)
{
    if (!kinds[kind].has_resources || !g_str_equal(child->kind, "resource")) {
        return error_set(error, ROTA_ERROR_INVALID, "it can't hold a <%s>%s", child->kind,
                         kinds[kind].has_resources ? ", only a <resource>" : "");
    }
    return attribute_rules_complete(resource_rules, NULL, &child->attributes, error);
}

bool vocabulary_complete(ConfigObject *object, GError **error)
{
    Kind kind = vocabulary_kind(object->kind);
    if (kind == KIND_COUNT) {
        return refuse_kind(object, error);
    }
    g_auto(AttributeList) fallbacks = {0};
    find_fallbacks(kind, &object->attributes, &fallbacks);
    if (!attribute_rules_complete(kinds[kind].rules, &fallbacks, &object->attributes, error)) {
        return vocabulary_blame(object, NULL, error);
    }
    WIRE_EACH (child, &object->children) {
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
    return kind == KIND_SETTINGS || kind == KIND_GLOBAL;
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
    add_if_missing(objects, KIND_GLOBAL, NULL);
    for (guint i = 0; complex_builtin_name(i); i++) {
        add_if_missing(objects, KIND_COMPLEX, complex_builtin_name(i));
    }
}

void vocabulary_read(const ConfigObject *object, void *target)
{
    attribute_rules_read(kinds[vocabulary_kind(object->kind)].rules, &object->attributes, target);
}
