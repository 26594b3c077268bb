#include "qmaster/sched/plan/horizon.h"
#include "qmaster/sched/muster.h"
#include "qmaster/sched/plan/sample.h"

/* After so many times that failed, it steps over ever more ends at once. */
enum { PATIENT_STEPS = 32 };

/* The ledger without the bookings that end first. */
typedef struct {
    Ledger *ledger;
    Attempt attempt;
    int64_t from_ms;
    Muster rivals; /* by end */
    guint hosts;
    guint lifted;
} Horizon;

static bool is_all_lifted(const Horizon *horizon)
{
    return horizon->lifted == horizon->rivals.bookings->len;
}

static Booking *rival(const Horizon *horizon, guint index)
{
    return horizon->rivals.bookings->pdata[index];
}

static int64_t next_end_ms(const Horizon *horizon)
{
    return is_all_lifted(horizon) ? VALUE_INFINITY : rival(horizon, horizon->lifted)->end_ms;
}

/* Leaves so many lifted, or all, and moves the attempt to the end of the last. */
static void lift_first(Horizon *horizon, guint count)
{
    while (horizon->lifted < count && !is_all_lifted(horizon)) {
        ledger_lift(horizon->ledger, rival(horizon, horizon->lifted++), LIFT_ALL);
        horizon->ledger->effort++;
    }
    while (horizon->lifted > count) {
        ledger_lift(horizon->ledger, rival(horizon, --horizon->lifted), LIFT_NOTHING);
    }
    horizon->attempt.now_ms = MAX(
        horizon->from_ms, horizon->lifted > 0 ? rival(horizon, horizon->lifted - 1)->end_ms : 0);
}

static void lift_until(Horizon *horizon, int64_t until_ms)
{
    while (next_end_ms(horizon) <= until_ms && next_end_ms(horizon) != VALUE_INFINITY) {
        lift_first(horizon, horizon->lifted + 1);
    }
    horizon->attempt.now_ms = until_ms;
}

static bool fits(Horizon *horizon, Outlook outlook, Placement *placement)
{
    Attempt attempt = horizon->attempt;
    attempt.outlook = MAX(attempt.outlook, outlook);
    horizon->ledger->effort += horizon->hosts;
    return place_job(&attempt, placement);
}

/* Claims aside, more ends never leave less room, so the fewest that will do can be searched for. */
static bool lift_enough(Horizon *horizon)
{
    guint too_few = 0;
    for (guint count = 0; !fits(horizon, OUTLOOK_UNCLAIMED, NULL); lift_first(horizon, count)) {
        if (is_all_lifted(horizon)) {
            return false;
        }
        too_few = count;
        count = MAX(2 * count, 1);
    }
    guint enough = horizon->lifted;
    while (enough - too_few > 1) {
        lift_first(horizon, too_few + (enough - too_few) / 2);
        *(fits(horizon, OUTLOOK_UNCLAIMED, NULL) ? &enough : &too_few) = horizon->lifted;
    }
    lift_first(horizon, enough);
    return true;
}

static int64_t next_claim_end_ms(const Horizon *horizon)
{
    guint kinds = attempt_claim_kinds(&horizon->attempt);
    int64_t next_ms = VALUE_INFINITY;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, horizon->ledger->claimants);
    for (const Claimant *by = NULL; g_hash_table_iter_next(&iterator, (void **)&by, NULL);) {
        if ((kinds >> by->kind & 1) && by->end_ms > horizon->attempt.now_ms) {
            next_ms = MIN(next_ms, by->end_ms);
        }
        horizon->ledger->effort++;
    }
    return next_ms;
}

static bool step_past_claims(Horizon *horizon, Placement *placement)
{
    for (guint step = 0, stride = 1;; stride += ++step > PATIENT_STEPS ? stride : 0) {
        lift_until(horizon, horizon->attempt.now_ms);
        if (fits(horizon, OUTLOOK_NOW, placement)) {
            return true;
        }
        int64_t claim_end_ms = next_claim_end_ms(horizon);
        bool is_last = is_all_lifted(horizon);
        if (is_last && claim_end_ms == VALUE_INFINITY) {
            return false;
        }
        if (is_last || claim_end_ms < next_end_ms(horizon)) {
            horizon->from_ms = horizon->attempt.now_ms = claim_end_ms;
        } else {
            lift_first(horizon, horizon->lifted + stride);
        }
        stride = MIN(stride, G_MAXINT32 / 4);
    }
}

static Horizon horizon_from(Ledger *ledger, Attempt attempt)
{
    Horizon horizon = {ledger, attempt, attempt.now_ms, muster_rivals(ledger, attempt.profile),
                       bitmap_count(attempt.profile->hosts, ledger->available)};
    muster_sort_by_end(&horizon.rivals);
    ledger->effort += horizon.rivals.bookings->len;
    return horizon;
}

static void horizon_clear(Horizon *horizon)
{
    lift_first(horizon, 0);
    muster_clear(&horizon->rivals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Horizon, horizon_clear)

int64_t horizon_find(Ledger *ledger, Attempt attempt, Placement *placement)
{
    g_auto(Horizon) horizon = horizon_from(ledger, attempt);
    bool found = lift_enough(&horizon) && step_past_claims(&horizon, placement);
    return found ? horizon.attempt.now_ms : 0;
}

int64_t horizon_estimate(Ledger *ledger, Attempt attempt, Placement *placement)
{
    if (ledger->booking_count > LEDGER_CROWD) {
        ledger->effort += bitmap_count(attempt.profile->hosts, ledger->open);
        if (place_job(&attempt, placement)) {
            return attempt.now_ms;
        }
    }
    g_auto(Sample) sample = sample_take(ledger, &attempt);
    return horizon_find(ledger, attempt, placement);
}

bool horizon_place(Ledger *ledger, Attempt attempt, Placement *placement)
{
    g_auto(Horizon) horizon = horizon_from(ledger, attempt);
    lift_until(&horizon, attempt.now_ms);
    return fits(&horizon, OUTLOOK_NOW, placement);
}
