#include "qmaster/sched/why/diagnose.h"

#include "qmaster/sched/muster.h"
#include "qmaster/sched/order/score.h"
#include "qmaster/sched/plan/sample.h"
#include "qmaster/sched/routes.h"
#include "qmaster/sched/tenant.h"
#include "qmaster/sched/why/advice.h"

enum { MOST_HOLDERS = 5 };

typedef struct {
    Ledger *ledger;
    Attempt attempt;
    Diagnosis *diagnosis;
    GHashTable *scarce; /* the Resources that it lacks -> its Demand on each */
} Survey;

static void count_host(Diagnosis *diagnosis, const char *verdict, const char *name)
{
    g_autofree char *text = g_strconcat(verdict, name, NULL);
    WIRE_EACH (count, &diagnosis->hosts) {
        if (g_str_equal(count->verdict, text)) {
            count->hosts++;
            return;
        }
    }
    if (diagnosis->hosts.len < MAX_ITEMS) {
        *WIRE_PUSH(&diagnosis->hosts) = (HostCount){g_steal_pointer(&text), 1};
    }
}

typedef struct {
    guint passed; /* so many of the tests */
    const char *verdict;
    const char *name;
    Room room;
} Finding;

static Finding examine(const Survey *survey, const Route *route, guint host)
{
    static const struct {
        Outlook outlook;
        const char *verdict;
    } tests[] = {
        {OUTLOOK_IDEAL, "too small for its "},
        {OUTLOOK_UNLIMITED, "with too little free of "},
        {OUTLOOK_UNCLAIMED, "where it would pass a quota on "},
        {OUTLOOK_UNFENCED, "where an advance reservation needs the "},
        {OUTLOOK_NOW, "where waiting jobs are promised the "},
    };
    Attempt attempt = survey->attempt;
    const Ledger *ledger = attempt.ledger;
    for (guint i = 0; i < G_N_ELEMENTS(tests); i++) {
        attempt.outlook = tests[i].outlook;
        Room room = place_host_room(&attempt, route, host);
        if (room_is_short(room, route_least_slots_on_one_host(route))) {
            return (Finding){2 * i, tests[i].verdict, room.scarcest->name, room};
        }
        if (i == 0 && !bitmap_has(ledger->available, host)) {
            return (Finding){1, bitmap_has(ledger->on_call, host)  ? "off or starting, on demand"
                                : bitmap_has(ledger->barred, host) ? "in a protected host group"
                                                                   : "down or drained"};
        }
        if (i == 0 && route->queue->instances[host].state != 0) {
            return (Finding){1, "where its queues take no jobs now"};
        }
    }
    const Demand *unmet = place_unmet_load(&attempt, route, host);
    guint all = 2 * G_N_ELEMENTS(tests);
    return unmet ? (Finding){all, "ruled out by the measured ", unmet->name}
           : place_is_fenced(&attempt, route, host)
               ? (Finding){all, "promised to waiting owners"}
               : (Finding){all + 1, "with room for it or a part of it"};
}

/* A host counts under the last test that it fails, on the route where it gets furthest. */
static void count_hosts(const Survey *survey)
{
    const Profile *profile = survey->attempt.profile;
    const Cluster *cluster = survey->attempt.ledger->cluster;
    g_autofree Exclusion *exclusions = routes_explain(profile, cluster);
    for (guint host = 0; host < cluster->hosts.len; host++) {
        Finding best = {0, exclusions[host].verdict, exclusions[host].name};
        bool is_first = true;
        WIRE_EACH (route, &profile->routes) {
            if (bitmap_has(route->hosts, host)) {
                Finding finding = examine(survey, route, host);
                best = is_first || finding.passed > best.passed ? finding : best;
                is_first = false;
            }
        }
        count_host(survey->diagnosis, best.verdict, best.name);
        if (best.room.resource && best.passed > 0) {
            g_hash_table_insert(survey->scarce, (void *)best.room.resource,
                                (void *)best.room.scarcest);
        }
    }
}

/* What is scarce on the most hosts, unless the cluster as a whole lacks something. */
static const Demand *choose_scarcest(const Survey *survey)
{
    const Demands *demands = &survey->attempt.profile->demands;
    Attempt attempt = survey->attempt;
    attempt.outlook = OUTLOOK_UNCLAIMED;
    const Resource *global = place_scarce_globally(&attempt);
    if (global) {
        g_hash_table_remove_all(survey->scarce);
        g_hash_table_insert(survey->scarce, (void *)global,
                            (void *)demands_find(demands, global->complex));
    }
    g_autofree guint *counts = g_new0(guint, demands->len);
    const Demand *best = NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, survey->scarce);
    for (const Demand *demand = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&demand);) {
        guint count = ++counts[demand - demands->val];
        best = !best || count > counts[best - demands->val] ? demand : best;
    }
    return best;
}

static int64_t scarce_amount(const Survey *survey, const Booking *booking, const Demand *demand)
{
    int64_t amount = 0;
    WIRE_EACH (charge, &booking->charges) {
        if (g_hash_table_lookup(survey->scarce, charge->resource) == demand &&
            !charge_lifts(charge, booking->lifted)) {
            amount += MIN(charge->amount, VALUE_INFINITY / 2 - amount);
        }
    }
    return amount;
}

