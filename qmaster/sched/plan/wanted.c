#include "qmaster/sched/plan/wanted.h"

/* A plan holds up the qmaster. Tasks beyond these get their hosts once the first have started. */
enum { MOST_TASKS = 20000, MOST_LANES = 64, MOST_LOOKS = 300000 };

/* While it lasts the ledger has other hosts available. */
typedef struct {
    Ledger *ledger;
    Bitmap *available; /* as they were */
    Bitmap *open;
} Pretence;

static void pretend_up(Ledger *ledger, const Bitmap *hosts)
{
    bitmap_add_all(ledger->available, hosts);
    bitmap_add_all(ledger->open, hosts);
}

static Pretence pretend(Ledger *ledger, const Bitmap *hosts)
{
    const Pretence pretence = {ledger, ledger->available, ledger->open};
    ledger->available = bitmap_copy(pretence.available);
    ledger->open = bitmap_copy(pretence.open);
    pretend_up(ledger, hosts);
    return pretence;
}

static void pretence_end(Pretence *pretence)
{
    g_free(pretence->ledger->available);
    g_free(pretence->ledger->open);
    pretence->ledger->available = pretence->available;
    pretence->ledger->open = pretence->open;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pretence, pretence_end)

typedef struct {
    Ledger *ledger;
    Bitmap *off; /* that no task has got yet */
    Bitmap *wanted;
    GPtrArray *bookings;
    uint64_t looks;
} Sketch;

/* With the first so many of the hosts that are off and of use to it. */
static bool place_with(const Sketch *sketch, guint count, const Attempt *attempt,
                       Placement *placement)
{
    g_autofree Bitmap *first = bitmap_new(sketch->ledger->cluster->hosts.len);
    BITMAP_EACH (host, sketch->off, attempt->profile->hosts) {
        if (count-- == 0) {
            break;
        }
        bitmap_put(first, host, true);
    }
    g_auto(Pretence) pretence = pretend(sketch->ledger, first);
    return place_job(attempt, placement);
}

/* Offered all at once, a job of several hosts would take those that are off before those that are
 * on but come later in the order. */
static bool place_anywhere(const Sketch *sketch, const Attempt *attempt, Placement *placement)
{
    if (place_job(attempt, placement)) {
        return true;
    }
    const guint off = bitmap_count(sketch->off, attempt->profile->hosts);
    guint too_few = 0;
    guint enough = 1;
    while (too_few < off && !place_with(sketch, enough, attempt, NULL)) {
        too_few = enough;
        enough = MIN(2 * enough, off);
    }
    if (too_few == off) {
        return false;
    }
    while (enough - too_few > 1) {
        const guint middle = too_few + (enough - too_few) / 2;
        *(place_with(sketch, middle, attempt, NULL) ? &enough : &too_few) = middle;
    }
    return place_with(sketch, enough, attempt, placement);
}

static bool pencil_in(const Sketch *sketch, const Attempt *attempt)
{
    Ledger *ledger = sketch->ledger;
    g_auto(Placement) placement = {0};
    if (!place_anywhere(sketch, attempt, &placement)) {
        return false;
    }
    Booking *booking = booking_new(ledger->cluster, attempt->profile, &placement, VALUE_INFINITY);
    for (guint i = 0; i < booking->seat_count; i++) {
        bitmap_put(sketch->wanted, booking->seats[i].host, true);
        bitmap_put(sketch->off, booking->seats[i].host, false);
        bitmap_put(ledger->available, booking->seats[i].host, true);
    }
    ledger_lift(ledger, booking, LIFT_NOTHING);
    g_ptr_array_add(sketch->bookings, booking);
    return true;
}

/* Its first task is tried whatever has been spent, so that no group keeps hosts from another. Hosts
 * only fill up on paper, so the routes remember the full ones, apart from what they really know. */
static void sketch_group(Sketch *sketch, const Lineup *lineup, const Group *group, int64_t now_ms)
{
    g_autofree Bitmap **known = g_new(Bitmap *, group->profile->routes.len);
    for (guint i = 0; i < group->profile->routes.len; i++) {
        known[i] = g_steal_pointer(&group->profile->routes.val[i].hopeful);
    }
    g_autoptr(Parade) parade = parade_new(lineup);
    parade_add(parade, group, MOST_LANES);
    Rank rank;
    for (const Ticket *ticket = NULL; (ticket = parade_next(parade, &rank));) {
        Attempt attempt = ticket_attempt(ticket, &rank, sketch->ledger, now_ms);
        attempt.remembers = true;
        attempt.looks = &sketch->looks;
        if (!pencil_in(sketch, &attempt) || sketch->bookings->len >= MOST_TASKS ||
            sketch->looks >= MOST_LOOKS) {
            break;
        }
    }
    for (guint i = 0; i < group->profile->routes.len; i++) {
        g_free(group->profile->routes.val[i].hopeful);
        group->profile->routes.val[i].hopeful = known[i];
    }
}

Bitmap *wanted_find(Ledger *ledger, const Lineup *lineup, const Bitmap *coming, const Bitmap *off,
                    int64_t now_ms)
{
    g_autofree Bitmap *absent = bitmap_copy(coming);
    bitmap_add_all(absent, off);
    g_autofree Bitmap *left = bitmap_copy(off);
    g_autoptr(GPtrArray) bookings = g_ptr_array_new_with_free_func((GDestroyNotify)booking_free);
    Sketch sketch = {ledger, left, bitmap_new(ledger->cluster->hosts.len), bookings};
    g_auto(Pretence) pretence = pretend(ledger, coming);
    LINEUP_EACH (group, lineup) {
        if (bitmap_overlaps(group->profile->hosts, absent)) {
            sketch_group(&sketch, lineup, group, now_ms);
        }
    }
    for (guint i = bookings->len; i-- > 0;) {
        ledger_lift(ledger, bookings->pdata[i], LIFT_ALL);
    }
    return sketch.wanted;
}

Explanation wanted_explain(Ledger *ledger, const Attempt *attempt)
{
    if (!bitmap_overlaps(ledger->on_call, attempt->profile->hosts) || place_job(attempt, NULL)) {
        return explain_wait(attempt);
    }
    g_auto(Pretence) pretence = pretend(ledger, ledger->on_call);
    return place_job(attempt, NULL)
               ? (Explanation){WAIT_RESOURCES,
                               g_strdup("it waits for hosts that are started on demand")}
               : explain_wait(attempt);
}
