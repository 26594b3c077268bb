#include "qmaster/turns.h"

#include "common/spread.h"
#include "common/units.h"
#include "qmaster/audit.h"
#include "qmaster/figures/census.h"
#include "qmaster/figures/notices.h"
#include "qmaster/figures/tallies.h"
#include "qmaster/fleets/fleets.h"
#include "qmaster/heap.h"
#include "qmaster/hosts/instances.h"
#include "qmaster/jobs/settle.h"
#include "qmaster/reconfigure.h"
#include "qmaster/requests/requests.h"
#include "qmaster/reservations.h"
#include "qmaster/runs/lease.h"
#include "qmaster/runs/runs.h"
#include "qmaster/runs/yield.h"
#include "qmaster/usage.h"

enum {
    PASS_US = 2000, /* a longer pass yields to requests */
    HOUSEKEEPING_MS = 10000,
    HOUSEKEEPINGS_AN_HOUR = 3600000 / HOUSEKEEPING_MS,
    MAX_BYTES_TO_EXECDS = 256 << 20, /* a huge script in a wide array must not fill memory */
};

/* Returns false if it ran out of time. */
static bool decide(Qmaster *qmaster, int64_t now_ms, int64_t end_us)
{
    while (journal_calls_in_flight(qmaster->journal) < MAX_BYTES_TO_EXECDS) {
        Decision decision = {0};
        Step step = scheduler_step(qmaster->scheduler, now_ms, &decision);
        qmaster->tallies->counts.tries += step != STEP_IDLE;
        if (step == STEP_DECIDED) {
            runs_start(qmaster, &decision, now_ms);
        } else if (step == STEP_PREEMPT) {
            yield_begin(qmaster, decision.victims, now_ms);
        } else if (step == STEP_RESUME) {
            yield_resume(qmaster, decision.booking->tenant->run, now_ms);
        } else if (step == STEP_IDLE && !settle_jobs(qmaster, now_ms)) {
            settle_drop_immediate(qmaster, now_ms);
            break;
        }
        if (g_get_monotonic_time() > end_us) {
            return false;
        }
    }
    return true;
}

static bool schedule(Qmaster *qmaster, int64_t now_ms)
{
    Counts *counts = &qmaster->tallies->counts;
    const uint64_t tries = counts->tries;
    const int64_t began_us = g_get_monotonic_time();
    const bool finished = decide(qmaster, now_ms, began_us + PASS_US);
    if (counts->tries != tries) {
        spread_add_us(&counts->passes, g_get_monotonic_time() - began_us);
    }
    return finished;
}

/* Waking the loop is all it takes. */
static void on_alarm(G_GNUC_UNUSED uv_timer_t *alarm)
{
}

static bool is_due(int64_t due_ms, int64_t now_ms)
{
    return due_ms != 0 && due_ms <= now_ms;
}

static void follow_clock(Qmaster *qmaster, int64_t now_ms)
{
    if (is_due(qmaster->reservations_due_ms, now_ms)) {
        reservations_follow_clock(qmaster, now_ms);
    }
    if (is_due(qmaster->calendars_due_ms, now_ms)) {
        instances_refresh_all(qmaster);
    }
    yield_follow_clock(qmaster, now_ms);
    lease_follow_clock(qmaster);
    census_follow_clock(qmaster, now_ms);
}

/* Returns 0 if nothing waits for a time. */
static int64_t next_due_ms(const Qmaster *qmaster, int64_t now_ms)
{
    const int64_t times[] = {settle_next_begin_ms(qmaster), settle_next_expiry_ms(qmaster),
                             qmaster->reservations_due_ms,  qmaster->calendars_due_ms,
                             yield_due_ms(qmaster),         scheduler_due_ms(qmaster->scheduler),
                             lease_due_ms(qmaster, now_ms), fleets_due_ms(qmaster, now_ms),
                             census_due_ms(qmaster)};
    int64_t next_ms = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        next_ms = next_ms == 0 || is_due(times[i], next_ms) ? times[i] : next_ms;
    }
    return next_ms;
}

static void take_turn(uv_prepare_t *handle)
{
    Turns *turns = handle->data;
    Qmaster *qmaster = turns->qmaster;
    bool can_seal = !journal_is_committing(qmaster->journal);
    /* Hosts that join during one commit are taken in together. */
    if (qmaster->hardware_changed && can_seal) {
        reconfigure_for_hardware(qmaster);
    }

    int64_t now_ms = units_now_ms();
    follow_clock(qmaster, now_ms);
    steps_retry(qmaster);
    settle_jobs(qmaster, now_ms);
    bool finished = qmaster->hardware_changed || schedule(qmaster, now_ms);
    finished = !fleets_tend(qmaster, now_ms) && finished;
    finished = !settle_jobs(qmaster, now_ms) && finished;
    heap_follow_queue(id_map_size(qmaster->jobs->by_id));
    if (can_seal) {
        settle_save_jobs(qmaster);
        usage_save(qmaster);
        tokens_save(qmaster->tokens, journal_batch(qmaster->journal), g_get_monotonic_time());
        inspect_feed_followers(qmaster);
        notices_tell(qmaster, false);
        journal_seal(qmaster->journal);
    }

    int64_t due_ms = finished ? next_due_ms(qmaster, now_ms) : now_ms;
    if (due_ms != 0) {
        uv_timer_start(&turns->alarm, on_alarm, MAX(due_ms - now_ms, 0), 0);
    }
}

static void keep_house(uv_timer_t *timer)
{
    Turns *turns = timer->data;
    Qmaster *qmaster = turns->qmaster;
    if (++turns->housekeepings % HOUSEKEEPINGS_AN_HOUR == 0) {
        audit_prune(qmaster);
    }
    nodes_check_silence(qmaster->nodes, scheduler_ledger(qmaster->scheduler));
    backup_tend(qmaster);
    notices_tell(qmaster, true);
    passes_expire(qmaster->passes, journal_batch(qmaster->journal), units_now_ms());
    tokens_expire(qmaster->tokens, journal_batch(qmaster->journal), g_get_monotonic_time());
}

void turns_start(Turns *turns, uv_loop_t *loop, Qmaster *qmaster)
{
    turns->qmaster = qmaster;
    fleets_start(qmaster, loop);
    uv_prepare_init(loop, &turns->before_waiting);
    uv_timer_init(loop, &turns->alarm);
    uv_timer_init(loop, &turns->housekeeping);
    turns->before_waiting.data = turns->housekeeping.data = turns;
    uv_prepare_start(&turns->before_waiting, take_turn);
    uv_timer_start(&turns->housekeeping, keep_house, HOUSEKEEPING_MS, HOUSEKEEPING_MS);
}

void turns_stop(Turns *turns)
{
    fleets_stop(turns->qmaster);
    uv_close((uv_handle_t *)&turns->before_waiting, NULL);
    uv_close((uv_handle_t *)&turns->alarm, NULL);
    uv_close((uv_handle_t *)&turns->housekeeping, NULL);
}
