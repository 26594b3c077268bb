/* explain.h - why a job does not fit, in plain words. */
#pragma once

#include "qmaster/sched/place.h"

/* Fails with ROTA_ERROR_IMPOSSIBLE if the job would not fit even with every host up and idle. */
bool explain_possible(const Ledger *ledger, const Profile *profile, GError **error);

/* Starts zeroed, and owns its texts. They are as in Waiting. */
typedef struct {
    WaitCause cause;
    char *reason;
    char *limit;
} Explanation;

void explanation_clear(Explanation *explanation);

/* Says which quota a possible job passes all by itself. The cause is WAIT_NONE if none. */
Explanation explain_excess(const Ledger *ledger, const Profile *profile);

/* For a job that is possible. */
Explanation explain_wait(const Attempt *attempt);
