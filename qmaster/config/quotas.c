#include "qmaster/config/quotas.h"

#include "common/pattern.h"
#include "common/text.h"
#include "qmaster/config/attributes.h"
#include "qmaster/config/vocabulary.h"
#include "qmaster/sched/model/quota.h"

#include <string.h>

static bool read_filter(Filter *filter, GError **error)
{
    const char *text = text_or(filter->text, "");
    filter->each = text[0] == '{';
    if (filter->each != g_str_has_suffix(text, "}")) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "bad filter \"%s\": braces go around the whole list", text);
    }
    text_list_add_split(&filter->items, text, "{}, ");
    WIRE_EACH (item, &filter->items) {
        if (!pattern_check(*item, error)) {
            return false;
        }
    }
    return true;
}

/* Past usage is kept by user, project and class, and by nothing else. */
static bool can_count_past(const QuotaRule *rule)
{
    return !rule->filters[FACET_PE].text && !rule->filters[FACET_QUEUE].text &&
           !rule->filters[FACET_HOST].text &&
           !strchr(text_or(rule->filters[FACET_USER].text, ""), '@');
}

/* A site's own complex of the same name comes first. */
static const Complex *find_limited(Cluster *cluster, const QuotaRule *rule, const char *name,
                                   GError **error)
{
    Measure measure = complex_set_find(cluster->complexes, name, NULL) ? MEASURES : 0;
    while (measure < MEASURES && !g_str_equal(name, quota_measures[measure].name)) {
        measure++;
    }
    if (measure == MEASURES) {
        return complex_set_find(cluster->complexes, name, error);
    }
    if (measure == MEASURE_SPENT && !can_count_past(rule)) {
        error_fill(
            error, ROTA_ERROR_INVALID, NULL,
            "past usage is kept by user and project; leave out the other filters, and usersets");
        return NULL;
    }
    cluster->limits_measure[measure] = true;
    return &quota_measures[measure];
}

static bool read_limit(Cluster *cluster, QuotaRule *rule, const char *item, GError **error)
{
    g_auto(GStrv) pair = g_strsplit(item, "=", 2);
    const Complex *complex = find_limited(cluster, rule, pair[0], error);
    if (!complex) {
        return false;
    }
    QuotaLimit *limit = WIRE_PUSH(&rule->limits);
    *limit = (QuotaLimit){complex, g_strdup(text_or(pair[1], ""))};
    if (limit->text[0] != '$' && !strstr(limit->text, "+$") && !strstr(limit->text, "-$")) {
        return value_parse(complex->type, limit->text, &limit->value, error);
    }
    limit->is_formula = true;
    if (!rule->filters[FACET_HOST].each || complex->consumable == SCOPE_NONE) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "a formula needs a consumable, and hosts in braces such as {*}");
    }
    return quota_evaluate(cluster, limit, &(Pool){0}, &limit->value, error);
}

static bool link_rule(Cluster *cluster, QuotaRule *rule, GError **error)
{
    rule->counters = quota_counters_new();
    for (Facet facet = 0; facet < FACETS; facet++) {
        if (!read_filter(&rule->filters[facet], error)) {
            return false;
        }
    }
    rule->hosts = quota_match_hosts(cluster, &rule->filters[FACET_HOST]);
    g_auto(TextList) items = {0};
    text_list_add_split(&items, rule->limit_list, " ");
    WIRE_EACH (item, &items) {
        if (!read_limit(cluster, rule, *item, error)) {
            g_prefix_error(error, "bad limit \"%s\": ", *item);
            return false;
        }
    }
    return true;
}

bool quotas_link(Cluster *cluster, const ConfigObject *object, const ConfigChild **at_fault,
                 GError **error)
{
    Quota *quota = g_new(Quota, 1);
    *quota = (Quota){.element = "quota", .attribute = "to"};
    cluster->tells_users_apart = true;
    g_ptr_array_add(cluster->quotas, quota);
    vocabulary_read(object, quota);
    WIRE_EACH (child, &object->children) {
        QuotaRule *rule = WIRE_PUSH(&quota->rules);
        attribute_rules_read(quota_limit_rules, &child->attributes, rule);
        if (!link_rule(cluster, rule, error)) {
            *at_fault = child;
            return false;
        }
    }
    if (!quota->enabled) {
        g_ptr_array_set_size(cluster->quotas, (int)cluster->quotas->len - 1);
    }
    return true;
}

static bool link_only_rule(Cluster *cluster, Quota *quota, const char *list, GError **error)
{
    bool each_user = quota->span == SPAN_EACH_USER;
    /* A user is counted apart in each project below one that limits its users. */
    bool each_project =
        quota->span == SPAN_EACH_PROJECT || (each_user && g_str_equal(quota->element, "project"));
    QuotaRule *rule = WIRE_PUSH(&quota->rules);
    *rule = (QuotaRule){.filters[FACET_USER].text = each_user ? "{}" : NULL,
                        .filters[FACET_PROJECT].text = each_project ? "{}" : NULL,
                        .limit_list = list};
    cluster->tells_users_apart |= each_user || g_str_equal(quota->element, "user");
    bool linked = link_rule(cluster, rule, error);
    rule->limit_list = NULL;
    return linked;
}

bool quotas_link_limits(Cluster *cluster, Limits *limits, const char *element, const char *holder,
                        GError **error)
{
    static const char *const words[LIMIT_SPANS][2] = {{"limits", ""},
                                                      {"user-limits", ", for each user,"},
                                                      {"project-limits", ", for each project,"},
                                                      {"job-limits", ", for each job,"}};
    cluster->tells_users_apart |=
        limits->max_jobs[SPAN_EACH_USER] != UNLIMITED ||
        (limits->max_jobs[SPAN_TOGETHER] != UNLIMITED && g_str_equal(element, "user"));
    for (LimitSpan span = 0; span < LIMIT_SPANS; span++) {
        if (!limits->lists[span]) {
            continue;
        }
        Quota *quota = limits->quotas[span] = g_new(Quota, 1);
        *quota = (Quota){.element = element,
                         .attribute = words[span][0],
                         .label = g_strdup_printf("%s %s%s", element, holder, words[span][1]),
                         .span = span};
        g_ptr_array_add(cluster->limit_quotas, quota);
        if (!link_only_rule(cluster, quota, limits->lists[span], error)) {
            return false;
        }
    }
    return true;
}

void quotas_add_implied(Cluster *cluster)
{
    if (cluster->policy.max_running_per_user == UNLIMITED) {
        return;
    }
    Quota *quota = g_new(Quota, 1);
    *quota = (Quota){.element = "scheduler",
                     .attribute = "max-running-per-user",
                     .label = g_strdup("the scheduler's max-running-per-user"),
                     .span = SPAN_EACH_USER};
    g_autofree char *limit =
        g_strdup_printf("jobs=%" G_GINT64_FORMAT, cluster->policy.max_running_per_user);
    link_only_rule(cluster, quota, limit, NULL);
    g_ptr_array_add(cluster->quotas, quota);
}
