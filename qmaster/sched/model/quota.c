#include "qmaster/sched/model/quota.h"

#include "common/pattern.h"
#include "common/text.h"

#include <string.h>

const Complex quota_measures[MEASURES] = {
    [MEASURE_HOSTS] = {"hosts", .relop = RELOP_LE, .consumable = SCOPE_HOST},
    [MEASURE_MINUTES] = {"slot-minutes", .relop = RELOP_LE, .consumable = SCOPE_SLOT},
    [MEASURE_SPENT] = {"slot-minutes-used", .relop = RELOP_LE, .consumable = SCOPE_SLOT},
};

static void counter_free(void *data)
{
    Counter *counter = data;
    for (Facet facet = 0; facet < FACETS; facet++) {
        g_free(counter->of[facet]);
    }
    g_free(counter->pool.val);
    g_free(counter);
}

GHashTable *quota_counters_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, counter_free);
}

void quota_free(Quota *quota)
{
    WIRE_EACH (rule, &quota->rules) {
        for (Facet facet = 0; facet < FACETS; facet++) {
            wire_clear(WIRE(TextList), &rule->filters[facet].items);
        }
        WIRE_EACH (limit, &rule->limits) {
            g_free(limit->text);
        }
        g_free(rule->limits.val);
        g_free(rule->hosts);
        g_hash_table_unref(rule->counters);
    }
    g_free(quota->rules.val);
    g_free(quota->label);
    g_free(quota);
}

/* `groups` are the usersets or host groups that hold the name. */
static bool passes(const Filter *filter, const char *name, const TextList *groups)
{
    bool any_wanted = false;
    bool wanted = false;
    WIRE_EACH (item, &filter->items) {
        bool excludes = **item == '!';
        const char *pattern = *item + excludes;
        bool matches = *pattern == '@' ? pattern_match_set(pattern + 1, groups)
                                       : text_is_set(name) && pattern_match(pattern, name);
        if (matches && excludes) {
            return false;
        }
        any_wanted = any_wanted || !excludes;
        wanted = wanted || matches;
    }
    return wanted || !any_wanted;
}

Bitmap *quota_match_hosts(const Cluster *cluster, const Filter *filter)
{
    Bitmap *hosts = bitmap_new(cluster->hosts.len);
    TextList groups = {0};
    for (guint host = 0; host < cluster->hosts.len; host++) {
        groups.len = 0;
        WIRE_EACH (group, &cluster->host_groups) {
            if (filter->text && bitmap_has(group->hosts, host)) {
                *WIRE_PUSH(&groups) = (char *)group->name;
            }
        }
        bitmap_put(hosts, host, passes(filter, cluster->hosts.val[host].name, &groups));
    }
    g_free(groups.val);
    return hosts;
}

static double unit_of(const Complex *complex)
{
    return complex->type == VALUE_DOUBLE ? VALUE_DOUBLE_SCALE : 1;
}

/* A term is a number, $COMPLEX or $COMPLEX*NUMBER. What the host lacks counts as 0. */
static bool read_term(const Cluster *cluster, const char **at, const Pool *host, double *term,
                      GError **error)
{
    *term = 1;
    if (**at == '$') {
        g_autofree char *name = g_strndup(*at + 1, strcspn(*at + 1, "*+-"));
        const Complex *complex = complex_set_find(cluster->complexes, name, error);
        if (!complex) {
            return false;
        }
        const Resource *resource = pool_find(host, complex_set_pooled(cluster->complexes, complex));
        *term = resource ? (double)resource->offer.number / unit_of(complex) : 0;
        *at += 1 + strlen(name);
        if (**at != '*') {
            return true;
        }
        ++*at;
    }
    char *end = NULL;
    *term *= g_ascii_strtod(*at, &end);
    bool read = g_ascii_isdigit(**at) && strchr("+-", *end);
    *at = end;
    return read || error_set(error, ROTA_ERROR_INVALID, "write a formula like $num_proc*2-1");
}

