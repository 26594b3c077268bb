/* backlog.h - how much work waits ahead of each place in the lineup, as of when it was surveyed. Of
 * a long lineup, some jobs stand for the rest. */
#pragma once

#include "qmaster/sched/order/lineup.h"

typedef struct Backlog Backlog;

/* It borrows the ledger, and nothing from the lineup. */
Backlog *backlog_survey(const Lineup *lineup, Ledger *ledger);
void backlog_free(Backlog *backlog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backlog, backlog_free)

/* How long the tasks before a rank would keep those hosts busy; INFINITY if some never end. */
double backlog_ahead_s(Backlog *backlog, const Bitmap *hosts, const Rank *rank);
