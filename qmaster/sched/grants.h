/* grants.h - which of the things that have ids each run gets, once the amounts are known to fit. */
#pragma once

#include "qmaster/sched/profile.h"

/* All the ids that runs hold, and those of one run. */
typedef struct Grants Grants;
typedef struct Holding Holding;

Grants *grants_new(void);
void grants_free(Grants *grants);

/* Counts a placement's ids as held. Gives NULL if it has none, which grants_release() accepts. */
Holding *grants_hold(Grants *grants, const Cluster *cluster, const Placement *placement);
void grants_release(Grants *grants, Holding *holding);

/* Fills in a share's grants with ids that no run holds. `whole` is the whole placement, and leads
 * if this share is its first. */
void grants_choose(const Grants *grants, const Cluster *cluster, const Profile *profile,
                   Portion whole, Share *share);

/* Calls `charge` for what a share's GPUs take beyond the job's demands: each GPU's own resource,
 * and the count of its type if the job named none. */
typedef void (*ChargeFunc)(Booking *booking, Resource *resource, int64_t amount);
void grants_charge(const Host *host, const Demands *demands, const Share *share, ChargeFunc charge,
                   Booking *booking);
