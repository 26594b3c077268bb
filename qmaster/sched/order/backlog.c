#include "qmaster/sched/order/backlog.h"

#include "common/job_spec.h"
#include "qmaster/sched/order/score.h"

enum { MOST_LANES = 2048, MOST_MARKS = 4096, EFFORT_PER_MARK = 8 };

/* Hosts that jobs ask for. */
typedef struct {
    Bitmap *hosts;
    double *ahead_s; /* before each mark, and after the last; NULL until it is asked for */
    double shared;   /* the part of them that is in the area being added up */
} Area;

/* A job, and the work of all that it stands for. */
typedef struct {
    Rank rank;
    Area *area;
    double slot_s;
} Mark;

struct Backlog {
    Ledger *ledger;
    GHashTable *areas; /* by the bytes of their hosts */
    GArray *marks;     /* by rank */
};

static void area_free(void *data)
{
    g_autofree Area *area = data;
    g_free(area->hosts);
    g_free(area->ahead_s);
}

static Area *area_of(Backlog *backlog, const Bitmap *hosts)
{
    g_autoptr(GBytes) key = g_bytes_new(hosts->words, hosts->length * sizeof *hosts->words);
    Area *area = g_hash_table_lookup(backlog->areas, key);
    if (!area) {
        area = g_memdup2(&(Area){bitmap_copy(hosts)}, sizeof *area);
        g_hash_table_insert(backlog->areas, g_steal_pointer(&key), area);
    }
    return area;
}

/* Takes the first of every so many tickets. The model has the work of one task. */
static void mark_lane(Backlog *backlog, const Lineup *lineup, const Lane *lane, Mark model,
                      int most_marks)
{
    int all = g_sequence_get_length(lane->tickets);
    int stride = (all + most_marks - 1) / most_marks;
    for (int first = 0; first < all; first += stride) {
        const Ticket *ticket = g_sequence_get(g_sequence_get_iter_at_pos(lane->tickets, first));
        double tasks = (double)MAX(lineup->count_ready(ticket, lineup->count_data), 1);
        const Mark mark = {score_ticket(ticket, lineup->ranked_ms, NULL), model.area,
                           model.slot_s * tasks * MIN(stride, all - first)};
        g_array_append_val(backlog->marks, mark);
    }
}

static void mark_group(Backlog *backlog, const Lineup *lineup, const Group *group)
{
    const Profile *profile = group->profile;
    int64_t runtime_s = profile->terms.runtime_s;
    double slot_s = (double)needs_least_slots(&profile->needs) *
                    (runtime_s == UNLIMITED ? INFINITY : (double)runtime_s);
    Area *area = area_of(backlog, profile->hosts);
    int all_lanes = (int)g_hash_table_size(lineup->lanes);
    int stride = 1 + all_lanes / MOST_LANES;
    int lanes = g_sequence_get_length(group->lanes);
    for (int first = 0; first < lanes; first += stride) {
        int count = MIN(stride, lanes - first);
        const Lane *lane =
            g_sequence_get(g_sequence_get_iter_at_pos(group->lanes, first + count / 2));
        mark_lane(backlog, lineup, lane, (Mark){.area = area, .slot_s = slot_s * count},
                  MOST_MARKS / MIN(all_lanes, MOST_LANES));
    }
}

static int by_rank(const void *one, const void *other)
{
    return rank_compare(&((const Mark *)one)->rank, &((const Mark *)other)->rank);
}

Backlog *backlog_survey(const Lineup *lineup, Ledger *ledger)
{
    Backlog *backlog = g_new(Backlog, 1);
    *backlog = (Backlog){ledger,
                         g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                               (GDestroyNotify)g_bytes_unref, area_free),
                         g_array_new(FALSE, FALSE, sizeof(Mark))};
    LINEUP_EACH (group, lineup) {
        if (!group->excess.reason) {
            mark_group(backlog, lineup, group);
        }
    }
    g_array_sort(backlog->marks, by_rank);
    ledger->effort += (uint64_t)EFFORT_PER_MARK * backlog->marks->len;
    return backlog;
}

void backlog_free(Backlog *backlog)
{
    g_hash_table_unref(backlog->areas);
    g_array_unref(backlog->marks);
    g_free(backlog);
}

static void add_up(const Backlog *backlog, Area *own)
{
    const Cluster *cluster = backlog->ledger->cluster;
    double slots = 0;
    BITMAP_EACH (host, own->hosts, backlog->ledger->available) {
        slots += (double)host_slots(cluster, &cluster->hosts.val[host]);
    }
    GHashTableIter areas;
    g_hash_table_iter_init(&areas, backlog->areas);
    for (Area *area = NULL; g_hash_table_iter_next(&areas, NULL, (void **)&area);) {
        area->shared = (double)bitmap_count(area->hosts, own->hosts) /
                       MAX(bitmap_count(area->hosts, area->hosts), 1);
    }
    own->ahead_s = g_new0(double, backlog->marks->len + 1);
    double slot_s = 0;
    for (guint i = 0; i < backlog->marks->len; i++) {
        const Mark *mark = &g_array_index(backlog->marks, Mark, i);
        slot_s += mark->area->shared > 0 ? mark->area->shared * mark->slot_s : 0;
        own->ahead_s[i + 1] = slot_s / MAX(slots, 1);
    }
}

double backlog_ahead_s(Backlog *backlog, const Bitmap *hosts, const Rank *rank)
{
    Area *area = area_of(backlog, hosts);
    if (!area->ahead_s) {
        add_up(backlog, area);
    }
    guint ahead = 0;
    for (guint behind = backlog->marks->len; ahead < behind;) {
        guint middle = ahead + (behind - ahead) / 2;
        bool is_ahead = rank_compare(&g_array_index(backlog->marks, Mark, middle).rank, rank) < 0;
        ahead = is_ahead ? middle + 1 : ahead;
        behind = is_ahead ? behind : middle;
    }
    return area->ahead_s[ahead];
}
