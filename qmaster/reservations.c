#include "qmaster/reservations.h"

#include "qmaster/jobs/settle.h"
#include "qmaster/reconfigure.h"
#include "qmaster/runs/runs.h"

static int compare_ids(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return (one > other) - (one < other);
}

static void record_free(void *record)
{
    wire_clear(WIRE(ReservationRecord), record);
    g_free(record);
}

GTree *reservations_new(void)
{
    return g_tree_new_full(compare_ids, NULL, NULL, record_free);
}

void reservations_restore(Qmaster *qmaster, ReservationRecord *record)
{
    g_tree_insert(qmaster->reservations, GUINT_TO_POINTER(record->reservation.id),
                  g_memdup2(record, sizeof *record));
    *record = (ReservationRecord){0};
}

void reservations_add(Qmaster *qmaster, ReservationRecord *record)
{
    spool_batch_put(journal_batch(qmaster->journal), TABLE_RESERVATIONS,
                    (SpoolKey){record->reservation.id}, WIRE(ReservationRecord), record);
    /* The old scheduler still points to one that this replaces. */
    ReservationRecord *replaced = reservations_find(qmaster, record->reservation.id);
    g_tree_steal(qmaster->reservations, GUINT_TO_POINTER(record->reservation.id));
    reservations_restore(qmaster, record);
    reconfigure_anew(qmaster);
    g_clear_pointer(&replaced, record_free);
}

ReservationRecord *reservations_find(const Qmaster *qmaster, uint32_t id)
{
    return g_tree_lookup(qmaster->reservations, GUINT_TO_POINTER(id));
}

ReservationRecord *reservations_next(const Qmaster *qmaster, uint32_t id)
{
    GTreeNode *node = g_tree_lower_bound(qmaster->reservations, GUINT_TO_POINTER(id));
    return node ? g_tree_node_value(node) : NULL;
}

static void cancel_jobs(Qmaster *qmaster, uint32_t id, const Owner *by)
{
    const Canceller canceller = {by, by ? "its reservation was deleted" : "its reservation ended"};
    EACH_JOB (job, qmaster->jobs) {
        if (job_spec(job)->needs.reservation == id) {
            g_auto(RangeList) cancelled = {0};
            settle_cancel_waiting(qmaster, job, NULL, TASKS_WAITING, canceller, &cancelled);
        }
        for (const GList *link = job->runs.head; link; link = link->next) {
            Run *run = link->data;
            if (((const JobSpec *)run->spec->value)->needs.reservation == id) {
                runs_stop(qmaster, run, STOP_CANCEL, by);
            }
        }
    }
}

void reservations_delete(Qmaster *qmaster, uint32_t id, const Owner *by)
{
    cancel_jobs(qmaster, id, by);
    spool_batch_delete(journal_batch(qmaster->journal), TABLE_RESERVATIONS, (SpoolKey){id});
    /* The old scheduler still points to it. */
    ReservationRecord *record = reservations_find(qmaster, id);
    g_tree_steal(qmaster->reservations, GUINT_TO_POINTER(id));
    reconfigure_anew(qmaster);
    record_free(record);
}

void reservations_set_aside(Qmaster *qmaster, int64_t now_ms)
{
    qmaster->reservations_due_ms = 0;
    EACH_RESERVATION (record, qmaster) {
        const Reservation *reservation = &record->reservation;
        scheduler_add_reservation(qmaster->scheduler, reservation,
                                  &(Requester){reservation->owner.user, &record->groups}, now_ms);
        int64_t due_ms = reservation->spec.start_ms > now_ms ? reservation->spec.start_ms
                                                             : reservation->spec.end_ms;
        qmaster->reservations_due_ms =
            qmaster->reservations_due_ms ? MIN(qmaster->reservations_due_ms, due_ms) : due_ms;
    }
}

void reservations_follow_clock(Qmaster *qmaster, int64_t now_ms)
{
    for (const ReservationRecord *record = reservations_next(qmaster, 0); record;) {
        uint32_t id = record->reservation.id;
        if (record->reservation.spec.end_ms <= now_ms) {
            reservations_delete(qmaster, id, NULL);
        }
        record = reservations_next(qmaster, id + 1);
    }
    reconfigure_anew(qmaster);
}
