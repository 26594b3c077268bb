/* ledger.h - slot accounting: what each running job holds, and which hosts can take more. */
#pragma once

#include "qmaster/sched/grants.h"
#include "qmaster/sched/profile.h"

typedef struct {
    Cluster *cluster;
    Bitmap *available; /* the hosts that are up and not drained */
    Bitmap *open;      /* those of them that have a free slot */
    int64_t *fence_ms; /* by host: a borrower must end before this. See promise.h */
    Bitmap *reserved;  /* by the job that holds the reservation. See promise.h */
    int64_t reserved_ms;
    uint64_t epoch; /* grows with every change */

    /* Where there is more room than at the last ledger_forget_gains(). */
    Bitmap *gained;
    bool gained_globally;
    bool load_changed;

    GQueue *bookings;       /* by host */
    GQueue global_bookings; /* those that hold a resource of the whole cluster or of a PE */
    GHashTable *claims;     /* Resource -> a GArray of Claims */
    Grants *grants;
} Ledger;

/* No host is available yet. The cluster must outlast the ledger, and the ledger its bookings. */
Ledger *ledger_new(Cluster *cluster);
void ledger_free(Ledger *ledger);

void ledger_set_available(Ledger *ledger, guint host, bool available);
void ledger_set_state(Ledger *ledger, Queue *queue, guint host, QueueState state);
void ledger_note_load(Ledger *ledger);
void ledger_forget_gains(Ledger *ledger);

/* Charges a run, whether it fits or not. What the cluster no longer has is skipped. */
Booking *ledger_book(Ledger *ledger, const Profile *profile, const Placement *placement,
                     int64_t end_ms);
void ledger_release(Ledger *ledger, Booking *booking);

/* Gives the window what its reservation holds, or takes that back. */
void ledger_set_aside(Ledger *ledger, const Profile *profile, Window *window);
void ledger_give_back(Ledger *ledger, Window *window);

/* Takes a booking out of the counts, or puts it back, to see what would fit without it. */
void ledger_lift(Ledger *ledger, Booking *booking, bool lifted);

/* The bookings on any of the hosts, and the global ones if asked for, by their end. */
GPtrArray *ledger_bookings_by_end(const Ledger *ledger, const Bitmap *hosts, bool global);

/* VALUE_INFINITY if it has no limit. */
int64_t booking_end_ms(const Booking *booking);

/* When a run that starts then must end. */
static inline int64_t ledger_end_ms(int64_t start_ms, int64_t runtime_s)
{
    return runtime_s == VALUE_INFINITY ? VALUE_INFINITY : start_ms + runtime_s * 1000;
}
