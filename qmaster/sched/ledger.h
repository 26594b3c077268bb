/* ledger.h - slot accounting: what each running job holds, and which hosts can take more. */
#pragma once

#include "qmaster/sched/grants.h"
#include "qmaster/sched/plan/claims.h"
#include "qmaster/sched/profile.h"

/* Plans look at a sample where more bookings than this are concerned. */
enum { LEDGER_CROWD = 4096 };

typedef struct {
    Cluster *cluster;
    Bitmap *available; /* the hosts that are up and not drained */
    Bitmap *open;      /* those of them that have a free slot */
    Bitmap *on_call;   /* dynamic hosts that are not available, and will be if jobs need them */
    Bitmap *barred;    /* those that would be, but for their group's protected mode */
    int64_t *fence_ms; /* by host: a borrower must end before this. See promise.h */
    uint64_t epoch;    /* grows with every change */
    uint64_t effort;   /* counts the bookings and hosts that plans have looked at */

    /* Where there is more room than at the last ledger_forget_gains(). */
    Bitmap *gained;
    bool gained_globally;
    bool load_changed;

    GQueue *bookings; /* by host */
    guint booking_count;
    GHashTable *holders;   /* a global Resource -> a GQueue of the Bookings that hold some */
    GHashTable *claimants; /* a set */
    Grants *grants;
} Ledger;

typedef struct {
    Resource *resource;
    int64_t amount;
} Charge;

typedef struct {
    guint host;
    GList link; /* in that host's bookings */
} Seat;

/* How much of a booking is taken out of the counts. A suspended job still holds its memory. */
typedef enum { LIFT_NOTHING, LIFT_SLOTS, LIFT_ALL } Lift;

typedef struct Tenant Tenant;

struct Booking {
    int64_t end_ms; /* VALUE_INFINITY if it has no limit */
    const Window *window;
    Tenant *tenant; /* NULL unless it is a run's */
    LIST_OF(Charge) charges;
    Holding *holding;
    bool paused; /* its slots are lifted for good */
    Lift lifted;
    guint global_count; /* the first charges are global: of the cluster, a PE or a quota */
    GList *holds;       /* for each of those, its link among the holders */
    guint seat_count;
    Seat seats[];
};

/* No host is available yet. The cluster must outlast the ledger, and the ledger its bookings. */
Ledger *ledger_new(Cluster *cluster);
void ledger_free(Ledger *ledger);

void ledger_set_available(Ledger *ledger, guint host, bool available);
void ledger_set_on_call(Ledger *ledger, guint host, bool on_call, bool barred);
void ledger_set_state(Ledger *ledger, Queue *queue, guint host, QueueState state);
void ledger_note_load(Ledger *ledger);
void ledger_forget_gains(Ledger *ledger);

/* Works out what a job would be charged, and changes nothing. What the cluster no longer has is
 * skipped. It starts as LIFT_ALL. */
Booking *booking_new(const Cluster *cluster, const Profile *profile, const Placement *placement,
                     int64_t end_ms);
void booking_free(Booking *booking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Booking, booking_free)

static inline bool charge_lifts(const Charge *charge, Lift lift)
{
    return lift == LIFT_ALL ||
           (lift == LIFT_SLOTS && (charge->resource->complex->role == ROLE_SLOTS ||
                                   charge->resource->complex->relop == RELOP_EXCL));
}

/* Charges a run, whether it fits or not. */
Booking *ledger_book(Ledger *ledger, const Profile *profile, const Placement *placement,
                     int64_t end_ms);
void ledger_release(Ledger *ledger, Booking *booking);
void ledger_amend(Ledger *ledger, Booking *booking, int64_t end_ms, bool paused);

/* Gives the window what its reservation holds, or takes that back. */
void ledger_set_aside(Ledger *ledger, const Profile *profile, Window *window);
void ledger_give_back(Ledger *ledger, Window *window);

/* Takes a booking out of the counts, or puts it back, to see what would fit without it. */
void ledger_lift(Ledger *ledger, Booking *booking, Lift lift);

/* Claims those of a booking's charges that `part` would lift. The claimant has no claims yet, and
 * stays at its address until ledger_unclaim(), which accepts one that has none. */
void ledger_claim(Ledger *ledger, Claimant *claimant, const Booking *booking, Lift part);
void ledger_unclaim(Ledger *ledger, Claimant *claimant);

/* When a run that starts then must end. */
static inline int64_t ledger_end_ms(int64_t start_ms, int64_t runtime_s)
{
    int64_t length_ms = value_multiply(runtime_s, 1000);
    return length_ms >= VALUE_INFINITY - start_ms ? VALUE_INFINITY : start_ms + length_ms;
}
