#include "qmaster/sched/order/lineup.h"

#include "qmaster/sched/order/score.h"

/* A ranking looks at every lane and user. It waits until that comes to so many for each change, or
 * until enough time has passed to pay for it. So a small site is ranked after every start. */
enum { LOOKS_PER_CHANGE = 256, LEAST_STALE_MS = 10000, STALE_MS_PER_LOOK = 5 };

enum { LOOKS_PER_MS = 10, MOST_LOOKS_SAVED_UP = 100000, LOOKS_AT_A_TIME = 1000 };

/* Declares `lane`, each of the group's by rank. */
#define EACH_LANE(lane, group)                                                                     \
    for (Lane *lane = lineup_at(g_sequence_get_begin_iter((group)->lanes)); (lane);                \
         (lane) = lineup_at(g_sequence_iter_next((lane)->by_rank)))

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
    *lineup = (Lineup){shares,
                       count_ready,
                       data,
                       g_sequence_new(NULL),
                       g_hash_table_new(hash_lane, is_same_lane),
                       .looks = {LOOKS_PER_MS, MOST_LOOKS_SAVED_UP}};
}

void lineup_clear(Lineup *lineup)
{
    g_sequence_free(lineup->groups);
    g_hash_table_unref(lineup->lanes);
}

static int by_age(int64_t one_ms, uint32_t one_job, int64_t other_ms, uint32_t other_job)
{
    if (one_ms != other_ms) {
        return one_ms < other_ms ? -1 : 1;
    }
    return (one_job > other_job) - (one_job < other_job);
}

static int within_lane(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const Ticket *one = left;
    const Ticket *other = right;
    if (one->job_share != other->job_share) {
        return one->job_share > other->job_share ? -1 : 1;
    }
    return by_age(one->since_ms, one->job, other->since_ms, other->job);
}

static int by_rank(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return rank_compare(&((const Group *)one)->rank, &((const Group *)other)->rank);
}

static int lanes_by_rank(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return rank_compare(&((const Lane *)one)->rank, &((const Lane *)other)->rank);
}

static int lanes_by_age(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const Lane *one = left;
    const Lane *other = right;
    return by_age(one->since_ms, one->rank.job, other->since_ms, other->rank.job);
}

static void keep_sorted(GSequence *sequence, GSequenceIter **place, void *item,
                        GCompareDataFunc order)
{
    if (*place) {
        g_sequence_sort_changed(*place, order, NULL);
    } else {
        *place = g_sequence_insert_sorted(sequence, item, order, NULL);
    }
}

static void leave_unranked(Lineup *lineup, Group *group)
{
    if (group->unranked.data) {
        g_queue_unlink(&lineup->unranked, &group->unranked);
        group->unranked.data = NULL;
    }
}

static void move_group(Lineup *lineup, Group *group)
{
    group->best = lineup_at(g_sequence_get_begin_iter(group->lanes));
    group->oldest = lineup_at(g_sequence_get_begin_iter(group->lanes_by_age));
    if (!group->best) {
        g_clear_pointer(&group->place, g_sequence_remove);
        leave_unranked(lineup, group);
        return;
    }
    group->rank = group->best->rank;
    if (!group_problem(group)) {
        keep_sorted(lineup->groups, &group->place, group, by_rank);
    }
}

static void rescore(Lineup *lineup, Lane *lane)
{
    Group *group = lane->first->group;
    lane->rank = score_ticket(lane->first, lineup->ranked_ms, NULL);
    keep_sorted(group->lanes, &lane->by_rank, lane, lanes_by_rank);
    move_group(lineup, group);
}

static void put_first(Lineup *lineup, Lane *lane, Ticket *ticket)
{
    lane->first = ticket;
    lane->since_ms = ticket->since_ms;
    lane->rank.job = ticket->job;
    keep_sorted(ticket->group->lanes_by_age, &lane->by_age, lane, lanes_by_age);
    rescore(lineup, lane);
}

void lineup_recount(Lineup *lineup, Ticket *ticket)
{
    ticket->lane->tasks = 0;
    lineup->changes++;
    lineup->version++;
}

/* Most come in the order of their age. */
static GSequenceIter *join_lane(Lane *lane, Ticket *ticket)
{
    const Ticket *last = lineup_at(g_sequence_iter_prev(g_sequence_get_end_iter(lane->tickets)));
    return !last || within_lane(last, ticket, NULL) < 0
               ? g_sequence_append(lane->tickets, ticket)
               : g_sequence_insert_sorted(lane->tickets, ticket, within_lane, NULL);
}

bool lineup_add(Lineup *lineup, Ticket *ticket)
{
    Lane *lane = g_hash_table_lookup(lineup->lanes, &(Lane){.first = ticket});
    bool is_new = !lane;
    if (is_new) {
        lane = g_new(Lane, 1);
        *lane = (Lane){g_sequence_new(NULL), ticket};
        g_hash_table_add(lineup->lanes, lane);
    }
    ticket->lane = lane;
    ticket->place = join_lane(lane, ticket);
    ticket->user->waiting += group_problem(ticket->group) == NULL;
    lineup_recount(lineup, ticket);
    if (!is_new && within_lane(lane->first, ticket, NULL) < 0) {
        return false;
    }
    put_first(lineup, lane, ticket);
    return true;
}

