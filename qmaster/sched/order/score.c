#include "qmaster/sched/order/score.h"

#include "common/job_spec.h"

enum {
    WEEK_S = 7 * 86400,
    HOUR_MS = 3600000,
    ENDLESS_S = 30 * 86400, /* what a job with no limit is taken to ask for */
    HALF_OVERRIDE = 1000,
    HALF_SIZE_S = 14400,
    AGE_PER_PAUSE = 32,
    LIKELY_MARGIN = 2, /* a job is likely to end within so many times its prediction */
};

/* How much the prediction counts against the limit, in a job's size. */
static const double trust = 0.33;

static double part_of(int64_t part, int64_t most)
{
    return most > 0 ? (double)MAX(part, 0) / (double)most : 0;
}

static double functional_part(const Entitlement *entitlement, int64_t most, guint running)
{
    return part_of(entitlement_functional_shares(entitlement), most) / (1 + running) / 3;
}

Ranking score_profile(const Cluster *cluster, const Profile *profile)
{
    const Policy *policy = &cluster->policy;
    Ranking ranking = {.factors[FACTOR_URGENCY] = job_urgency_rank(profile->urgency)};
    memcpy(ranking.weights, policy->weights, sizeof ranking.weights);
    double least = (double)policy->least_class_priority;
    double span = (double)policy->most_class_priority - least;
    double own = profile->class ? (double)profile->class->priority : 0;
    ranking.factors[FACTOR_CLASS] = span > 0 ? (own - least) / span : 0;
    WIRE_EACH (route, &profile->routes) {
        ranking.factors[FACTOR_QUEUE] =
            MAX(ranking.factors[FACTOR_QUEUE],
                part_of(route->queue->rules->priority, policy->most_queue_priority));
    }
    BITMAP_EACH (set, profile->applicant.membership, profile->applicant.membership) {
        const Userset *userset = &cluster->usersets.val[set];
        if (userset->is_department) {
            ranking.override_tickets = MAX(userset->entitlement.tickets, 0);
            ranking.factors[FACTOR_FUNCTIONAL] =
                functional_part(&userset->entitlement, policy->most_department_shares, 0);
            break;
        }
    }
    return ranking;
}

/* A lane that keeps starting jobs is not waiting for its turn, however old they are. */
static double age_factor(const Ticket *ticket, int64_t now_ms)
{
    double age_ms = (double)(now_ms - ticket->since_ms);
    if (ticket->lane && ticket->lane->served_ms != 0) {
        age_ms = MIN(age_ms, AGE_PER_PAUSE * (double)(now_ms - ticket->lane->served_ms));
    }
    return MAX(age_ms, 0) / 1000 / WEEK_S;
}

static double part_held(const Branch *user)
{
    const Branch *root = user;
    while (root->parent) {
        root = root->parent;
    }
    return user->slots.rate / MAX(root->slots.rate, 1);
}

/* Short jobs lose their lead as their owner takes over the cluster, or a flood of them would shut
 * out every longer one. */
static double size_factor(const Ticket *ticket, double predicted_s)
{
    const Group *group = ticket->group;
    const Policy *policy = &group->cluster->policy;
    double width = part_of((int64_t)needs_least_slots(&group->profile->needs), policy->all_slots);
    width = MIN(width, 1);
    if (policy->favoured != FAVOUR_SHORT) {
        return policy->favoured == FAVOUR_WIDE ? width : 1 - width;
    }
    double limit_s = (double)MIN(value_from_limit(group->profile->terms.runtime_s), ENDLESS_S);
    double size_s = limit_s * pow(MIN(predicted_s / limit_s, 1), trust);
    return (1 - part_held(ticket->user)) * HALF_SIZE_S / (HALF_SIZE_S + size_s);
}

static double deadline_factor(const Ticket *ticket, int64_t now_ms)
{
    double hours_left = (double)MAX(ticket->deadline_ms - now_ms, 0) / HOUR_MS;
    return ticket->deadline_ms == 0 ? 0 : (1 + 1 / (1 + hours_left)) / 2;
}

