#include "qmaster/config/resolve.h"

#include "common/hostlist.h"
#include "common/text.h"

enum { MAX_NESTING = 32, MAX_HOSTS_NAMED = 8000000 };

bool resolve_usersets(const Cluster *cluster, const char *list, Bitmap **sets, GError **error)
{
    g_auto(TextList) names = {0};
    text_list_add_split(&names, list, " ");
    WIRE_EACH (name, &names) {
        const Userset *set = CLUSTER_FIND(&cluster->usersets, *name);
        if (!set) {
            return error_set(error, ROTA_ERROR_INVALID, "there is no userset \"%s\"", *name);
        }
        *sets = *sets ? *sets : bitmap_new(cluster->usersets.len);
        bitmap_put(*sets, set - cluster->usersets.val, true);
    }
    return true;
}

bool resolve_projects(const Cluster *cluster, const char *list, GError **error)
{
    g_auto(TextList) names = {0};
    text_list_add_split(&names, list, " ");
    WIRE_EACH (name, &names) {
        if (!CLUSTER_FIND(&cluster->projects, *name)) {
            return error_set_about(error, ROTA_ERROR_NO_PROJECT, *name,
                                   "there is no project \"%s\"", *name);
        }
    }
    return true;
}

bool resolve_access(const Cluster *cluster, Access *access, GError **error)
{
    return resolve_usersets(cluster, access->users, &access->allowed, error) &&
           resolve_usersets(cluster, access->excluded_users, &access->excluded, error) &&
           resolve_projects(cluster, access->projects, error) &&
           resolve_projects(cluster, access->excluded_projects, error);
}

bool resolve_hook(const char *what, const char *hook, GError **error)
{
    const char *path = hook ? hook + strcspn(hook, "@/ ") : "/";
    return (path == hook || !hook ? *path == '/' : g_str_has_prefix(path, "@/")) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "bad %s \"%s\": write /PATH or USER@/PATH, and then any arguments", what,
                     hook);
}

static bool add_hosts(Cluster *cluster, const char *list, int depth, Bitmap *hosts, GError **error);

/* A group's hosts are NULL until it has been resolved. */
static bool add_members(Cluster *cluster, HostGroup *group, int depth, GError **error)
{
    if (depth > MAX_NESTING) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "@%s holds itself, or groups nest deeper than the limit of %d",
                         group->name, MAX_NESTING);
    }
    if (!group->hosts) {
        g_autofree Bitmap *hosts = bitmap_new(cluster->hosts.len);
        if (!add_hosts(cluster, group->host_list, depth + 1, hosts, error) ||
            !add_hosts(cluster, group->dynamic_list, depth + 1, hosts, error)) {
            return false;
        }
        group->hosts = g_steal_pointer(&hosts);
    }
    return true;
}

static bool add_group(Cluster *cluster, const char *name, int depth, Bitmap *hosts, GError **error)
{
    WIRE_EACH (group, &cluster->host_groups) {
        if (g_str_equal(group->name, name)) {
            if (!add_members(cluster, group, depth, error)) {
                return false;
            }
            bitmap_add_all(hosts, group->hosts);
            cluster->hosts_named += MAX(bitmap_count(group->hosts, group->hosts), 1);
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_INVALID, "there is no hostgroup \"%s\"", name);
}

static bool add_hosts(Cluster *cluster, const char *list, int depth, Bitmap *hosts, GError **error)
{
    g_auto(TextList) names = {0};
    if (!hostlist_expand(text_or(list, ""), &names, error)) {
        return false;
    }
    WIRE_EACH (name, &names) {
        const Host *host = cluster_host(cluster, *name);
        if (host) {
            bitmap_put(hosts, cluster_host_number(cluster, host), true);
            cluster->hosts_named++;
        } else if (**name != '@') {
            return error_set_about(error, ROTA_ERROR_NO_HOST, *name,
                                   "there is no host \"%s\"; start its execd, or declare it with "
                                   "<host name=\"%s\"/>",
                                   *name, *name);
        } else if (!add_group(cluster, *name + 1, depth, hosts, error)) {
            return false;
        }
    }
    return cluster->hosts_named <= MAX_HOSTS_NAMED ||
           error_set(error, ROTA_ERROR_LIMIT,
                     "the configuration's host lists, with their groups, pass the limit of %d "
                     "hosts in all",
                     MAX_HOSTS_NAMED);
}

bool resolve_hosts(Cluster *cluster, const char *list, Bitmap *hosts, GError **error)
{
    return add_hosts(cluster, list, 0, hosts, error);
}

bool resolve_host_group(Cluster *cluster, HostGroup *group, GError **error)
{
    return add_members(cluster, group, 0, error);
}