static Occupant *find_holder(Diagnosis *diagnosis, const Booking *booking)
{
    const Tenant *tenant = booking->tenant;
    WIRE_EACH (holder, &diagnosis->holders) {
        if (holder->job == tenant->job) {
            return holder;
        }
    }
    if (diagnosis->holders.len == MOST_HOLDERS) {
        return NULL;
    }
    Occupant *holder = WIRE_PUSH(&diagnosis->holders);
    *holder = (Occupant){tenant->job, g_strdup(tenant->user->user),
                         .end_ms = booking->end_ms == VALUE_INFINITY ? 0 : booking->end_ms};
    return holder;
}

static void find_holders(const Survey *survey, const Demand *demand)
{
    Diagnosis *diagnosis = survey->diagnosis;
    int64_t amounts[MOST_HOLDERS] = {0};
    g_auto(Sample) sample = sample_take(survey->ledger, &survey->attempt);
    g_auto(Muster) rivals = muster_rivals(survey->ledger, survey->attempt.profile);
    muster_sort_by_end(&rivals);
    for (guint i = 0; i < rivals.bookings->len; i++) {
        const Booking *booking = rivals.bookings->pdata[i];
        int64_t amount = booking->tenant ? scarce_amount(survey, booking, demand) : 0;
        Occupant *holder = amount > 0 ? find_holder(diagnosis, booking) : NULL;
        diagnosis->other_holders += amount > 0 && !holder;
        if (holder) {
            int64_t *sum = &amounts[holder - diagnosis->holders.val];
            *sum += MIN(amount, VALUE_INFINITY / 2 - *sum);
            holder->runs++;
        }
    }
    diagnosis->resource = g_strdup(demand->name);
    WIRE_EACH (holder, &diagnosis->holders) {
        Value amount = {amounts[holder - diagnosis->holders.val]};
        holder->amount = demand->complex->relop == RELOP_EXCL
                             ? NULL
                             : value_format(demand->complex->type, amount);
    }
}

/* A job that fits on no one host lacks slots on them all together. */
static void blame_slots(const Survey *survey)
{
    const Cluster *cluster = survey->attempt.ledger->cluster;
    const Profile *profile = survey->attempt.profile;
    const Complex *slots = complex_set_role(cluster->complexes, ROLE_SLOTS);
    BITMAP_EACH (host, profile->hosts, survey->attempt.ledger->available) {
        g_hash_table_insert(survey->scarce, pool_find(&cluster->hosts.val[host].pool, slots),
                            (void *)demands_find(&profile->demands, slots));
    }
}

static void find_who_is_in_the_way(const Survey *survey)
{
    Attempt attempt = survey->attempt;
    const Claimant *obstacle = NULL;
    attempt.obstacle = &obstacle;
    if (place_job(&attempt, NULL)) {
        return;
    }
    attempt.outlook = OUTLOOK_UNCLAIMED;
    if (place_job(&attempt, NULL)) {
        survey->diagnosis->yields_to = obstacle ? obstacle->rank.job : 0;
        survey->diagnosis->yields_until_ms =
            obstacle && obstacle->start_ms != VALUE_INFINITY ? obstacle->start_ms : 0;
        return;
    }
    const Demand *scarcest = choose_scarcest(survey);
    if (!scarcest || (scarcest->complex->role == ROLE_SLOTS && !place_scarce_globally(&attempt))) {
        blame_slots(survey);
        scarcest = choose_scarcest(survey);
    }
    if (scarcest) {
        find_holders(survey, scarcest);
    }
}

void diagnose(const Pledges *pledges, const Lineup *lineup, const Ticket *ticket, int64_t now_ms,
              Diagnosis *diagnosis)
{
    const Profile *profile = ticket->group->profile;
    const Rank rank = score_ticket(ticket, lineup->ranked_ms, NULL);
    g_autoptr(GHashTable) scarce = g_hash_table_new(NULL, NULL);
    const Survey survey = {pledges->ledger, ticket_attempt(ticket, &rank, pledges->ledger, now_ms),
                           diagnosis, scarce};
    if (!profile->problem || profile->problem->code == ROTA_ERROR_IMPOSSIBLE) {
        count_hosts(&survey);
    }
    advice_find(pledges->ledger, survey.attempt, &diagnosis->advice);
    if (profile->problem) {
        return;
    }
    find_who_is_in_the_way(&survey);
    LINEUP_EACH (group, lineup) {
        if (bitmap_overlaps(group->profile->hosts, profile->hosts)) {
            diagnosis->ahead += llround(lineup_count_ahead(lineup, group, &rank));
        }
    }
    const Pledge *guard = pledges_find_guard(pledges, ticket);
    if (guard && !guard->scarce && guard->claimant.start_ms != VALUE_INFINITY) {
        diagnosis->promised_ms = guard->claimant.start_ms;
    }
}
