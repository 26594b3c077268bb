#include "qmaster/sched/order/lineup.h"

#include "qmaster/sched/order/score.h"

/* A ranking looks at every lane and user. It waits until that comes to so many for each change, or
 * until enough time has passed to pay for it. So a small site is ranked after every start. */
enum { LOOKS_PER_CHANGE = 256, LEAST_STALE_MS = 10000, STALE_MS_PER_LOOK = 5 };

static guint hash_lane(const void *lane)
{
    const Ticket *ticket = ((const Lane *)lane)->first;
    return g_direct_hash(ticket->group) * 31 + g_direct_hash(ticket->user) + ticket->priority +
           (guint)ticket->deadline_ms;
}

static gboolean is_same_lane(const void *left, const void *right)
{
    const Ticket *one = ((const Lane *)left)->first;
    const Ticket *other = ((const Lane *)right)->first;
    return one->group == other->group && one->user == other->user &&
           one->priority == other->priority && one->deadline_ms == other->deadline_ms &&
           one->override_tickets == other->override_tickets;
}

void lineup_init(Lineup *lineup, ShareTree *shares, CountReady count_ready, void *data)
{
    *lineup = (Lineup){shares, count_ready, data, g_sequence_new(NULL),
                       g_hash_table_new(hash_lane, is_same_lane)};
}

void lineup_clear(Lineup *lineup)
{
    g_sequence_free(lineup->groups);
    g_hash_table_unref(lineup->lanes);
}

static int by_age(const Ticket *one, const Ticket *other)
{
    if (one->since_ms != other->since_ms) {
        return one->since_ms < other->since_ms ? -1 : 1;
    }
    return (one->job > other->job) - (one->job < other->job);
}

static int within_lane(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const Ticket *one = left;
    const Ticket *other = right;
    if (one->job_share != other->job_share) {
        return one->job_share > other->job_share ? -1 : 1;
    }
    return by_age(one, other);
}

static int by_rank(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return rank_compare(&((const Group *)one)->rank, &((const Group *)other)->rank);
}

static void choose_lanes(Group *group)
{
    group->best = group->oldest = NULL;
    for (guint i = 0; i < group->lanes->len; i++) {
        Lane *lane = group->lanes->pdata[i];
        if (!group->best || rank_compare(&lane->rank, &group->best->rank) < 0) {
            group->best = lane;
        }
        if (!group->oldest || by_age(lane->first, group->oldest->first) < 0) {
            group->oldest = lane;
        }
    }
    group->rank = group->best ? group->best->rank : group->rank;
}

static void rescore(const Lineup *lineup, Lane *lane)
{
    lane->rank = score_ticket(lane->first, lineup->ranked_ms, NULL);
}

static void move_group(Lineup *lineup, Group *group)
{
    choose_lanes(group);
    if (!group->best) {
        g_clear_pointer(&group->place, g_sequence_remove);
    } else if (group->place) {
        g_sequence_sort_changed(group->place, by_rank, NULL);
    } else if (!group_problem(group)) {
        group->place = g_sequence_insert_sorted(lineup->groups, group, by_rank, NULL);
    }
}

void lineup_recount(Lineup *lineup, Ticket *ticket)
{
    ticket->lane->tasks = 0;
    lineup->changes++;
    lineup->version++;
}

bool lineup_add(Lineup *lineup, Ticket *ticket)
{
    Group *group = ticket->group;
    Lane *lane = g_hash_table_lookup(lineup->lanes, &(Lane){.first = ticket});
    if (!lane) {
        lane = g_new(Lane, 1);
        *lane = (Lane){g_sequence_new(NULL), ticket, .index = group->lanes->len};
        g_ptr_array_add(group->lanes, lane);
        g_hash_table_add(lineup->lanes, lane);
    }
    ticket->lane = lane;
    ticket->place = g_sequence_insert_sorted(lane->tickets, ticket, within_lane, NULL);
    ticket->user->waiting += group_problem(group) == NULL;
    lineup_recount(lineup, ticket);
    if (!g_sequence_iter_is_begin(ticket->place)) {
        return false;
    }
    lane->first = ticket;
    rescore(lineup, lane);
    move_group(lineup, group);
    return true;
}

void lineup_remove(Lineup *lineup, Ticket *ticket)
{
    Group *group = ticket->group;
    lineup_recount(lineup, ticket);
    Lane *lane = g_steal_pointer(&ticket->lane);
    g_clear_pointer(&ticket->place, g_sequence_remove);
    ticket->user->waiting -= group_problem(group) == NULL;
    if (lane->first != ticket) {
        return;
    }
    if (g_sequence_is_empty(lane->tickets)) {
        g_hash_table_remove(lineup->lanes, lane);
        ((Lane *)group->lanes->pdata[group->lanes->len - 1])->index = lane->index;
        g_ptr_array_remove_index_fast(group->lanes, lane->index);
        g_sequence_free(lane->tickets);
        g_free(lane);
    } else {
        lane->first = g_sequence_get(g_sequence_get_begin_iter(lane->tickets));
        rescore(lineup, lane);
    }
    move_group(lineup, group);
}

