#include "qmaster/sched/why/advice.h"

#include "common/job_spec.h"
#include "common/text.h"
#include "qmaster/sched/plan/horizon.h"

enum { MOST_OF_A_KIND = 8, LEAST_GAIN_MS = 60000, MINUTE_S = 60 };

typedef struct {
    Ledger *ledger;
    Attempt own;
    int64_t own_start_ms; /* with no job ahead of it; VALUE_INFINITY if that is not known */
    AdviceList *advice;
} Adviser;

static Profile *vary(const Adviser *adviser, const Needs *needs)
{
    const Profile *own = adviser->own.profile;
    return profile_new(adviser->ledger->cluster, needs, &own->applicant, own->window);
}

static bool fits_now(const Adviser *adviser, const Profile *profile, Placement *placement)
{
    Attempt attempt = adviser->own;
    attempt.profile = profile;
    return place_job(&attempt, placement);
}

/* Returns VALUE_INFINITY if it is not known. One that only others' claims hold up is no gain. */
static int64_t find_start_ms(const Adviser *adviser, const Profile *profile, Placement *placement)
{
    int64_t now_ms = adviser->own.now_ms;
    if (fits_now(adviser, profile, placement)) {
        return now_ms;
    }
    const Attempt attempt = {
        adviser->ledger,           profile,
        OUTLOOK_UNFENCED,          now_ms,
        .rank = adviser->own.rank, .among = 1U << CLAIM_TURN | 1U << CLAIM_GUARD};
    int64_t start_ms = horizon_estimate(adviser->ledger, attempt, placement);
    return start_ms > now_ms ? start_ms : VALUE_INFINITY;
}

static void add(const Adviser *adviser, Advice advice, int64_t start_ms)
{
    advice.name = g_strdup(advice.name);
    advice.start_ms = start_ms == adviser->own.now_ms ? 0 : start_ms;
    *WIRE_PUSH(adviser->advice) = advice;
}

static void try_needs(const Adviser *adviser, const Needs *needs, Remedy remedy, const char *name)
{
    g_autoptr(Profile) profile = vary(adviser, needs);
    g_auto(Placement) placement = {0};
    int64_t start_ms =
        profile->problem ? VALUE_INFINITY : find_start_ms(adviser, profile, &placement);
    if (start_ms == adviser->own.now_ms || start_ms < adviser->own_start_ms - LEAST_GAIN_MS) {
        add(adviser,
            (Advice){remedy, (char *)name,
                     remedy == REMEDY_SLOTS ? g_strdup_printf("%u", placement_slots(&placement))
                                            : NULL},
            start_ms);
    }
}

static void try_less_time(const Adviser *adviser)
{
    Attempt attempt = adviser->own;
    int64_t longest_s = place_longest_runtime_s(&attempt, 1);
    /* The room shrinks while its owner reads this. */
    longest_s =
        longest_s >= (int64_t)2 * MINUTE_S ? (longest_s / MINUTE_S - 1) * MINUTE_S : longest_s / 2;
    if (longest_s > 0) {
        add(adviser, (Advice){REMEDY_RUNTIME, NULL, value_format(VALUE_TIME, (Value){longest_s})},
            attempt.now_ms);
    }
}

static void try_fewer_slots(const Adviser *adviser)
{
    Needs needs = adviser->own.profile->needs;
    uint32_t tasks = needs_least_tasks(&needs);
    if (tasks > 1 && needs.task_counts.len > 0) {
        needs.task_counts = (RangeList){1, &(Range){1, tasks - 1, 1}};
        try_needs(adviser, &needs, REMEDY_SLOTS, NULL);
    } else if (needs.slots_per_task > 1 && tasks == 1) {
        const uint32_t slots = needs.slots_per_task;
        needs.task_counts = (RangeList){1, &(Range){1, slots - 1, 1}};
        needs.slots_per_task = needs.max_hosts = 1;
        try_needs(adviser, &needs, REMEDY_SLOTS, NULL);
    }
}

