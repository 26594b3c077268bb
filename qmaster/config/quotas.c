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

static bool read_limit(const Cluster *cluster, QuotaRule *rule, const char *item, GError **error)
{
    g_auto(GStrv) pair = g_strsplit(item, "=", 2);
    const Complex *complex = complex_set_find(cluster->complexes, pair[0], error);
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

static bool link_rule(const Cluster *cluster, QuotaRule *rule, GError **error)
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
    Quota *quota = g_new0(Quota, 1);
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

void quotas_add_implied(Cluster *cluster)
{
    if (cluster->policy.max_running_per_user == UNLIMITED) {
        return;
    }
    Quota *quota = g_new(Quota, 1);
    *quota = (Quota){"max-running-per-user", .is_implied = true};
    g_autofree char *limit =
        g_strdup_printf("jobs=%" G_GINT64_FORMAT, cluster->policy.max_running_per_user);
    QuotaRule *rule = WIRE_PUSH(&quota->rules);
    *rule = (QuotaRule){.filters[FACET_USER].text = "{*}", .limit_list = limit};
    link_rule(cluster, rule, NULL);
    rule->limit_list = NULL;
    g_ptr_array_add(cluster->quotas, quota);
}
