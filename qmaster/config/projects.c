#include "qmaster/config/projects.h"

#include "common/config_object.h"
#include "common/text.h"
#include "qmaster/config/attributes.h"
#include "qmaster/config/quotas.h"
#include "qmaster/config/resolve.h"

enum { MAX_DEPTH = 32 };

static bool link_entitlement(Cluster *cluster, Entitlement *entitlement, const char *kind,
                             const char *holder, GError **error)
{
    g_auto(TextList) names = {0};
    text_list_add_split(&names, entitlement->classes, " ");
    text_list_add_split(&names, entitlement->default_class, " ");
    WIRE_EACH (name, &names) {
        if (!CLUSTER_FIND(&cluster->classes, *name + (**name == '!'))) {
            return error_set_about(error, ROTA_ERROR_NO_CLASS, *name, "there is no class \"%s\"",
                                   *name);
        }
        cluster->tells_users_apart = true;
    }
    cluster->tells_users_apart |= entitlement->max_runtime_s != 0;
    return quotas_link_limits(cluster, &entitlement->limits, kind, holder, error);
}

static bool link_parent(const Cluster *cluster, Project *project, GError **error)
{
    project->parent = CLUSTER_FIND(&cluster->projects, project->parent_name);
    int depth = 0;
    for (const Project *next = project->parent; next && depth <= MAX_DEPTH; depth++) {
        next = CLUSTER_FIND(&cluster->projects, next->parent_name);
    }
    return resolve_projects(cluster, project->parent_name, error) &&
           (depth <= MAX_DEPTH ||
            error_set(error, ROTA_ERROR_LIMIT,
                      "it is its own ancestor, or projects nest deeper than the limit of %d",
                      MAX_DEPTH));
}

bool projects_link(Cluster *cluster, Project *project, const ConfigObject *object,
                   const ConfigChild **at_fault, GError **error)
{
    if (!resolve_access(cluster, &project->access, error) ||
        !link_parent(cluster, project, error) ||
        !link_entitlement(cluster, &project->entitlement, "project", project->name, error)) {
        return false;
    }
    WIRE_EACH (child, &object->children) {
        if (config_child_is_note(child)) {
            continue;
        }
        *at_fault = child;
        Member member = {.entitlement.limits.max_jobs = {UNLIMITED, UNLIMITED}};
        attribute_rules_read(member_rules, &child->attributes, &member);
        if (CLUSTER_FIND(&project->members, member.name)) {
            return error_set(error, ROTA_ERROR_INVALID, "%s is a member twice", member.name);
        }
        g_autofree char *holder = g_strdup_printf("%s/%s", project->name, member.name);
        if (!link_entitlement(cluster, &member.entitlement, "project", holder, error)) {
            return false;
        }
        *WIRE_PUSH(&project->members) = member;
        cluster->tells_users_apart = true;
    }
    *at_fault = NULL;
    return true;
}

bool projects_link_user(Cluster *cluster, User *user, GError **error)
{
    return resolve_projects(cluster, user->default_project, error) &&
           link_entitlement(cluster, &user->entitlement, "user", user->name, error);
}
