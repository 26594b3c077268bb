/* place.h - finds hosts with room for a job. It changes nothing. */
#pragma once

#include "qmaster/sched/ledger.h"
#include "qmaster/sched/profile.h"

typedef enum {
    OUTLOOK_NOW,
    OUTLOOK_UNFENCED, /* as if no owner were waiting */
    OUTLOOK_IDLE,     /* as if no job were running either */
    OUTLOOK_IDEAL,    /* and as if every host were available */
} Outlook;

typedef struct {
    const Ledger *ledger;
    const Profile *profile;
    Outlook outlook;
    int64_t now_ms;
} Attempt;

/* Returns the route taken, or NULL. Unless `placement` is NULL it is filled; its strings are the
 * cluster's, and the caller frees only `shares.val`. */
const Route *place_job(const Attempt *attempt, Placement *placement);

/* How much of a job some pools can take. */
typedef struct {
    uint64_t slots;
    uint64_t hosts;
    bool may_lead;

    /* What leaves room for the fewest slots, or else what keeps the job from leading. */
    const Demand *scarcest;
    const Resource *resource;
} Room;

/* In the cluster's own pool and the PE's. */
Room place_global_room(const Attempt *attempt, const Route *route);
Room place_host_room(const Attempt *attempt, const Route *route, guint host);
