#include "clients/gridengine/status/access.h"

#include "common/text.h"

#include <grp.h>
#include <pwd.h>

static bool group_has(const char *name, const char *user)
{
    const struct group *group = getgrnam(name);
    const struct passwd *account = group ? getpwnam(user) : NULL;
    return account && (account->pw_gid == group->gr_gid ||
                       g_strv_contains((const char *const *)group->gr_mem, user));
}

static bool is_member(const ConfigObject *userset, const char *user)
{
    g_auto(TextList) members = {0};
    text_list_add_split(&members, attributes_get(&userset->attributes, "members"), " ");
    WIRE_EACH (member, &members) {
        if (**member == '@' ? group_has(*member + 1, user) : g_str_equal(*member, user)) {
            return true;
        }
    }
    return false;
}

bool userset_has(const Config *config, const char *userset, const char *user)
{
    const ConfigObject *object = config_objects_find(&config->objects, "userset", userset);
    return object && is_member(object, user);
}

static bool is_listed(const Config *config, const char *usersets, const char *user)
{
    g_auto(TextList) names = {0};
    text_list_add_split(&names, usersets, " ");
    WIRE_EACH (name, &names) {
        if (userset_has(config, *name, user)) {
            return true;
        }
    }
    return false;
}

static bool lists_admit(const Config *config, const char *allowed, const char *excluded,
                        const char *user)
{
    return (!text_is_set(allowed) || is_listed(config, allowed, user)) &&
           !is_listed(config, excluded, user);
}

static bool object_admits(const Config *config, const char *kind, const char *name,
                          const char *user)
{
    const ConfigObject *object = config_objects_find(&config->objects, kind, name);
    return !object || lists_admit(config, attributes_get(&object->attributes, "users"),
                                  attributes_get(&object->attributes, "excluded-users"), user);
}

bool instance_admits(const Config *config, const Instance *instance, const char *user)
{
    return lists_admit(config, instance_setting(config, instance, "users"),
                       instance_setting(config, instance, "excluded-users"), user) &&
           object_admits(config, "host", instance->host->name, user) &&
           object_admits(config, "settings", NULL, user);
}

const char *user_department(const Config *config, const char *user)
{
    WIRE_EACH (object, &config->objects) {
        if (g_str_equal(object->kind, "userset") &&
            g_strcmp0(attributes_get(&object->attributes, "department"), "true") == 0 &&
            is_member(object, user)) {
            return config_object_name(object);
        }
    }
    return "defaultdepartment";
}
