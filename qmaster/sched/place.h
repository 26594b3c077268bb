/* place.h - finds hosts with room for a job. It books nothing. */
#pragma once

#include "qmaster/sched/ledger.h"
#include "qmaster/sched/profile.h"

/* Each also leaves out what those before it do. */
typedef enum {
    OUTLOOK_NOW,
    OUTLOOK_UNRESERVED, /* as if no start were reserved for another job */
    OUTLOOK_UNFENCED,   /* as if no owner were waiting */
    OUTLOOK_UNCLAIMED,  /* as if no advance reservation were coming */
    OUTLOOK_UNLIMITED,  /* as if there were no quotas */
    OUTLOOK_IDLE,       /* as if no job were running */
    OUTLOOK_IDEAL,      /* as if every host and queue were available, at any load */
} Outlook;

typedef struct {
    const Ledger *ledger;
    const Profile *profile;
    Outlook outlook;
    int64_t now_ms;
    int64_t runtime_s;    /* if it is cut short */
    bool keeps_quotas;    /* whatever the outlook */
    const Route **spread; /* by host: the route taken there, while several queues are tried */

    const Rank *rank; /* with none, every claim binds it */
    guint among;      /* bits for the ClaimKinds that count even where no start is reserved */
    bool is_overdue;  /* no turn binds it */
    const Claimant **obstacle; /* gets one whose claim has left it less than is free */

    /* It passes over the hosts that lacked room before, and notes those that do now. The caller
     * tells the profile of every gain. */
    bool remembers;
    uint64_t *looks; /* unless NULL, counts the hosts that are tried */
} Attempt;

/* A bit for each ClaimKind that counts. */
guint attempt_claim_kinds(const Attempt *attempt);

/* A parallel job that no one queue has room for may span queues, with one on each host.
 * `placement`, which must hold nothing, may be NULL. */
bool place_job(const Attempt *attempt, Placement *placement);

/* Returns 0 if it does not fit even with the least. */
int64_t place_longest_runtime_s(const Attempt *attempt, int64_t least_s);

/* For a job that does not fit, but takes less time: finds the longest with which it does, and puts
 * that into the attempt. */
bool place_shortened(Attempt *attempt, Placement *placement);

/* False if the job's reservation has not begun, or has too little time left for it. */
bool place_is_in_window(const Profile *profile, int64_t now_ms);

/* True if it would delay an owner who waits for the host. */
bool place_is_fenced(const Attempt *attempt, const Route *route, guint host);

/* Returns a demand that what the host has measured does not meet, or NULL. */
const Demand *place_unmet_load(const Attempt *attempt, const Route *route, guint host);

/* How much of a job some pools can take. */
typedef struct {
    uint64_t slots;
    uint64_t hosts;
    bool may_lead;

    /* What leaves room for the fewest slots, or else what keeps the job from leading. */
    const Demand *scarcest;
    const Resource *resource;
    const Counter *counter; /* if it is a quota's */
} Room;

/* In the cluster's own pool, the PE's, and the quotas that hold on all hosts alike. */
Room place_global_room(const Attempt *attempt, const Route *route);
Room place_host_room(const Attempt *attempt, const Route *route, guint host);

/* The cluster-wide resource or quota that is too scarce for the job on its last route, if one is on
 * every route. Else NULL. */
const Resource *place_scarce_globally(const Attempt *attempt);

static inline bool room_is_short(Room room, uint64_t slots)
{
    return room.scarcest && (room.slots < slots || !room.may_lead);
}
