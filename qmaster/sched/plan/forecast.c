#include "qmaster/sched/plan/forecast.h"

#include "qmaster/sched/order/score.h"
#include "qmaster/sched/plan/horizon.h"

enum { MOST_PLANNED = 100, MOST_EFFORT = 50000, FRESH_MS = 1000 };

/* What took more than the most effort stands for a time, whatever changes. */
enum { EFFORT_PER_MS = 50, LONGEST_STAND_MS = 10000 };

static void forecast_free(void *forecast)
{
    wire_clear(WIRE(Placement), &((Forecast *)forecast)->placement);
    g_free(forecast);
}

void forecasts_init(Forecasts *forecasts, Ledger *ledger, const Lineup *lineup,
                    const Pledges *pledges)
{
    *forecasts = (Forecasts){ledger, lineup, pledges,
                             .planned = g_hash_table_new_full(NULL, NULL, NULL, forecast_free),
                             .earliest = g_hash_table_new_full(NULL, NULL, NULL, forecast_free)};
}

void forecasts_clear(Forecasts *forecasts)
{
    g_hash_table_unref(forecasts->planned);
    g_hash_table_unref(forecasts->earliest);
    g_clear_pointer(&forecasts->backlog, backlog_free);
}

static Forecast plan_one(Ledger *ledger, const Ticket *ticket, int64_t from_ms)
{
    const Group *group = ticket->group;
    const Window *window = group->profile->window;
    Forecast forecast = {0};
    const Attempt attempt = {ledger,
                             group->profile,
                             OUTLOOK_UNFENCED,
                             MAX(from_ms, window ? window->reservation->spec.start_ms : 0),
                             .rank = &(Rank){group->profile->class, .job = ticket->job},
                             .among = 1U << CLAIM_FORECAST};
    forecast.start_ms = horizon_estimate(ledger, attempt, &forecast.placement);
    return forecast;
}

static void add_claim(Ledger *ledger, const Group *group, const Forecast *forecast,
                      GPtrArray *claims)
{
    const Profile *profile = group->profile;
    const Claimant model = {
        CLAIM_FORECAST, forecast->start_ms,
        ledger_end_ms(forecast->start_ms, value_from_limit(profile->terms.runtime_s))};
    Claimant *claimant = g_memdup2(&model, sizeof model);
    g_autoptr(Booking) booking = booking_new(ledger->cluster, profile, &forecast->placement, 0);
    ledger_claim(ledger, claimant, booking, LIFT_ALL);
    g_ptr_array_add(claims, claimant);
}

static bool plan_task(const Forecasts *forecasts, const Ticket *ticket, int64_t now_ms,
                      GHashTable *planned, GPtrArray *claims)
{
    Forecast forecast = plan_one(forecasts->ledger, ticket, now_ms);
    bool is_known = forecast.start_ms != 0 && forecast.start_ms != VALUE_INFINITY;
    if (is_known) {
        add_claim(forecasts->ledger, ticket->group, &forecast, claims);
    }
    if (planned && !g_hash_table_contains(planned, GUINT_TO_POINTER(ticket->job))) {
        g_hash_table_insert(planned, GUINT_TO_POINTER(ticket->job),
                            g_memdup2(&forecast, sizeof forecast));
    } else {
        wire_clear(WIRE(Placement), &forecast.placement);
    }
    return is_known;
}

/* Plans the tasks that come before a rank, or with NULL all. Returns false if it gave up first. */
static bool plan_front(const Forecasts *forecasts, const Rank *until, int64_t now_ms,
                       GHashTable *planned, GPtrArray *claims)
{
    Ledger *ledger = forecasts->ledger;
    g_autoptr(Parade) parade = parade_new(forecasts->lineup);
    guint groups = 0;
    uint64_t lanes = 0;
    LINEUP_EACH (group, forecasts->lineup) {
        if (groups++ == MOST_PLANNED) {
            break;
        }
        parade_add(parade, group, MOST_PLANNED + 1);
        lanes += MIN(g_sequence_get_length(group->lanes), MOST_PLANNED);
    }
    uint64_t last_effort = ledger->effort + MOST_EFFORT;
    Rank rank;
    for (const Ticket *ticket = NULL; (ticket = parade_next(parade, &rank));) {
        if (until && rank_compare(&rank, until) > 0) {
            return true;
        }
        if (claims->len == MOST_PLANNED || ledger->effort > last_effort) {
            return false;
        }
        if (!plan_task(forecasts, ticket, now_ms, planned, claims)) {
            parade_drop(parade, ticket->group);
        }
        ledger->effort += lanes / 8;
    }
    return groups <= MOST_PLANNED;
}

static void drop_claims(Ledger *ledger, GPtrArray *claims)
{
    for (guint i = 0; i < claims->len; i++) {
        ledger_unclaim(ledger, claims->pdata[i]);
        g_free(claims->pdata[i]);
    }
    g_ptr_array_unref(claims);
}

