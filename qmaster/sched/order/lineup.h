/* lineup.h - the groups that have queued jobs, in the order in which they are tried.
 *
 * Scores follow the clock and the usage, so the order holds as of the last ranking.
 */
#pragma once

#include "qmaster/sched/allowance.h"
#include "qmaster/sched/group.h"

/* How many of a queued ticket's tasks could start if there were room. */
typedef uint64_t (*CountReady)(const Ticket *ticket, void *data);

typedef struct {
    ShareTree *shares;
    CountReady count_ready;
    void *count_data;

    GSequence *groups;
    GHashTable *lanes; /* a set, in which a Lane stands for its first ticket's likes */
    int64_t ranked_ms;
    uint64_t changes; /* since then */
    uint64_t version; /* grows with every change */
    GQueue unranked;  /* the groups that the ranking has yet to reach */
    Allowance looks;
} Lineup;

void lineup_init(Lineup *lineup, ShareTree *shares, CountReady count_ready, void *data);
void lineup_clear(Lineup *lineup);

/* Returns true if the ticket has become the first of its lane. */
bool lineup_add(Lineup *lineup, Ticket *ticket);
void lineup_remove(Lineup *lineup, Ticket *ticket);

/* Notes that one of the ticket's tasks has started. */
void lineup_serve(Lineup *lineup, Ticket *ticket, int64_t now_ms);

/* Notes that the number of its ready tasks may have changed. */
void lineup_recount(Lineup *lineup, Ticket *ticket);

/* Ranks anew, unless too little has changed for what that would cost. A long lineup takes several
 * calls, and the one that completes it returns true. */
bool lineup_rank(Lineup *lineup, int64_t now_ms);

static inline bool lineup_is_being_ranked(const Lineup *lineup)
{
    return lineup->unranked.length > 0;
}

/* Declares `group`, each in its order. The body may not change the order. */
#define LINEUP_EACH(group, lineup)                                                                 \
    for (Group *group = lineup_at(g_sequence_get_begin_iter((lineup)->groups)); (group);           \
         (group) = lineup_at(g_sequence_iter_next((group)->place)))

static inline void *lineup_at(GSequenceIter *place)
{
    return g_sequence_iter_is_end(place) ? NULL : g_sequence_get(place);
}

/* About how many of the group's ready tasks come before a rank. */
double lineup_count_ahead(const Lineup *lineup, const Group *group, const Rank *rank);

/* Goes through the queued tasks of some groups, in the order of their jobs' scores. */
typedef struct Parade Parade;

Parade *parade_new(const Lineup *lineup);
void parade_free(Parade *parade);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Parade, parade_free)

/* No more than so many of its tasks will be asked for. */
void parade_add(Parade *parade, const Group *group, guint most_tasks);

/* Gives a task's ticket and rank, or NULL after the last. */
Ticket *parade_next(Parade *parade, Rank *rank);

/* Leaves out all that is left of a group. */
void parade_drop(Parade *parade, const Group *group);
