/* reservation_facts.h - all that sinfo and scontrol can say about a reservation. */
#pragma once

#include "clients/slurm/status/node_facts.h"

typedef enum {
    RESERVATION_NAME = NO_FACT + 1,
    RESERVATION_STATE,
    RESERVATION_START,
    RESERVATION_END,
    RESERVATION_DURATION,
    RESERVATION_NODES,
    RESERVATION_NODE_COUNT,
    RESERVATION_CPUS,
    RESERVATION_FEATURES,
    RESERVATION_PARTITION,
    RESERVATION_FLAGS,
    RESERVATION_USERS,
    RESERVATION_ACCOUNTS,
    RESERVATION_LICENSES,
} ReservationFact;

/* The context is a NodeContext, and the item a Reservation. */
FactWriter reservation_write_fact;

/* Its name, or its id if it has none. */
int64_t write_reservation_name(GString *text, const Reservation *reservation);

static inline bool reservation_is_active(const Reservation *reservation, int64_t now_ms)
{
    return reservation->spec.start_ms <= now_ms;
}

bool reservation_is_maintenance(const Reservation *reservation);