void lineup_remove(Lineup *lineup, Ticket *ticket)
{
    lineup_recount(lineup, ticket);
    Lane *lane = g_steal_pointer(&ticket->lane);
    g_clear_pointer(&ticket->place, g_sequence_remove);
    ticket->user->waiting -= group_problem(ticket->group) == NULL;
    if (lane->first != ticket) {
        return;
    }
    Ticket *next = lineup_at(g_sequence_get_begin_iter(lane->tickets));
    if (next) {
        put_first(lineup, lane, next);
        return;
    }
    g_hash_table_remove(lineup->lanes, lane);
    g_sequence_remove(lane->by_rank);
    g_sequence_remove(lane->by_age);
    g_sequence_free(lane->tickets);
    g_free(lane);
    move_group(lineup, ticket->group);
}

void lineup_serve(Lineup *lineup, Ticket *ticket, int64_t now_ms)
{
    ticket->lane->served_ms = now_ms;
    lineup_recount(lineup, ticket);
    rescore(lineup, ticket->lane);
}

/* ---- Ranking ---- */

static bool begin_ranking(Lineup *lineup, int64_t now_ms)
{
    uint64_t looks = g_hash_table_size(lineup->lanes) + shares_size(lineup->shares);
    bool is_stale =
        ABS(now_ms - lineup->ranked_ms) >= MAX(LEAST_STALE_MS, (int64_t)looks * STALE_MS_PER_LOOK);
    if (!is_stale && (lineup->changes * LOOKS_PER_CHANGE < MAX(looks, 1) ||
                      !allowance_is_left(&lineup->looks, now_ms))) {
        return false;
    }
    lineup->looks.spent += (int64_t)looks;
    lineup->changes = 0;
    lineup->ranked_ms = now_ms;
    shares_rank(lineup->shares, now_ms);
    LINEUP_EACH (group, lineup) {
        group->unranked.data = group;
        g_queue_push_tail_link(&lineup->unranked, &group->unranked);
    }
    return true;
}

/* Returns how many lanes it has. */
static guint rank_group(Lineup *lineup, Group *group)
{
    guint looks = 0;
    bool in_order = true;
    const Lane *before = NULL;
    EACH_LANE (lane, group) {
        lane->rank = score_ticket(lane->first, lineup->ranked_ms, NULL);
        in_order = in_order && (!before || lanes_by_rank(before, lane, NULL) < 0);
        before = lane;
        looks++;
    }
    if (!in_order) {
        g_sequence_sort(group->lanes, lanes_by_rank, NULL);
    }
    leave_unranked(lineup, group);
    move_group(lineup, group);
    return looks;
}

bool lineup_rank(Lineup *lineup, int64_t now_ms)
{
    if (!lineup_is_being_ranked(lineup) && !begin_ranking(lineup, now_ms)) {
        return false;
    }
    for (guint looks = 0; looks < LOOKS_AT_A_TIME && lineup_is_being_ranked(lineup);) {
        looks += rank_group(lineup, lineup->unranked.head->data);
    }
    return !lineup_is_being_ranked(lineup);
}

/* ---- Counting ---- */

/* Past so many tickets in a lane, or lanes in the lineup, some stand for the rest. */
enum { MOST_COUNTED = 1024 };

static double count_tasks(const Lineup *lineup, Lane *lane)
{
    int all = g_sequence_get_length(lane->tickets);
    int counted = MIN(all, MOST_COUNTED);
    GSequenceIter *place = lane->first->place;
    for (int i = lane->tasks == 0 ? 0 : counted; i < counted; i++) {
        lane->tasks += lineup->count_ready(g_sequence_get(place), lineup->count_data);
        place = g_sequence_iter_next(place);
    }
    return (double)lane->tasks * all / counted;
}

static double count_ahead_in_lane(const Lineup *lineup, Lane *lane, const Rank *rank)
{
    int all = g_sequence_get_length(lane->tickets);
    int ahead = 0;
    for (int behind = all; ahead < behind;) {
        int middle = ahead + (behind - ahead) / 2;
        const Ticket *ticket = g_sequence_get(g_sequence_get_iter_at_pos(lane->tickets, middle));
        const Rank own = score_ticket(ticket, lineup->ranked_ms, NULL);
        bool is_ahead = rank_compare(&own, rank) < 0;
        ahead = is_ahead ? middle + 1 : ahead;
        behind = is_ahead ? behind : middle;
    }
    return ahead > 0 ? count_tasks(lineup, lane) * ahead / all : 0;
}

double lineup_count_ahead(const Lineup *lineup, const Group *group, const Rank *rank)
{
    int lanes = g_sequence_iter_get_position(
        g_sequence_search(group->lanes, &(Lane){.rank = *rank}, lanes_by_rank, NULL));
    int stride = 1 + (int)(g_hash_table_size(lineup->lanes) / MOST_COUNTED);
    double tasks = 0;
    for (int first = 0; first < lanes; first += stride) {
        int count = MIN(stride, lanes - first);
        Lane *lane = g_sequence_get(g_sequence_get_iter_at_pos(group->lanes, first + count / 2));
        tasks += count * count_ahead_in_lane(lineup, lane, rank);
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

void parade_add(Parade *parade, const Group *group, guint most_tasks)
{
    EACH_LANE (lane, group) {
        if (most_tasks-- == 0) {
            break;
        }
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
