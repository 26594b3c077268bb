/* headcount.h - the limits of classes and projects on how many jobs may be in the queue. */
#pragma once

#include "qmaster/sched/profile.h"

typedef struct {
    const Profile *profile;
    guint jobs;
} Headcount;

/* True if any such limit bears on the profile's jobs. */
bool headcount_matters(const Profile *profile);

/* `all` is of Headcounts, with the new job among them. Fails with ROTA_ERROR_OVER_LIMIT. */
bool headcount_check(const Profile *profile, const GArray *all, GError **error);
