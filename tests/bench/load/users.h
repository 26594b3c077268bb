/* users.h - simulated users, each with a connection under its own uid, who submit separate jobs. */
#pragma once

#include "common/rpc/connection.h"

typedef struct {
    guint count;
    uid_t first_uid;
    guint shapes; /* each has a run time of its own, and one of several widths and memories */
    guint widest; /* in slots */
} UserSettings;

typedef struct {
    guint connected;
    uint64_t submitting;
    uint64_t submitted;
    uint64_t faults;
} UserCounts;

typedef struct Users Users;

Users *users_new(uv_loop_t *loop, const Site *site, UserSettings settings);

/* Connects those who are not. MUNGE goes by the process's uid, so they dial one after another, and
 * nothing else may dial until all are in. It takes root. */
void users_connect(Users *users);

/* Submits a job of a random user and shape. All must be connected. */
void users_submit(Users *users);

const UserCounts *users_counts(const Users *users);
