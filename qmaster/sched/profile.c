#include "qmaster/sched/profile.h"

#include "common/text.h"
#include "qmaster/sched/classes.h"
#include "qmaster/sched/routes.h"

/* A boolean request that has a class's name chooses that class. */
static bool take_class_requests(Needs *needs, const Cluster *cluster, GError **error)
{
    g_auto(RequestList) all = needs->requests;
    needs->requests = (RequestList){0};
    bool named = text_is_set(needs->class_name);
    WIRE_EACH (request, &all) {
        if (!cluster_class(cluster, request->name)) {
            *WIRE_PUSH(&needs->requests) = *request;
            *request = (Request){0};
        }
    }
    WIRE_EACH (request, &all) {
        Value wanted = {0};
        if (!request->name) {
            continue;
        }
        if (request->soft || !value_parse(VALUE_BOOL, request->value, &wanted, NULL)) {
            return error_set_about(error, ROTA_ERROR_BAD_REQUEST, request->name,
                                   "%s is a class: ask for it by its bare name, as a hard request",
                                   request->name);
        }
        if (wanted.number && !named && text_is_set(needs->class_name) &&
            !g_str_equal(needs->class_name, request->name)) {
            return error_set_about(error, ROTA_ERROR_BAD_REQUEST, request->name,
                                   "a job is in one class; ask for either %s or %s",
                                   needs->class_name, request->name);
        }
        if (wanted.number && !named) {
            text_set(&needs->class_name, request->name);
        }
    }
    return true;
}

static bool resolve(Profile *profile, const Cluster *cluster, const Bitmap *membership,
                    GError **error)
{
    /* The demands are resolved come what may, since a running job is charged by them. */
    bool resolved = take_class_requests(&profile->needs, cluster, error);
    if (!demands_resolve(&profile->demands, cluster->complexes, &profile->needs, &profile->terms,
                         resolved ? error : NULL) ||
        !resolved) {
        return false;
    }

    const Demand *runtime =
        demands_find(&profile->demands, complex_set_role(cluster->complexes, ROLE_RUNTIME));
    int64_t asked_s = runtime && !runtime->implicit ? runtime->value.number : 0;
    bool admitted = class_choose(cluster, profile->needs.class_name, membership, asked_s,
                                 &profile->class, error);
    profile->terms.class_name = profile->class ? (char *)profile->class->name : NULL;
    return admitted && routes_find(profile, cluster, membership, error);
}

Profile *profile_new(const Cluster *cluster, const Needs *needs, const Bitmap *membership)
{
    Profile *profile = g_new0(Profile, 1);
    wire_copy(WIRE(Needs), needs, &profile->needs);
    profile->required_hosts = bitmap_new(cluster->hosts.len);
    profile->hosts = bitmap_new(cluster->hosts.len);
    if (resolve(profile, cluster, membership, &profile->problem)) {
        profile->terms.runtime_s = value_to_limit(profile->routes.val[0].runtime_s);
    } else if (profile->terms.runtime_s == 0) {
        profile->terms.runtime_s = profile->class ? profile->class->max_runtime_s : UNLIMITED;
    }
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile) {
        return;
    }
    WIRE_EACH (route, &profile->routes) {
        g_free(route->hosts);
        g_free(route->preferred);
    }
    g_free(profile->routes.val);
    g_free(profile->hosts);
    g_free(profile->required_hosts);
    g_free(profile->demands.val);
    g_clear_error(&profile->problem);
    wire_clear(WIRE(Needs), &profile->needs);
    g_free(profile);
}
