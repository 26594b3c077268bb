#include "qmaster/requests/admission.h"

#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/reservations.h"

void admission_name_requests(const Qmaster *qmaster, Needs *needs)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    WIRE_EACH (request, &needs->requests) {
        const Complex *complex = complex_set_find(cluster->complexes, request->name, NULL);
        if (complex && !CLUSTER_FIND(&cluster->classes, request->name)) {
            text_set(&request->name, complex->name);
        }
    }
    EACH_RESERVATION (record, qmaster) {
        if (!needs->reservation && text_is_set(needs->reservation_name) &&
            g_str_equal(needs->reservation_name, record->reservation.spec.name)) {
            needs->reservation = record->reservation.id;
        }
    }
}

bool admission_is_member(const Incoming *request, const char *userset)
{
    const Cluster *cluster = qmaster_cluster(request->qmaster);
    g_autofree Bitmap *membership =
        cluster_membership(cluster, request->account->owner.user, &request->account->groups);
    return cluster_is_member(cluster, membership, userset);
}

bool admission_check_rights(const Incoming *request, const JobSpec *before, const JobSpec *after,
                            GError **error)
{
    if (after->priority > MAX(before->priority, 0) && !request->is_operator) {
        return error_set_about(error, ROTA_ERROR_DENIED, "priority",
                               "only an operator or a manager may raise a job's priority above 0");
    }
    if (after->override_tickets != before->override_tickets && !request->is_operator) {
        return error_set_about(error, ROTA_ERROR_DENIED, "tickets",
                               "only an operator or a manager may give a job override tickets");
    }
    return after->deadline_ms == 0 || after->deadline_ms == before->deadline_ms ||
           request->is_manager || admission_is_member(request, USERSET_FOR_DEADLINES) ||
           error_set_about(error, ROTA_ERROR_DENIED, "deadline",
                           "only the members of the userset " USERSET_FOR_DEADLINES
                           " may give a job a deadline");
}

void admission_forecast(Qmaster *qmaster, Group *group, Receipt *receipt)
{
    const Explanation *why = scheduler_explain(qmaster->scheduler, group, units_now_ms());
    receipt->cause = why->cause;
    receipt->reason = why->cause == WAIT_NONE ? NULL : why->reason;
}

void admission_choose_project(const Qmaster *qmaster, const char *owner, JobSpec *spec)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    if (spec->account_is_project && text_is_set(spec->account)) {
        bool counts =
            cluster->settings.require_project || CLUSTER_FIND(&cluster->projects, spec->account);
        text_set(&spec->project, counts ? spec->account : "");
    }
    const User *user = CLUSTER_FIND(&cluster->users, owner);
    if (user && user->default_project && !text_is_set(spec->project)) {
        text_set(&spec->project, user->default_project);
    }
}

bool admission_check_group(const Group *group, bool strict, char **warning, GError **error)
{
    const GError *problem = group_problem(group);
    if (problem && (strict || problem->code != ROTA_ERROR_IMPOSSIBLE)) {
        g_propagate_error(error, g_error_copy(problem));
        return false;
    }
    const Explanation *excess = group_excess(group);
    const JobClass *class = group_profile(group)->class;
    if (excess->reason && class && class->is_strict) {
        return error_set_about(error, ROTA_ERROR_OVER_LIMIT, excess->limit, "%s", excess->reason);
    }
    *warning = problem ? problem->message : excess->reason;
    return true;
}

static bool check_counts(const Qmaster *qmaster, const JobSpec *spec, const char *owner,
                         guint added, GError **error)
{
    const Settings *settings = &qmaster_cluster(qmaster)->settings;
    const struct {
        const char *name;
        const char *what;
        int64_t limit;
        int64_t count;
    } limits[] = {
        {"max-jobs", "jobs in the cluster", settings->max_jobs,
         id_map_size(qmaster->jobs->by_id) + added},
        {"max-jobs-per-user", "jobs for each user", settings->max_jobs_per_user,
         job_table_count(qmaster->jobs, owner) + added},
        {"max-array-tasks", "tasks in an array", settings->max_array_tasks,
         (int64_t)ranges_count(&spec->tasks)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (limits[i].count > value_from_limit(limits[i].limit)) {
            return error_set_about(error, ROTA_ERROR_LIMIT, limits[i].name,
                                   "this site's limit is %" G_GINT64_FORMAT " %s (%s)",
                                   limits[i].limit, limits[i].what, limits[i].name);
        }
    }
    return true;
}

static bool check_open(const Group *group, GError **error)
{
    const char *closed = NULL;
    WIRE_EACH (route, &group_profile(group)->routes) {
        if (!route->queue->rules->is_closed) {
            return true;
        }
        closed = route->queue->name;
    }
    return !closed || error_set_about(error, ROTA_ERROR_WRONG_STATE, "queue",
                                      "queue %s takes no new jobs; use another", closed);
}

bool admission_check_newcomer(const Incoming *request, const JobSpec *spec, const Group *group,
                              Intake intake, GError **error)
{
    const Qmaster *qmaster = request->qmaster;
    return check_counts(qmaster, spec, request->account->owner.user, intake.added, error) &&
           admission_check_group(group, intake.strict, intake.warning, error) &&
           check_open(group, error) &&
           (intake.added == 0 || scheduler_check_headcount(qmaster->scheduler, group, error)) &&
           (journal_counters(qmaster->journal)->last_job < JOB_MAX_ID ||
            error_set(error, ROTA_ERROR_LIMIT, "this spool has used all of its %d job ids",
                      JOB_MAX_ID));
}
