/* explain.h - why a job does not fit, in plain words. */
#pragma once

#include "qmaster/sched/place.h"

/* Fails with ROTA_ERROR_IMPOSSIBLE if the job would not fit even with every host up and idle. */
bool explain_possible(const Ledger *ledger, const Profile *profile, GError **error);

/* Says which quota a possible job passes all by itself, or returns NULL. The caller frees it. */
char *explain_excess(const Ledger *ledger, const Profile *profile);

/* For a job that is possible. The caller frees the reason. */
WaitCause explain_wait(const Attempt *attempt, char **reason);
