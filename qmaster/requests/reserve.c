/* PROC_RESERVE, PROC_GET_RESERVATIONS and PROC_DELETE_RESERVATION. */
#include "common/job_spec.h"
#include "common/units.h"
#include "qmaster/audit.h"
#include "qmaster/reconfigure.h"
#include "qmaster/requests/admission.h"
#include "qmaster/reservations.h"

#include <string.h>

enum { MAX_RESERVATIONS = 1000, CLOCKS_MAY_DIFFER_MS = 60000 };
static const int64_t latest_ms = INT64_C(1) << 45;

/* Any two of the three times give the third. */
static bool complete_times(ReservationSpec *spec, int64_t now_ms, int64_t earlier_start_ms,
                           GError **error)
{
    if (spec->start_ms < 0 || spec->end_ms < 0 || spec->duration_s < 0 ||
        MAX(spec->start_ms, spec->end_ms) > latest_ms || spec->duration_s > latest_ms / 1000) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "a reservation's times must lie within the next thousand years");
    }
    int64_t duration_ms = spec->duration_s * 1000;
    if (spec->start_ms == 0) {
        spec->start_ms = spec->end_ms && duration_ms ? spec->end_ms - duration_ms : now_ms;
    }
    spec->end_ms = spec->end_ms ? spec->end_ms : spec->start_ms + duration_ms;
    if (spec->end_ms < MAX(spec->start_ms, now_ms) + 1000 ||
        (spec->start_ms < now_ms - CLOCKS_MAY_DIFFER_MS && spec->start_ms != earlier_start_ms) ||
        (duration_ms && spec->end_ms - spec->start_ms != duration_ms)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "a reservation needs an end or a duration, must not lie in the past, and "
                         "its times must agree");
    }
    spec->duration_s = (spec->end_ms - spec->start_ms) / 1000;
    return true;
}

static const ReservationRecord *find_own(const Incoming *request, uint32_t id, GError **error)
{
    const ReservationRecord *record = reservations_find(request->qmaster, id);
    g_autofree char *subject = g_strdup_printf("%u", id);
    if (!record) {
        error_fill(error, ROTA_ERROR_NO_RESERVATION, subject, "there is no reservation %u", id);
    } else if (!request->is_operator &&
               record->reservation.owner.uid != request->account->owner.uid) {
        error_fill(error, ROTA_ERROR_DENIED, subject, "reservation %u belongs to %s", id,
                   record->reservation.owner.user);
        return NULL;
    }
    return record;
}

static bool check_reserving(const Incoming *request, ReservationSpec *spec,
                            const ReservationRecord *replaced, GError **error)
{
    if (spec->regardless && !request->is_manager) {
        return request_refuse_non_manager(&request->account->owner, error);
    }
    if (!request->is_manager && !admission_is_member(request, USERSET_FOR_RESERVATIONS)) {
        return error_set_about(error, ROTA_ERROR_DENIED, request->account->owner.user,
                               "%s must be a manager, or in the userset " USERSET_FOR_RESERVATIONS
                               ", to reserve",
                               request->account->owner.user);
    }
    if (g_tree_nnodes(request->qmaster->reservations) >= MAX_RESERVATIONS ||
        MAX(spec->users.len, MAX(spec->projects.len, spec->notes.len)) > MAX_ITEMS) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "the limits are %d reservations, and %d users, projects or notes for each",
                         MAX_RESERVATIONS, MAX_ITEMS);
    }
    if (spec->needs.reservation != 0) {
        return error_set(error, ROTA_ERROR_INVALID, "a reservation can't lie within another");
    }
    return job_spec_check(&(JobSpec){.name = spec->name, .needs = spec->needs}, error) &&
           complete_times(spec, units_now_ms(), replaced ? replaced->reservation.spec.start_ms : 0,
                          error);
}

static void audit(const Incoming *request, const char *action, const Reservation *reservation)
{
    g_autofree char *object = g_strdup_printf("reservation %u", reservation->id);
    g_autofree char *detail =
        g_strdup_printf("name=\"%s\", owner=\"%s\", duration=\"%s\"", reservation->spec.name,
                        reservation->owner.user, units_time(reservation->spec.duration_s).text);
    audit_note(request, action, object, detail);
}

bool handle_reserve(const Incoming *request, GError **error)
{
    Qmaster *qmaster = request->qmaster;
    Reserving *reserving = request->call->arguments;
    const Account *account = request->account;
    EACH_RESERVATION (earlier, qmaster) {
        if (earlier->reservation.owner.uid == account->owner.uid &&
            memcmp(earlier->token, reserving->token, TOKEN_SIZE) == 0) {
            return request_answer(request, &earlier->reservation);
        }
    }
    const ReservationRecord *replaced =
        reserving->replaces ? find_own(request, reserving->replaces, error) : NULL;
    if ((reserving->replaces && !replaced) ||
        !check_reserving(request, &reserving->spec, replaced, error)) {
        return false;
    }
    admission_name_requests(qmaster, &reserving->spec.needs);

    Counters *counters = journal_counters(qmaster->journal);
    ReservationRecord made =
        replaced
            ? *replaced
            : (ReservationRecord){{counters->last_reservation + 1, account->owner, units_now_ms()},
                                  account->groups};
    made.reservation.spec = reserving->spec;
    made.reservation.placement = (Placement){0};
    memcpy(made.token, reserving->token, TOKEN_SIZE);
    if (replaced) {
        scheduler_lift_reservation(qmaster->scheduler, reserving->replaces);
    }
    bool placed =
        scheduler_place_reservation(qmaster->scheduler, &reserving->spec,
                                    &(Requester){made.reservation.owner.user, &made.groups},
                                    &made.reservation.placement, error);
    if (placed) {
        request_answer(request, &made.reservation);
    }
    if (placed && !reserving->dry_run) {
        ReservationRecord record;
        wire_copy(WIRE(ReservationRecord), &made, &record);
        audit(request, replaced ? "change" : "add", &record.reservation);
        counters->last_reservation += !replaced;
        reservations_add(qmaster, &record);
    } else if (replaced) {
        reconfigure_anew(qmaster);
    }
    wire_clear(WIRE(Placement), &made.reservation.placement);
    return placed;
}

bool handle_get_reservations(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    ReservationList all = {0};
    EACH_RESERVATION (record, request->qmaster) {
        *WIRE_PUSH(&all) = record->reservation;
    }
    request_answer(request, &all);
    g_free(all.val);
    return true;
}

bool handle_delete_reservation(const Incoming *request, GError **error)
{
    uint32_t id = *(const uint32_t *)request->call->arguments;
    const ReservationRecord *record = find_own(request, id, error);
    if (!record) {
        return false;
    }
    audit(request, "remove", &record->reservation);
    reservations_delete(request->qmaster, id, &request->account->owner);
    return request_answer(request, NULL);
}
