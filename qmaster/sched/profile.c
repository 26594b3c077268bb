#include "qmaster/sched/profile.h"

#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/sched/model/classes.h"
#include "qmaster/sched/routes.h"

/* A boolean request that has a class's name chooses that class. */
static bool take_class_requests(Needs *needs, const Cluster *cluster, GError **error)
{
    g_auto(RequestList) all = needs->requests;
    needs->requests = (RequestList){0};
    bool named = text_is_set(needs->class_name);
    WIRE_EACH (request, &all) {
        if (!CLUSTER_FIND(&cluster->classes, request->name)) {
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

static bool check_applicant(const Profile *profile, const Cluster *cluster, GError **error)
{
    const Applicant *applicant = &profile->applicant;
    const Project *project = CLUSTER_FIND(&cluster->projects, applicant->project);
    if (!project && text_is_set(applicant->project)) {
        return error_set_about(error, ROTA_ERROR_NO_PROJECT, applicant->project,
                               "there is no project \"%s\"", applicant->project);
    }
    if (project && project->is_grouping) {
        return error_set_about(error, ROTA_ERROR_NO_PROJECT, project->name,
                               "%s only groups users and projects for fair share; name one of "
                               "those projects, or none",
                               project->name);
    }
    if (project && !project_admits(project, applicant)) {
        return error_set_about(error, ROTA_ERROR_DENIED, project->name,
                               "its owner has no access to project %s", project->name);
    }
    if (!project && cluster->settings.require_project && !profile->is_reservation) {
        return error_set(error, ROTA_ERROR_NO_PROJECT, "every job here must name its project");
    }
    return access_admits(&cluster->settings.access, applicant) ||
           error_set(error, ROTA_ERROR_DENIED,
                     "its owner or project may not use this cluster; ask its admins for access");
}

static bool check_window(const Profile *profile, const Cluster *cluster, int64_t asked_s,
                         GError **error)
{
    uint32_t id = profile->needs.reservation;
    const Window *window = profile->window;
    const char *name = profile->needs.reservation_name;
    if (id == 0 && text_is_set(name)) {
        return error_set_about(error, ROTA_ERROR_NO_RESERVATION, name,
                               "there is no reservation named \"%s\"", name);
    }
    if (!window) {
        g_autofree char *subject = g_strdup_printf("%u", id);
        return id == 0 || error_set_about(error, ROTA_ERROR_NO_RESERVATION, subject,
                                          "there is no reservation %u", id);
    }
    if (!window_admits(window, cluster, &profile->applicant)) {
        return error_set_about(error, ROTA_ERROR_DENIED, "reservation",
                               "its owner has no access to reservation %u", id);
    }
    if (asked_s > window->reservation->spec.duration_s) {
        return error_set_about(error, ROTA_ERROR_BAD_REQUEST, "h_rt",
                               "its run time is longer than reservation %u, which lasts %s", id,
                               units_time(window->reservation->spec.duration_s).text);
    }
    return !profile->terms.exclusive || window->exclusive ||
           error_set_about(error, ROTA_ERROR_IMPOSSIBLE, "exclusive",
                           "reservation %u does not have its hosts to itself", id);
}

static void weigh_demands(Profile *profile, const Cluster *cluster)
{
    WIRE_EACH (demand, &profile->demands) {
        const Complex *complex = demand->complex;
        bool is_amount = !value_type_is_text(complex->type) && complex->relop != RELOP_EXCL;
        double amount = is_amount ? (double)demand->value.number : !demand->implicit;
        amount *= demand->scope == SCOPE_SLOT ? (double)needs_least_slots(&profile->needs) : 1;
        amount /= complex->type == VALUE_DOUBLE ? VALUE_DOUBLE_SCALE : 1;
        if (!demand->soft) {
            profile->urgency += (double)complex->urgency * amount;
            profile->watches_load = profile->watches_load ||
                                    (!demand->implicit && cluster_may_measure(cluster, complex));
        }
    }
}

static bool apply_standing(Profile *profile, const Cluster *cluster, GError **error)
{
    profile->standing = standing_of(cluster, &profile->applicant);
    const Standing *standing = &profile->standing;
    int64_t asked_s = profile_least_runtime_s(profile);
    bool admitted = class_choose(cluster, profile->needs.class_name, profile->applicant.membership,
                                 standing, asked_s, &profile->class, error);
    const JobClass *class = profile->class;
    profile->terms.class_name = class ? (char *)class->name : NULL;
    standing_add_quotas(standing, cluster, class, profile->quotas);

    int64_t own_s = standing_max_runtime_s(standing);
    profile->max_runtime_s = MIN(own_s, value_from_limit(class ? class->max_runtime_s : UNLIMITED));
    return admitted &&
           (asked_s <= own_s ||
            error_set_about(
                error, ROTA_ERROR_OVER_LIMIT, "project max-runtime",
                "a run time of %s is over its owner's or project's limit of %s; ask for less",
                units_time(value_to_limit(asked_s)).text, units_time(own_s).text));
}

static bool resolve(Profile *profile, const Cluster *cluster, GError **error)
{
    /* The demands are resolved come what may, since a running job is charged by them. */
    bool resolved = take_class_requests(&profile->needs, cluster, error);
    if (!demands_resolve(&profile->demands, cluster->complexes, &profile->needs, &profile->terms,
                         resolved ? error : NULL) ||
        !resolved) {
        return false;
    }
    weigh_demands(profile, cluster);

    profile->runtime =
        demands_find(&profile->demands, complex_set_role(cluster->complexes, ROLE_RUNTIME));
    /* A reservation was granted by the admins' leave, so no class or quota binds its jobs. */
    bool admitted = profile->is_reservation || profile->needs.reservation != 0 ||
                    apply_standing(profile, cluster, error);
    return admitted && check_applicant(profile, cluster, error) &&
           check_window(profile, cluster, profile_least_runtime_s(profile), error) &&
           routes_find(profile, cluster, error);
}

/* What only limits count. */
static void add_measures(Profile *profile, const Cluster *cluster)
{
    int64_t runtime_s = 0;
    WIRE_EACH (route, &profile->routes) {
        runtime_s = MAX(runtime_s, route->runtime_s);
    }
    int64_t minutes = runtime_s == VALUE_INFINITY ? VALUE_INFINITY : (runtime_s + 59) / 60;
    for (Measure measure = 0; measure < MEASURES; measure++) {
        const Complex *complex = &quota_measures[measure];
        if (cluster->limits_measure[measure]) {
            *WIRE_PUSH(&profile->demands) = (Demand){complex,
                                                     complex->name,
                                                     {measure == MEASURE_HOSTS ? 1 : minutes},
                                                     complex->consumable,
                                                     .implicit = true};
        }
    }
    profile->runtime =
        demands_find(&profile->demands, complex_set_role(cluster->complexes, ROLE_RUNTIME));
}

static Profile *complete(Profile model, const Cluster *cluster, const Needs *needs,
                         const Applicant *applicant)
{
    Profile *profile = g_memdup2(&model, sizeof model);
    wire_copy(WIRE(Needs), needs, &profile->needs);
    profile->applicant = (Applicant){g_strdup(applicant->user), g_strdup(applicant->project),
                                     bitmap_copy(applicant->membership)};
    profile->max_runtime_s = VALUE_INFINITY;
    profile->quotas = g_ptr_array_new();
    profile->required_hosts = bitmap_new(cluster->hosts.len);
    profile->hosts = bitmap_new(cluster->hosts.len);
    if (resolve(profile, cluster, &profile->problem)) {
        profile->terms.runtime_s = value_to_limit(profile->routes.val[0].runtime_s);
        add_measures(profile, cluster);
    } else if (profile->terms.runtime_s == 0) {
        profile->terms.runtime_s = value_to_limit(profile->max_runtime_s);
    }
    return profile;
}

Profile *profile_new(const Cluster *cluster, const Needs *needs, const Applicant *applicant,
                     const Window *window)
{
    return complete((Profile){.window = window}, cluster, needs, applicant);
}

Profile *profile_new_for_reservation(const Cluster *cluster, const Needs *needs,
                                     const Applicant *applicant)
{
    return complete((Profile){.is_reservation = true}, cluster, needs, applicant);
}

int64_t profile_runtime_s(const Profile *profile, const QueueRules *rules)
{
    const Demand *demand = profile->runtime;
    int64_t wanted_s = demand && (!demand->implicit || rules->default_runtime_s == UNLIMITED)
                           ? demand->value.number
                           : value_from_limit(rules->default_runtime_s);
    return MIN(MAX(wanted_s, profile->needs.least_runtime_s),
               MIN(value_from_limit(rules->max_runtime_s), profile->max_runtime_s));
}

int64_t profile_least_runtime_s(const Profile *profile)
{
    const Demand *demand = profile->runtime;
    int64_t asked_s = demand && !demand->implicit ? demand->value.number : 0;
    return profile->needs.least_runtime_s ? profile->needs.least_runtime_s : asked_s;
}

void profile_renew_hope(Profile *profile, const Bitmap *gained)
{
    WIRE_EACH (route, &profile->routes) {
        if (route->hopeful) {
            bitmap_add_common(route->hopeful, gained, route->hosts);
        }
    }
}

void profile_forget_hope(Profile *profile)
{
    WIRE_EACH (route, &profile->routes) {
        g_clear_pointer(&route->hopeful, g_free);
    }
}

void route_clear(Route *route)
{
    WIRE_EACH (quota, &route->quotas) {
        g_free(quota->match.rules.val);
    }
    g_free(route->quotas.val);
    g_free(route->hosts);
    g_free(route->leaders);
    g_free(route->preferred);
    g_free(route->hopeful);
}

void profile_free(Profile *profile)
{
    if (!profile) {
        return;
    }
    WIRE_EACH (route, &profile->routes) {
        route_clear(route);
    }
    g_free(profile->routes.val);
    g_free((char *)profile->applicant.user);
    g_free((char *)profile->applicant.project);
    g_free((Bitmap *)profile->applicant.membership);
    g_free(profile->hosts);
    g_free(profile->required_hosts);
    g_free(profile->demands.val);
    g_clear_error(&profile->problem);
    g_ptr_array_unref(profile->quotas);
    g_free(profile->standing.val);
    wire_clear(WIRE(Needs), &profile->needs);
    g_free(profile);
}