static void add_tickets(const Ticket *ticket, Ranking *ranking)
{
    const Policy *policy = &ticket->group->cluster->policy;
    const Branch *user = ticket->user;
    double tickets = (double)ranking->override_tickets + ticket->override_tickets;
    if (user->settings) {
        tickets += (double)MAX(user->settings->entitlement.tickets, 0);
        ranking->factors[FACTOR_FUNCTIONAL] +=
            functional_part(&user->settings->entitlement, policy->most_user_shares, user->running);
    }
    if (user->project) {
        tickets += (double)MAX(user->project->entitlement.tickets, 0);
        ranking->factors[FACTOR_FUNCTIONAL] += functional_part(
            &user->project->entitlement, policy->most_project_shares, user->parent->running);
    }
    ranking->override_tickets = (int64_t)MIN(tickets, (double)(INT64_MAX / 2));
    ranking->factors[FACTOR_OVERRIDE] = tickets / (tickets + HALF_OVERRIDE);
}

Rank score_ticket(const Ticket *ticket, int64_t now_ms, Ranking *ranking)
{
    static const bool is_decreed[FACTORS] = {[FACTOR_CLASS] = true,
                                             [FACTOR_QUEUE] = true,
                                             [FACTOR_DEADLINE] = true,
                                             [FACTOR_OVERRIDE] = true,
                                             [FACTOR_PRIORITY] = true};
    double predicted_s = ticket->group->cluster->policy.predicts
                             ? habits_predict_s(ticket->user->habits, ticket->group->shape)
                             : INFINITY;
    Ranking own = ticket->group->common;
    own.factors[FACTOR_AGE] = age_factor(ticket, now_ms);
    own.factors[FACTOR_FAIR_SHARE] = ticket->user->factor;
    own.factors[FACTOR_SIZE] = size_factor(ticket, predicted_s);
    own.factors[FACTOR_DEADLINE] = deadline_factor(ticket, now_ms);
    own.factors[FACTOR_PRIORITY] = job_priority_rank(ticket->priority);
    add_tickets(ticket, &own);

    Rank rank = {ticket->group->profile->class, .job = ticket->job};
    /* With no limit, nothing would bound the harm of a wrong guess. */
    if (isfinite(predicted_s) && ticket->group->profile->terms.runtime_s != UNLIMITED) {
        rank.likely_s = (int64_t)ceil(LIKELY_MARGIN * predicted_s);
    }
    for (Factor factor = 0; factor < FACTORS; factor++) {
        double part = own.weights[factor] * own.factors[factor];
        rank.score += part;
        rank.decree += is_decreed[factor] ? part : 0;
    }
    if (ranking) {
        *ranking = own;
    }
    return rank;
}

/* A job that has its hosts to itself is billed for all of their slots. */
static double billed_amount(const Cluster *cluster, const Profile *profile, const Share *share,
                            bool leads, const Complex *complex)
{
    enum { GIBIBYTE = 1 << 30 };
    const Host *host = cluster_host(cluster, share->host);
    const Resource *resource = host ? pool_find(&host->pool, complex) : NULL;
    const Demand *demand = demands_find(&profile->demands, complex);
    if (complex->role == ROLE_MEMORY) {
        return (double)share->memory / GIBIBYTE;
    }
    if (complex->role == ROLE_SLOTS) {
        bool has_all = resource && profile->terms.exclusive && resource->offer.number < MAX_TASK;
        return has_all ? (double)resource->offer.number : share->slots;
    }
    double amount =
        demand ? (double)demand_amount(demand, (Portion){share->slots, 1, leads}, 1) : 0;
    return amount / (complex->type == VALUE_DOUBLE   ? VALUE_DOUBLE_SCALE
                     : complex->type == VALUE_MEMORY ? GIBIBYTE
                                                     : 1);
}

double score_billing(const Cluster *cluster, const Profile *profile, const Placement *placement)
{
    double rate = 0;
    WIRE_EACH (price, &cluster->policy.prices) {
        WIRE_EACH (share, &placement->shares) {
            rate += price->weight * billed_amount(cluster, profile, share,
                                                  share == placement->shares.val, price->complex);
        }
    }
    return rate * (profile->class ? profile->class->usage_factor : 1);
}
