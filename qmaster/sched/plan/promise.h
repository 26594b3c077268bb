/* promise.h - the promise to owners: no borrower starts in a way that delays a waiting owner.
 *
 * A waiting owner is promised the time by which running jobs' limits make room for it. Its hosts
 * are fenced at that time: a borrower starts there only if its own limit ends before. What the
 * owner needs of cluster-wide consumables is kept back from the same borrowers.
 */
#pragma once

#include "qmaster/sched/ledger.h"
#include "qmaster/sched/profile.h"

typedef struct {
    const Profile *profile;
    int64_t start_ms; /* 0 if it would not fit even on idle hosts; may be VALUE_INFINITY */
} Promise;

/* For a job that does not fit now. Leaves the ledger as it was. */
Promise promise_make(Ledger *ledger, const Profile *profile, int64_t now_ms);

/* Replaces all fences with those of the promises, and notes the gain where one recedes. */
void promises_enforce(Ledger *ledger, const Promise *promises, guint count);

/* True if the job draws on a resource that jobs on other hosts use too. */
bool profile_draws_globally(const Profile *profile, const Cluster *cluster);
