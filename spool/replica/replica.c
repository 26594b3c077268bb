#include "spool/replica/replica.h"

#include "common/text.h"
#include "spool/replica/copier.h"

enum { KEPT_ENTRIES = 32768 };

struct Replica {
    GThread *thread;
    uv_async_t *news;
    char *following[REPLICAS + 1]; /* the reason while each leads */

    /* The thread's own. */
    uv_loop_t loop;
    uv_async_t waker;
    uv_timer_t ticker;
    uv_prepare_t before_waiting;
    Tables tables;
    Consensus *consensus;
    Links *links;
    Copier *copier;

    GMutex mutex; /* for the rest */
    GCond changed;
    ReplicaStanding standing;
    bool stops;
    GBytes *proposal;  /* until the thread takes it */
    uint64_t proposer; /* its tenure */
    uint64_t awaited;  /* and then its entry, until that is applied */
};

/* ---- What the parts ask of each other ---- */

static bool save(const SpoolBatch *batch, void *data)
{
    return tables_save(&((Replica *)data)->tables, batch);
}

static bool read_entry(uint64_t index, LogEntry *entry, void *data)
{
    return tables_read_entry(&((Replica *)data)->tables, index, entry);
}

static void send_note(uint32_t member, const Note *note, void *data)
{
    Replica *replica = data;
    if (!replica->tables.failure) {
        links_send(replica->links, member, note);
    }
}

static void apply(uint64_t index, GBytes *changes, void *data)
{
    tables_apply(&((Replica *)data)->tables, index, changes);
}

static uint64_t applied(void *data)
{
    return ((Replica *)data)->tables.applied;
}

/* The loop's own time stands still through a flush. */
static uint64_t now_ms(G_GNUC_UNUSED void *data)
{
    return g_get_monotonic_time() / 1000;
}

static uint64_t cluster(void *data)
{
    return consensus_ballot(((Replica *)data)->consensus)->cluster;
}

static void on_note(const Envelope *envelope, const Note *note, void *data)
{
    consensus_receive(((Replica *)data)->consensus, envelope->cluster, envelope->from, note);
}

static void on_copy_query(Call *call, void *data)
{
    copier_give(((Replica *)data)->copier, call);
}

/* ---- The thread ---- */

static const char *explain(Replica *replica, uint32_t leader)
{
    if (replica->tables.failure) {
        return replica->tables.failure->message;
    }
    if (copier_is_needed(replica->copier)) {
        return "it is getting a copy of the spool from another qmaster";
    }
    if (consensus_ballot(replica->consensus)->base < FOUNDING_ENTRY) {
        return "its spool is empty, and it has heard from no leader; a new cluster needs --found "
               "on one qmaster";
    }
    return replica->following[leader];
}

/* A leader's first entry is the last of its log, until it has a tenure. */
static uint64_t find_tenure(Replica *replica, uint32_t leader)
{
    const Ballot *ballot = consensus_ballot(replica->consensus);
    const bool has_all =
        replica->standing.tenure == ballot->term || replica->tables.applied + 1 == ballot->end;
    return leader == ballot->member && has_all && !replica->tables.failure ? ballot->term : 0;
}

static void publish(Replica *replica)
{
    const uint32_t leader = consensus_leader(replica->consensus);
    const uint64_t tenure = find_tenure(replica, leader);
    const char *reason = explain(replica, leader);
    ReplicaStanding *standing = &replica->standing;
    if (tenure != standing->tenure || g_strcmp0(reason, standing->reason) != 0) {
        standing->tenure = tenure;
        standing->has_failed = replica->tables.failure != NULL;
        text_set(&standing->reason, reason);
        uv_async_send(replica->news);
        g_cond_broadcast(&replica->changed);
    }
    if (replica->awaited != 0 && replica->tables.applied >= replica->awaited) {
        replica->awaited = 0;
        g_cond_broadcast(&replica->changed);
    }
}

/* The links have just written, so a leader's disk works beside the others'. */
static void before_waiting(uv_prepare_t *handle)
{
    Replica *replica = handle->data;
    consensus_settle(replica->consensus);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replica->mutex);
    publish(replica);
}

static void on_tick(uv_timer_t *ticker)
{
    Replica *replica = ticker->data;
    links_tend(replica->links);
    consensus_tick(replica->consensus);
    copier_tend(replica->copier);
}