bool quota_evaluate(const Cluster *cluster, const QuotaLimit *limit, const Pool *host, Value *value,
                    GError **error)
{
    double sum = 0;
    double sign = 1;
    for (const char *at = limit->text;; sign = *at++ == '-' ? -1 : 1) {
        double term = 0;
        if (!read_term(cluster, &at, host, &term, error)) {
            return false;
        }
        sum += sign * term;
        if (*at == '\0') {
            break;
        }
    }
    sum *= unit_of(limit->complex);
    *value = (Value){sum < (double)(VALUE_INFINITY / 2) ? (int64_t)MAX(sum, 0) : VALUE_INFINITY};
    return true;
}

QuotaMatch quota_match(const Cluster *cluster, const Quota *quota, const QuotaUser *user)
{
    const Applicant *applicant = user->applicant;
    TextList sets = {0};
    BITMAP_EACH (set, applicant->membership, applicant->membership) {
        *WIRE_PUSH(&sets) = (char *)cluster->usersets.val[set].name;
    }
    const TextList none = {0};
    QuotaMatch match = {quota};
    WIRE_EACH (rule, &quota->rules) {
        if (passes(&rule->filters[FACET_USER], applicant->user, &sets) &&
            passes(&rule->filters[FACET_PROJECT], applicant->project, &none) &&
            passes(&rule->filters[FACET_PE], user->pe, &none) &&
            passes(&rule->filters[FACET_QUEUE], user->queue, &none)) {
            *WIRE_PUSH(&match.rules) = rule;
        }
    }
    g_free(sets.val);
    return match;
}

QuotaRule *quota_rule_on(const QuotaMatch *match, guint host)
{
    WIRE_EACH (rule, &match->rules) {
        if (bitmap_has((*rule)->hosts, host)) {
            return *rule;
        }
    }
    return NULL;
}

static Counter *counter_new(const Cluster *cluster, const Quota *quota, const QuotaRule *rule,
                            const Host *host)
{
    Counter *counter = g_new(Counter, 1);
    *counter = (Counter){.quota = quota, .rule = rule};
    WIRE_EACH (limit, &rule->limits) {
        Value value = limit->value;
        if (limit->is_formula) {
            quota_evaluate(cluster, limit, &host->pool, &value, NULL);
        }
        pool_offer(&counter->pool, complex_set_pooled(cluster->complexes, limit->complex), value)
            ->configured = limit->complex;
    }
    return counter;
}

Counter *quota_counter(const Cluster *cluster, const QuotaMatch *match, const QuotaUser *user,
                       guint host)
{
    QuotaRule *rule = quota_rule_on(match, host);
    if (!rule) {
        return NULL;
    }
    const char *of[FACETS + 1] = {user->applicant->user, user->applicant->project, user->pe,
                                  user->queue, cluster->hosts.val[host].name};
    for (Facet facet = 0; facet < FACETS; facet++) {
        of[facet] = rule->filters[facet].each ? text_or(of[facet], "") : "";
    }
    g_autofree char *key = g_strjoinv("/", (char **)of);
    Counter *counter = g_hash_table_lookup(rule->counters, key);
    if (!counter) {
        counter = counter_new(cluster, match->quota, rule, &cluster->hosts.val[host]);
        for (Facet facet = 0; facet < FACETS; facet++) {
            counter->of[facet] = g_strdup(of[facet]);
        }
        g_hash_table_insert(rule->counters, g_steal_pointer(&key), counter);
    }
    return counter;
}

char *quota_label(const Quota *quota, const QuotaRule *rule)
{
    if (quota->label) {
        return g_strdup(quota->label);
    }
    return rule->name ? g_strdup_printf("quota %s/%s", quota->name, rule->name)
                      : g_strdup_printf("quota %s/%td", quota->name, rule - quota->rules.val + 1);
}
