/* The scheduler's advance reservations. */
#include "qmaster/sched/parts.h"
#include "qmaster/sched/plan/horizon.h"

static Profile *profile_reservation(const Cluster *cluster, const ReservationSpec *spec,
                                    const Requester *requester)
{
    g_autofree Bitmap *membership =
        cluster_membership(cluster, requester->user, requester->unix_groups);
    Needs needs = spec->needs;
    needs.runtime_s = spec->duration_s;
    return profile_new_for_reservation(cluster, &needs,
                                       &(Applicant){requester->user, "", membership});
}

void scheduler_add_reservation(Scheduler *scheduler, const Reservation *reservation,
                               const Requester *requester, int64_t now_ms)
{
    const Cluster *cluster = scheduler->ledger->cluster;
    g_autoptr(Profile) profile = profile_reservation(cluster, &reservation->spec, requester);
    Window *window = window_new(cluster, reservation, now_ms);
    g_hash_table_insert(scheduler->windows, GUINT_TO_POINTER(reservation->id), window);
    ledger_set_aside(scheduler->ledger, profile, window);
}

void scheduler_lift_reservation(Scheduler *scheduler, uint32_t id)
{
    ledger_give_back(scheduler->ledger,
                     g_hash_table_lookup(scheduler->windows, GUINT_TO_POINTER(id)));
}

SetAside scheduler_set_aside(const Scheduler *scheduler, const Resource *resource)
{
    SetAside aside = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, scheduler->windows);
    for (const Window *window = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&window);) {
        const Resource *share =
            window->has_begun ? g_hash_table_lookup(window->resources, resource) : NULL;
        aside.amount += share ? share->offer.number : 0;
        aside.used += share ? share->used : 0;
    }
    return aside;
}

bool scheduler_place_reservation(Scheduler *scheduler, const ReservationSpec *spec,
                                 const Requester *requester, Placement *placement, GError **error)
{
    Ledger *ledger = scheduler->ledger;
    g_autoptr(Profile) profile = profile_reservation(ledger->cluster, spec, requester);
    if (profile->problem || !explain_possible(ledger, profile, &profile->problem)) {
        g_propagate_error(error, g_steal_pointer(&profile->problem));
        return false;
    }
    bool placed =
        horizon_place(ledger, (Attempt){ledger, profile, OUTLOOK_UNRESERVED, spec->start_ms},
                      placement) ||
        (spec->regardless && place_job(&(Attempt){ledger, profile, OUTLOOK_IDEAL}, placement));
    return placed || error_set(error, ROTA_ERROR_IMPOSSIBLE,
                               "by their limits, running jobs and other reservations leave no room "
                               "for it then; try a later start");
}