static void on_woken(uv_async_t *waker)
{
    Replica *replica = waker->data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replica->mutex);
    publish(replica);
    if (replica->stops) {
        copier_close(replica->copier);
        links_close(replica->links);
        uv_close((uv_handle_t *)&replica->waker, NULL);
        uv_close((uv_handle_t *)&replica->ticker, NULL);
        uv_close((uv_handle_t *)&replica->before_waiting, NULL);
    } else if (replica->proposal && replica->proposer == replica->standing.tenure) {
        replica->awaited =
            consensus_propose(replica->consensus, g_steal_pointer(&replica->proposal));
    }
}

static void *run_loop(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    return NULL;
}

static void start_thread(Replica *replica, const Membership *membership)
{
    uv_loop_t *loop = &replica->loop;
    uv_loop_init(loop);
    replica->links =
        links_new(loop, membership, (LinkHandlers){cluster, on_note, on_copy_query, replica});
    replica->copier = copier_new(loop, replica->links, &replica->tables, replica->consensus);
    uv_async_init(loop, &replica->waker, on_woken);
    uv_timer_init(loop, &replica->ticker);
    uv_prepare_init(loop, &replica->before_waiting);
    replica->waker.data = replica->ticker.data = replica->before_waiting.data = replica;
    uv_timer_start(&replica->ticker, on_tick, 0, TICK_MS);
    uv_prepare_start(&replica->before_waiting, before_waiting);
    publish(replica);
    replica->thread = g_thread_new("replica", run_loop, loop);
}

/* ---- For other threads ---- */

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replica, replica_free)

Replica *replica_new(Spool *spool, const Membership *membership, bool founds, uv_async_t *news,
                     GError **error)
{
    g_autoptr(Replica) replica = g_new(Replica, 1);
    *replica = (Replica){.news = news, .tables = {spool}};
    g_mutex_init(&replica->mutex);
    g_cond_init(&replica->changed);
    replica->following[0] = g_strdup("there is no leader, as that takes two of the three qmasters");
    for (uint32_t member = 1; member <= REPLICAS; member++) {
        replica->following[member] = member == membership->member
                                         ? g_strdup("it is about to lead")
                                         : g_strdup_printf("it follows the qmaster at %s",
                                                           membership->addresses[member - 1]);
    }
    Ballot ballot = {0};
    if (!tables_open(&replica->tables, membership->member, founds, &ballot, error)) {
        return NULL;
    }
    replica->consensus =
        consensus_new((ConsensusPorts){save, read_entry, send_note, apply, applied, now_ms, replica,
                                       g_random_int(), KEPT_ENTRIES},
                      ballot);
    if (!replica->consensus) {
        g_propagate_error(error, g_steal_pointer(&replica->tables.failure));
        return NULL;
    }
    start_thread(replica, membership);
    return g_steal_pointer(&replica);
}

void replica_free(Replica *replica)
{
    if (replica->thread) {
        g_mutex_lock(&replica->mutex);
        replica->stops = true;
        uv_async_send(&replica->waker);
        g_mutex_unlock(&replica->mutex);
        g_thread_join(replica->thread);
        copier_free(replica->copier);
        consensus_free(replica->consensus);
        links_free(replica->links);
        uv_loop_close(&replica->loop);
    }
    for (uint32_t member = 0; member <= REPLICAS; member++) {
        g_free(replica->following[member]);
    }
    g_clear_error(&replica->tables.failure);
    g_free(replica->standing.reason);
    g_cond_clear(&replica->changed);
    g_mutex_clear(&replica->mutex);
    g_free(replica);
}

ReplicaStanding replica_standing(Replica *replica)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replica->mutex);
    ReplicaStanding standing = replica->standing;
    standing.reason = g_strdup(standing.reason);
    return standing;
}

bool replica_commit(Replica *replica, uint64_t tenure, const SpoolBatch *batch, GError **error)
{
    g_autoptr(GBytes) changes = spool_batch_copy_bytes(batch);
    g_autoptr(GBytes) packed =
        changes_pack(g_bytes_get_data(changes, NULL), g_bytes_get_size(changes));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replica->mutex);
    replica->proposal = packed;
    replica->proposer = tenure;
    uv_async_send(&replica->waker);
    while (replica->standing.tenure == tenure && (replica->proposal || replica->awaited != 0)) {
        g_cond_wait(&replica->changed, &replica->mutex);
    }
    replica->proposal = NULL;
    replica->awaited = 0;
    return replica->standing.tenure == tenure ||
           error_set(error, ROTA_ERROR_NOT_SERVING, "%s", replica->standing.reason);
}
