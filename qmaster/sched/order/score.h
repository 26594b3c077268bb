/* score.h - the factors of a job's score, and what a run costs its owner. docs/scheduling.md has
 * the formulas. */
#pragma once

#include "qmaster/sched/group.h"

/* The weights, and the factors that follow from a job's needs alone. */
Ranking score_profile(const Cluster *cluster, const Profile *profile);

/* `ranking` may be NULL. */
Rank score_ticket(const Ticket *ticket, int64_t now_ms, Ranking *ranking);

/* The billed seconds for each second of a run. */
double score_billing(const Cluster *cluster, const Profile *profile, const Placement *placement);
