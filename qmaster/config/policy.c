#include "qmaster/config/policy.h"

#include "common/config_object.h"
#include "common/text.h"

enum { MOST_WEIGHT = 1000000000, MOST_WAIT_S = 366 * 86400 };

static bool read_price(Cluster *cluster, const char *item, GError **error)
{
    g_auto(GStrv) pair = g_strsplit(item, "=", 2);
    const Complex *named = complex_set_find(cluster->complexes, pair[0], error);
    if (!named) {
        return false;
    }
    const Complex *complex = complex_set_pooled(cluster->complexes, named);
    if ((complex->consumable == SCOPE_NONE && complex->role != ROLE_MEMORY) ||
        complex->relop == RELOP_EXCL) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "only slots, memory and consumables are billed");
    }
    char *end = NULL;
    double weight = g_ascii_strtod(text_or(pair[1], "none"), &end);
    *WIRE_PUSH(&cluster->policy.prices) = (Price){complex, weight};
    return (*end == '\0' && weight >= 0 && weight <= MOST_WEIGHT) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "write a weight from 0 to %d, as in \"slots=1 h_data=0.25\"", MOST_WEIGHT);
}

/* Accounts and shares are a site's word that usage should follow them. Without any, fair share only
 * has to keep one user from shutting out the others. */
static void weigh_fair_share(Cluster *cluster)
{
    AttributeList *attributes =
        &config_objects_find(&cluster->objects, "scheduler", "")->attributes;
    if (text_is_set(attributes_get(attributes, "weight-fair-share"))) {
        return;
    }
    bool has_shares = cluster->projects.len > 0;
    WIRE_EACH (user, &cluster->users) {
        has_shares = has_shares || user->entitlement.shares > 0;
    }
    const char *weight = has_shares ? "0.3" : "0.002";
    attributes_set(attributes, "weight-fair-share", weight);
    cluster->policy.weights[FACTOR_FAIR_SHARE] = g_ascii_strtod(weight, NULL);
}

bool policy_link(Cluster *cluster, GError **error)
{
    weigh_fair_share(cluster);
    const Policy *policy = &cluster->policy;
    for (Factor factor = 0; factor < FACTORS; factor++) {
        if (policy->weights[factor] > MOST_WEIGHT && factor != FACTOR_PRIORITY &&
            factor != FACTOR_URGENCY) {
            return error_set(error, ROTA_ERROR_LIMIT, "a weight is at most %d", MOST_WEIGHT);
        }
    }
    if (policy->patience_s > MOST_WAIT_S) {
        return error_set(error, ROTA_ERROR_LIMIT, "patience is at most a year, or INFINITY");
    }
    g_auto(TextList) items = {0};
    text_list_add_split(&items, policy->billing_list, " ");
    WIRE_EACH (item, &items) {
        if (!read_price(cluster, *item, error)) {
            g_prefix_error(error, "bad billing \"%s\": ", *item);
            return false;
        }
    }
    return true;
}

/* Classes are linked one by one, so a circle shows when its last class is. */
static bool leads_to(const JobClass *from, const JobClass *to, GHashTable *seen)
{
    bool leads = from == to;
    for (guint i = 0; !leads && i < from->victims.len; i++) {
        leads = g_hash_table_add(seen, (void *)from->victims.val[i]) &&
                leads_to(from->victims.val[i], to, seen);
    }
    return leads;
}

bool policy_link_class(Cluster *cluster, JobClass *class, GError **error)
{
    if (value_from_limit(class->grace_s) > MOST_WAIT_S ||
        value_from_limit(class->own_grace_s) > MOST_WAIT_S) {
        return error_set(error, ROTA_ERROR_LIMIT, "a grace time is at most a year");
    }
    if (class->usage_factor > MOST_WEIGHT) {
        return error_set(error, ROTA_ERROR_LIMIT, "usage-factor is at most %d", MOST_WEIGHT);
    }
    g_auto(TextList) names = {0};
    text_list_add_split(&names, class->victim_list, " ");
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    WIRE_EACH (name, &names) {
        const JobClass *victim = CLUSTER_FIND(&cluster->classes, *name);
        if (!victim) {
            return error_set_about(error, ROTA_ERROR_NO_CLASS, *name,
                                   "there is no class \"%s\" to preempt", *name);
        }
        if (leads_to(victim, class, seen)) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "it can't preempt %s, whose jobs would then preempt its own", *name);
        }
        *WIRE_PUSH(&class->victims) = victim;
    }
    return true;
}

static void raise_to(int64_t *most, int64_t value)
{
    *most = MAX(*most, value);
}

void policy_find_scales(Cluster *cluster)
{
    Policy *policy = &cluster->policy;
    WIRE_EACH (host, &cluster->hosts) {
        policy->all_slots += host_slots(cluster, host);
    }
    WIRE_EACH (class, &cluster->classes) {
        raise_to(&policy->most_class_priority, class->priority);
        policy->least_class_priority = MIN(policy->least_class_priority, class->priority);
    }
    WIRE_EACH (queue, &cluster->queues) {
        raise_to(&policy->most_queue_priority, queue->rules->priority);
    }
    WIRE_EACH (user, &cluster->users) {
        raise_to(&policy->most_user_shares, entitlement_functional_shares(&user->entitlement));
    }
    WIRE_EACH (project, &cluster->projects) {
        raise_to(&policy->most_project_shares,
                 entitlement_functional_shares(&project->entitlement));
    }
    WIRE_EACH (set, &cluster->usersets) {
        raise_to(&policy->most_department_shares,
                 set->is_department ? entitlement_functional_shares(&set->entitlement) : 0);
    }
}