static double work_ahead_s(const Forecasts *forecasts, Backlog *backlog, const Ticket *ticket)
{
    const Rank rank = score_ticket(ticket, forecasts->lineup->ranked_ms, NULL);
    return backlog_ahead_s(backlog, ticket->group->profile->hosts, &rank);
}

static int64_t put_off(int64_t start_ms, double wait_s)
{
    return start_ms == 0 || !(wait_s < (double)G_MAXINT32)
               ? 0
               : ledger_end_ms(start_ms, (int64_t)wait_s);
}

static Forecast known(Forecast forecast, int64_t now_ms)
{
    bool is_known = forecast.start_ms != 0 && forecast.start_ms != VALUE_INFINITY;
    forecast.start_ms = is_known ? MAX(forecast.start_ms, now_ms) : 0;
    return forecast;
}

static bool still_stands(const Forecasts *forecasts, uint64_t version, int64_t now_ms)
{
    int64_t age_ms = ABS(now_ms - forecasts->made_ms);
    return (version == forecasts->version && age_ms < FRESH_MS) ||
           (forecasts->effort > MOST_EFFORT &&
            age_ms < (int64_t)MIN(forecasts->effort / EFFORT_PER_MS, LONGEST_STAND_MS));
}

static void renew(Forecasts *forecasts, int64_t now_ms)
{
    uint64_t version = forecasts->ledger->epoch + forecasts->lineup->version;
    if (still_stands(forecasts, version, now_ms)) {
        return;
    }
    g_hash_table_remove_all(forecasts->planned);
    g_hash_table_remove_all(forecasts->earliest);
    g_clear_pointer(&forecasts->backlog, backlog_free);
    GPtrArray *claims = g_ptr_array_new();
    plan_front(forecasts, NULL, now_ms, forecasts->planned, claims);
    drop_claims(forecasts->ledger, claims);
    forecasts->version = version;
    forecasts->made_ms = now_ms;
    forecasts->effort = 0;
}

static Forecast estimate(Forecasts *forecasts, const Ticket *ticket, int64_t now_ms)
{
    const Forecast *earliest = g_hash_table_lookup(forecasts->earliest, ticket->group);
    if (!earliest) {
        const Forecast alone = plan_one(forecasts->ledger, ticket, now_ms);
        earliest = g_memdup2(&alone, sizeof alone);
        g_hash_table_insert(forecasts->earliest, ticket->group, (void *)earliest);
    }
    if (known(*earliest, now_ms).start_ms == 0) {
        return *earliest;
    }
    if (!forecasts->backlog) {
        forecasts->backlog = backlog_survey(forecasts->lineup, forecasts->ledger);
    }
    return (Forecast){
        put_off(earliest->start_ms, work_ahead_s(forecasts, forecasts->backlog, ticket))};
}

Forecast forecasts_get(Forecasts *forecasts, const Ticket *ticket, int64_t now_ms)
{
    uint64_t effort_before = forecasts->ledger->effort;
    renew(forecasts, now_ms);
    const Forecast *planned =
        g_hash_table_lookup(forecasts->planned, GUINT_TO_POINTER(ticket->job));
    Forecast forecast = planned ? *planned : estimate(forecasts, ticket, now_ms);
    forecasts->effort += forecasts->ledger->effort - effort_before;
    const Pledge *guard = pledges_find_guard(forecasts->pledges, ticket);
    if (guard && !guard->scarce &&
        (forecast.start_ms == 0 || guard->claimant.start_ms < forecast.start_ms)) {
        forecast = (Forecast){guard->claimant.start_ms};
    }
    return known(forecast, now_ms);
}

Forecast forecasts_try(Forecasts *forecasts, const Ticket *ticket, int64_t now_ms, int64_t from_ms)
{
    const Profile *profile = ticket->group->profile;
    if (profile->problem) {
        return (Forecast){0};
    }
    const Rank rank = score_ticket(ticket, forecasts->lineup->ranked_ms, NULL);
    GPtrArray *claims = g_ptr_array_new();
    bool is_exact = plan_front(forecasts, &rank, now_ms, NULL, claims);
    Forecast forecast = plan_one(forecasts->ledger, ticket, from_ms);
    drop_claims(forecasts->ledger, claims);
    if (forecast.start_ms == 0) {
        place_job(&(Attempt){forecasts->ledger, profile, OUTLOOK_IDEAL}, &forecast.placement);
    }
    if (!is_exact && forecast.start_ms > from_ms) {
        g_autoptr(Backlog) backlog = backlog_survey(forecasts->lineup, forecasts->ledger);
        int64_t late_ms = put_off(now_ms, work_ahead_s(forecasts, backlog, ticket));
        forecast.start_ms = late_ms == 0 ? 0 : MAX(forecast.start_ms, late_ms);
    }
    return known(forecast, now_ms);
}
