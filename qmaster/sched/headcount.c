#include "qmaster/sched/headcount.h"

typedef struct {
    const char *element;
    const Limits *limits;
    LimitSpan span;
} Bound;

typedef LIST_OF(Bound) Bounds;

/* As with other limits, every one on jobs together holds, and the nearest for each user. */
static Bounds find_bounds(const Profile *profile)
{
    Bounds bounds = {0};
    for (LimitSpan span = 0; profile->class && span < SPAN_EACH_JOB; span++) {
        if (profile->class->limits.max_jobs[span] != UNLIMITED) {
            *WIRE_PUSH(&bounds) = (Bound){"class", &profile->class->limits, span};
        }
    }
    for (LimitSpan span = 0; span <= SPAN_EACH_USER; span++) {
        bool found = false;
        WIRE_EACH (entitlement, &profile->standing) {
            const Limits *limits = &(*entitlement)->limits;
            if (limits->max_jobs[span] != UNLIMITED && (span == SPAN_TOGETHER || !found)) {
                *WIRE_PUSH(&bounds) = (Bound){"project", limits, span};
                found = true;
            }
        }
    }
    return bounds;
}

bool headcount_matters(const Profile *profile)
{
    Bounds bounds = find_bounds(profile);
    g_free(bounds.val);
    return bounds.len > 0;
}

static bool counts_with(const Bound *bound, const Profile *profile, const Profile *other)
{
    bool by_class = other->class && &other->class->limits == bound->limits;
    bool under_it = by_class;
    WIRE_EACH (entitlement, &other->standing) {
        under_it = under_it || &(*entitlement)->limits == bound->limits;
    }
    bool same_user = g_str_equal(profile->applicant.user, other->applicant.user);
    bool same_project = g_str_equal(profile->applicant.project, other->applicant.project);
    const bool alike[] = {[SPAN_TOGETHER] = true,
                          [SPAN_EACH_USER] = same_user && (by_class || same_project),
                          [SPAN_EACH_PROJECT] = same_project};
    return under_it && alike[bound->span];
}

static bool check_bound(const Bound *bound, const Profile *profile, const GArray *all,
                        GError **error)
{
    static const char *const attributes[] = {"max-jobs", "max-jobs-per-user",
                                             "max-jobs-per-project"};
    int64_t count = 0;
    for (guint i = 0; i < all->len; i++) {
        const Headcount *other = &g_array_index(all, Headcount, i);
        count += counts_with(bound, profile, other->profile) ? other->jobs : 0;
    }
    int64_t limit = bound->limits->max_jobs[bound->span];
    g_autofree char *subject = g_strdup_printf("%s %s", bound->element, attributes[bound->span]);
    return count <= limit || error_set_about(error, ROTA_ERROR_OVER_LIMIT, subject,
                                             "its %s allows %" G_GINT64_FORMAT
                                             " jobs in the queue (%s); wait for some to end",
                                             bound->element, limit, attributes[bound->span]);
}

bool headcount_check(const Profile *profile, const GArray *all, GError **error)
{
    Bounds bounds = find_bounds(profile);
    bool within = true;
    WIRE_EACH (bound, &bounds) {
        within = within && check_bound(bound, profile, all, error);
    }
    g_free(bounds.val);
    return within;
}
