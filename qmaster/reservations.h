/* reservations.h - the advance reservations that have been granted and have not ended.
 *
 * They are few and change seldom, so each change makes a new scheduler.
 */
#pragma once

#include "qmaster/qmaster.h"

/* For Qmaster.reservations. */
GTree *reservations_new(void);

/* Each takes over the record. The first is for one from the spool. */
void reservations_restore(Qmaster *qmaster, ReservationRecord *record);
void reservations_add(Qmaster *qmaster, ReservationRecord *record);

ReservationRecord *reservations_find(const Qmaster *qmaster, uint32_t id);

/* Cancels its jobs too. `by` is NULL when its time is up. */
void reservations_delete(Qmaster *qmaster, uint32_t id, const Owner *by);

/* Tells a new scheduler of them all, and sets Qmaster.reservations_due_ms. */
void reservations_set_aside(Qmaster *qmaster, int64_t now_ms);

/* Begins and ends those whose time has come. */
void reservations_follow_clock(Qmaster *qmaster, int64_t now_ms);

/* Declares `record`, each ReservationRecord in turn. */
#define EACH_RESERVATION(record, qmaster)                                                          \
    for (ReservationRecord *record = reservations_next(qmaster, 0); (record);                      \
         (record) = reservations_next(qmaster, (record)->reservation.id + 1))
ReservationRecord *reservations_next(const Qmaster *qmaster, uint32_t id);