/* Returns true if a smaller amount would do now. Memory goes by whole mebibytes. */
static bool try_less_of(const Adviser *adviser, Profile *profile, Demand *demand)
{
    const Value asked = demand->value;
    int64_t unit = demand->complex->type == VALUE_MEMORY ? 1 << 20 : 1;
    int64_t fits = 0;
    for (int64_t too_much = asked.number / unit; too_much - fits > 1;) {
        int64_t middle = fits + (too_much - fits) / 2;
        demand->value.number = middle * unit;
        *(fits_now(adviser, profile, NULL) ? &fits : &too_much) = middle;
    }
    demand->value = asked;
    if (fits > 0) {
        add(adviser,
            (Advice){REMEDY_LESS, (char *)demand->name,
                     value_format(demand->complex->type, (Value){fits * unit})},
            adviser->own.now_ms);
    }
    return fits > 0;
}

static void try_without_request(const Adviser *adviser, const char *name)
{
    Needs needs = adviser->own.profile->needs;
    needs.requests = (RequestList){0};
    WIRE_EACH (request, &adviser->own.profile->needs.requests) {
        if (!g_str_equal(request->name, name)) {
            *WIRE_PUSH(&needs.requests) = *request;
        }
    }
    if (needs.requests.len < adviser->own.profile->needs.requests.len) {
        try_needs(adviser, &needs, REMEDY_WITHOUT, name);
    }
    g_free(needs.requests.val);
}

static void try_demands(const Adviser *adviser)
{
    g_autoptr(Profile) profile = vary(adviser, &adviser->own.profile->needs);
    guint tried = 0;
    WIRE_EACH (demand, &profile->demands) {
        if (demand->implicit || demand->soft || demand->complex->role == ROLE_RUNTIME ||
            tried++ >= MOST_OF_A_KIND) {
            continue;
        }
        bool is_amount = demand->scope != SCOPE_NONE && !demand->whole;
        if (!is_amount || !try_less_of(adviser, profile, demand)) {
            try_without_request(adviser, demand->name);
        }
    }
}

static void try_other_places(const Adviser *adviser)
{
    const Profile *own = adviser->own.profile;
    const Cluster *cluster = adviser->ledger->cluster;
    for (guint i = 0; i < MIN(cluster->classes.len, MOST_OF_A_KIND); i++) {
        Needs needs = own->needs;
        needs.class_name = (char *)cluster->classes.val[i].name;
        if (&cluster->classes.val[i] != own->class) {
            try_needs(adviser, &needs, REMEDY_CLASS, needs.class_name);
        }
    }
    for (guint i = 0; i < MIN(cluster->queues.len, MOST_OF_A_KIND); i++) {
        Needs needs = own->needs;
        char *name = (char *)cluster->queues.val[i].name;
        needs.queues = (TextList){1, &name};
        if (own->needs.queues.len > 0 || own->needs.default_queue) {
            try_needs(adviser, &needs, REMEDY_QUEUE, name);
        }
    }
    Needs needs = own->needs;
    if (text_is_set(needs.constraint) || needs.required_hosts.len + needs.excluded_hosts.len > 0) {
        needs.constraint = NULL;
        needs.required_hosts = needs.excluded_hosts = (TextList){0};
        try_needs(adviser, &needs, REMEDY_ANY_HOST, NULL);
    }
    needs = own->needs;
    if (needs.exclusive) {
        needs.exclusive = false;
        try_needs(adviser, &needs, REMEDY_WITHOUT, "exclusive");
    }
}

void advice_find(Ledger *ledger, Attempt attempt, AdviceList *advice)
{
    Adviser adviser = {ledger, attempt, .advice = advice};
    adviser.own_start_ms =
        attempt.profile->problem ? VALUE_INFINITY : find_start_ms(&adviser, attempt.profile, NULL);
    if (adviser.own_start_ms != attempt.now_ms) {
        try_less_time(&adviser);
        try_fewer_slots(&adviser);
        try_demands(&adviser);
        try_other_places(&adviser);
    }
}