void lineup_serve(Lineup *lineup, Ticket *ticket, int64_t now_ms)
{
    ticket->lane->served_ms = now_ms;
    lineup_recount(lineup, ticket);
    rescore(lineup, ticket->lane);
    move_group(lineup, ticket->group);
}

bool lineup_rank(Lineup *lineup, int64_t now_ms)
{
    uint64_t looks = g_hash_table_size(lineup->lanes) + shares_size(lineup->shares);
    if (lineup->changes * LOOKS_PER_CHANGE < MAX(looks, 1) &&
        ABS(now_ms - lineup->ranked_ms) < MAX(LEAST_STALE_MS, (int64_t)looks * STALE_MS_PER_LOOK)) {
        return false;
    }
    lineup->changes = 0;
    lineup->ranked_ms = now_ms;
    shares_rank(lineup->shares, now_ms);
    bool in_order = true;
    const Group *before = NULL;
    LINEUP_EACH (group, lineup) {
        for (guint i = 0; i < group->lanes->len; i++) {
            rescore(lineup, group->lanes->pdata[i]);
        }
        choose_lanes(group);
        in_order = in_order && (!before || by_rank(before, group, NULL) < 0);
        before = group;
    }
    if (!in_order) {
        g_sequence_sort(lineup->groups, by_rank, NULL);
    }
    return true;
}

/* ---- Counting ---- */

static uint64_t count_tasks(const Lineup *lineup, Lane *lane)
{
    for (GSequenceIter *place = lane->tasks == 0 ? lane->first->place : NULL;
         place && lineup_at(place); place = g_sequence_iter_next(place)) {
        lane->tasks += lineup->count_ready(g_sequence_get(place), lineup->count_data);
    }
    return lane->tasks;
}

double lineup_count_ahead(const Lineup *lineup, const Group *group, const Rank *rank)
{
    double tasks = 0;
    for (guint i = 0; i < group->lanes->len; i++) {
        Lane *lane = group->lanes->pdata[i];
        int all = g_sequence_get_length(lane->tickets);
        int ahead = 0;
        for (int behind = rank_compare(&lane->rank, rank) < 0 ? all : 0; ahead < behind;) {
            int middle = ahead + (behind - ahead) / 2;
            const Ticket *ticket =
                g_sequence_get(g_sequence_get_iter_at_pos(lane->tickets, middle));
            const Rank own = score_ticket(ticket, lineup->ranked_ms, NULL);
            bool is_ahead = rank_compare(&own, rank) < 0;
            ahead = is_ahead ? middle + 1 : ahead;
            behind = is_ahead ? behind : middle;
        }
        tasks += ahead > 0 ? (double)count_tasks(lineup, lane) * ahead / all : 0;
    }
    return tasks;
}

/* ---- Parades ---- */

/* How far a lane has got. */
typedef struct {
    Ticket *ticket;
    Rank rank;
    uint64_t tasks_left;
} Marcher;

struct Parade {
    const Lineup *lineup;
    LIST_OF(Marcher) marchers;
};

Parade *parade_new(const Lineup *lineup)
{
    return g_memdup2(&(Parade){lineup}, sizeof(Parade));
}

void parade_free(Parade *parade)
{
    g_free(parade->marchers.val);
    g_free(parade);
}

void parade_add(Parade *parade, const Group *group)
{
    for (guint i = 0; i < group->lanes->len; i++) {
        const Lane *lane = group->lanes->pdata[i];
        *WIRE_PUSH(&parade->marchers) = (Marcher){lane->first, lane->rank};
    }
}

Ticket *parade_next(Parade *parade, Rank *rank)
{
    const Lineup *lineup = parade->lineup;
    Marcher *best = NULL;
    WIRE_EACH (marcher, &parade->marchers) {
        if (marcher->ticket && (!best || rank_compare(&marcher->rank, &best->rank) < 0)) {
            best = marcher;
        }
    }
    if (!best) {
        return NULL;
    }
    Ticket *ticket = best->ticket;
    *rank = best->rank;
    if (best->tasks_left == 0) {
        best->tasks_left = MAX(lineup->count_ready(ticket, lineup->count_data), 1);
    }
    if (--best->tasks_left == 0) {
        best->ticket = lineup_at(g_sequence_iter_next(ticket->place));
        best->rank = best->ticket ? score_ticket(best->ticket, lineup->ranked_ms, NULL) : *rank;
    }
    return ticket;
}

void parade_drop(Parade *parade, const Group *group)
{
    WIRE_EACH (marcher, &parade->marchers) {
        marcher->ticket =
            marcher->ticket && marcher->ticket->group != group ? marcher->ticket : NULL;
    }
}
