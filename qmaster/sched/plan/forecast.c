#include "qmaster/sched/plan/forecast.h"

#include "common/job_spec.h"
#include "qmaster/sched/order/score.h"
#include "qmaster/sched/plan/horizon.h"

enum { MOST_PLANNED = 100, MOST_EFFORT = 50000, FRESH_MS = 1000 };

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
    if (planned && !g_hash_table_contains(planned, ticket)) {
        g_hash_table_insert(planned, (void *)ticket, g_memdup2(&forecast, sizeof forecast));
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

/* How long the tasks that are ahead would keep the job's hosts busy; INFINITY if some never end. */
static double work_ahead_s(const Forecasts *forecasts, const Ticket *ticket)
{
    const Cluster *cluster = forecasts->ledger->cluster;
    const Bitmap *hosts = ticket->group->profile->hosts;
    const Rank rank = score_ticket(ticket, forecasts->lineup->ranked_ms, NULL);
    double slot_s = 0;
    LINEUP_EACH (group, forecasts->lineup) {
        const Profile *other = group->profile;
        double shared = (double)bitmap_count(other->hosts, hosts) /
                        MAX(bitmap_count(other->hosts, other->hosts), 1);
        if (rank_compare(&group->rank, &rank) >= 0) {
            break;
        }
        if (shared > 0 && !group->excess.reason) {
            slot_s +=
                shared * lineup_count_ahead(forecasts->lineup, group, &rank) *
                (double)needs_least_slots(&other->needs) *
                (other->terms.runtime_s == UNLIMITED ? INFINITY : (double)other->terms.runtime_s);
        }
    }
    double slots = 0;
    BITMAP_EACH (host, hosts, forecasts->ledger->available) {
        slots += (double)host_slots(cluster, &cluster->hosts.val[host]);
    }
    return slot_s / MAX(slots, 1);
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

static void renew(Forecasts *forecasts, int64_t now_ms)
{
    uint64_t version = forecasts->ledger->epoch + forecasts->lineup->version;
    if (version == forecasts->version && ABS(now_ms - forecasts->made_ms) < FRESH_MS) {
        return;
    }
    g_hash_table_remove_all(forecasts->planned);
    g_hash_table_remove_all(forecasts->earliest);
    GPtrArray *claims = g_ptr_array_new();
    plan_front(forecasts, NULL, now_ms, forecasts->planned, claims);
    drop_claims(forecasts->ledger, claims);
    forecasts->version = version;
    forecasts->made_ms = now_ms;
}

Forecast forecasts_get(Forecasts *forecasts, const Ticket *ticket, int64_t now_ms)
{
    renew(forecasts, now_ms);
    const Forecast *planned = g_hash_table_lookup(forecasts->planned, ticket);
    if (!planned && !g_hash_table_contains(forecasts->earliest, ticket->group)) {
        const Forecast earliest = plan_one(forecasts->ledger, ticket, now_ms);
        g_hash_table_insert(forecasts->earliest, ticket->group,
                            g_memdup2(&earliest, sizeof earliest));
    }
    Forecast forecast =
        planned ? *planned : *(Forecast *)g_hash_table_lookup(forecasts->earliest, ticket->group);
    if (!planned && known(forecast, now_ms).start_ms != 0) {
        forecast = (Forecast){put_off(forecast.start_ms, work_ahead_s(forecasts, ticket))};
    }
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
        int64_t late_ms = put_off(now_ms, work_ahead_s(forecasts, ticket));
        forecast.start_ms = late_ms == 0 ? 0 : MAX(forecast.start_ms, late_ms);
    }
    return known(forecast, now_ms);
}
