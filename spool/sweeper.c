#include "spool/sweeper.h"

#include "spool/blocks.h"

#include <time.h>

/* Bytes of unswept commits in memory. */
enum { WORTH_A_SWEEP = 128 << 10, CAN_NOT_WAIT = 48 << 20, HOLDS_UP_COMMITS = 96 << 20 };

enum {
    REST_PER_WORK = 20,
    LONGEST_REST_US = 10 * G_USEC_PER_SEC,
    DROPPED_AT_A_TIME = 32,
    MOST_PER_LIST = 512, /* in a piece */
};

struct Sweeper {
    Store *store;
    GThread *thread; /* from the first commit on */
    int stops;

    GMutex mutex; /* for the rest */
    GCond changed;
    Recent *in_sweep; /* or NULL */
    Recent *newest;
    bool hurries;
    GError *failure;
    GSList *taps;
};

static bool read_commits(Sweeper *sweeper, GError **error)
{
    for (uint64_t number = 0;; number = recent_next(sweeper->newest)) {
        g_auto(Block) commit = {0};
        if (!block_read(sweeper->store, TREE_COMMITS, (SpoolKey){number}, &commit, error)) {
            return false;
        }
        if (!commit.bytes) {
            return true;
        }
        if (number == 0) {
            sweeper->newest->first = commit.last.major;
        } else if (commit.last.major != number) {
            return store_complain(sweeper->store, TREE_COMMITS, (SpoolKey){number}, "missing",
                                  error);
        }
        recent_add(sweeper->newest, g_steal_pointer(&commit.bytes), commit.records);
        commit.records = (ChangeList){0};
    }
}

Sweeper *sweeper_new(Store *store, GError **error)
{
    Sweeper *sweeper = g_new(Sweeper, 1);
    *sweeper = (Sweeper){store, .newest = recent_new(1)};
    g_mutex_init(&sweeper->mutex);
    g_cond_init(&sweeper->changed);
    if (!read_commits(sweeper, error)) {
        g_clear_pointer(&sweeper, sweeper_free);
    }
    return sweeper;
}

void sweeper_free(Sweeper *sweeper)
{
    g_mutex_lock(&sweeper->mutex);
    g_atomic_int_set(&sweeper->stops, true);
    g_cond_broadcast(&sweeper->changed);
    g_mutex_unlock(&sweeper->mutex);
    g_clear_pointer(&sweeper->thread, g_thread_join);
    g_clear_pointer(&sweeper->in_sweep, recent_unref);
    recent_unref(sweeper->newest);
    g_clear_error(&sweeper->failure);
    g_cond_clear(&sweeper->changed);
    g_mutex_clear(&sweeper->mutex);
    g_free(sweeper);
}

/* ---- Sweeping ---- */

/* The oldest go first, so whatever a crash leaves of them ends in the same records. */
static bool drop_commits(Store *store, const Recent *recent, GError **error)
{
    for (uint64_t number = recent->first; number < recent_next(recent);) {
        Change removals[DROPPED_AT_A_TIME];
        ChangeList list = {removals};
        while (list.len < DROPPED_AT_A_TIME && number < recent_next(recent)) {
            list.val[list.len++] = (Change){.key = {number++}};
        }
        if (!store_write(store, TREE_COMMITS, list, STORE_LAZILY, error)) {
            return false;
        }
    }
    return true;
}

static bool sweep(Sweeper *sweeper, const Recent *recent, GError **error)
{
    g_auto(ChangeList) all = recent_merge(recent);
    for (ChangeList left = all; left.len > 0;) {
        if (g_atomic_int_get(&sweeper->stops) || !block_change(sweeper->store, &left, error)) {
            return false;
        }
    }
    return drop_commits(sweeper->store, recent, error);
}

/* Returns NULL once it stops. */
static Recent *begin_sweep(Sweeper *sweeper, int64_t rest_end_us)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweeper->mutex);
    while (!g_atomic_int_get(&sweeper->stops)) {
        bool rests = g_get_monotonic_time() < rest_end_us;
        if (sweeper->hurries || sweeper->newest->bytes >= (rests ? CAN_NOT_WAIT : WORTH_A_SWEEP)) {
            sweeper->hurries = false;
            sweeper->in_sweep = sweeper->newest;
            sweeper->newest = recent_new(recent_next(sweeper->in_sweep));
            g_cond_broadcast(&sweeper->changed);
            return recent_ref(sweeper->in_sweep);
        }
        if (rests) {
            g_cond_wait_until(&sweeper->changed, &sweeper->mutex, rest_end_us);
        } else {
            g_cond_wait(&sweeper->changed, &sweeper->mutex);
        }
    }
    return NULL;
}

static int64_t thread_cpu_us(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static void *keep_sweeping(void *data)
{
    Sweeper *sweeper = data;
    for (int64_t rest_end_us = 0;;) {
        g_autoptr(Recent) recent = begin_sweep(sweeper, rest_end_us);
        GError *error = NULL;
        const int64_t began_us = thread_cpu_us();
        const bool is_swept = recent && sweep(sweeper, recent, &error);
        rest_end_us = g_get_monotonic_time() +
                      MIN((thread_cpu_us() - began_us) * REST_PER_WORK, LONGEST_REST_US);

        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweeper->mutex);
        sweeper->failure = error;
        g_cond_broadcast(&sweeper->changed);
        if (!is_swept) {
            return NULL;
        }
        g_clear_pointer(&sweeper->in_sweep, recent_unref);
    }
}

static void wake(Sweeper *sweeper)
{
    if (!sweeper->thread) {
        sweeper->thread = g_thread_new("sweeper", keep_sweeping, sweeper);
    }
    g_cond_broadcast(&sweeper->changed);
}

static bool check_sweeps(const Sweeper *sweeper, GError **error)
{
    if (sweeper->failure) {
        g_propagate_error(error, g_error_copy(sweeper->failure));
    }
    return !sweeper->failure;
}

bool sweeper_finish(Sweeper *sweeper, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweeper->mutex);
    sweeper->hurries = true;
    wake(sweeper);
    while (!sweeper->failure && (sweeper->hurries || sweeper->in_sweep)) {
        g_cond_wait(&sweeper->changed, &sweeper->mutex);
    }
    return check_sweeps(sweeper, error);
}

/* ---- Taps ---- */

static Tap empty_tap(void)
{
    return (Tap){g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
}

void sweeper_add_tap(Sweeper *sweeper, Tap *tap)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweeper->mutex);
    *tap = empty_tap();
    sweeper->taps = g_slist_prepend(sweeper->taps, tap);
}

void sweeper_remove_tap(Sweeper *sweeper, Tap *tap)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweeper->mutex);
    sweeper->taps = g_slist_remove(sweeper->taps, tap);
    g_clear_pointer(&tap->commits, g_ptr_array_unref);
}

GPtrArray *sweeper_drain_tap(Sweeper *sweeper, Tap *tap)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweeper->mutex);
    GPtrArray *commits = tap->commits;
    if (commits) {
        *tap = empty_tap();
    }
    return commits;
}

static void feed_tap(void *item, void *changes)
{
    Tap *tap = item;
    tap->bytes += g_bytes_get_size(changes);
    if (tap->bytes > TAP_MOST_BYTES) {
        g_clear_pointer(&tap->commits, g_ptr_array_unref);
    } else {
        g_ptr_array_add(tap->commits, g_bytes_ref(changes));
    }
}

/* ---- Committing and reading ---- */

static bool wait_for_room(Sweeper *sweeper, uint64_t *number, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweeper->mutex);
    while (!sweeper->failure && sweeper->newest->bytes >= HOLDS_UP_COMMITS) {
        wake(sweeper);
        g_cond_wait(&sweeper->changed, &sweeper->mutex);
    }
    *number = recent_next(sweeper->newest);
    return check_sweeps(sweeper, error);
}

bool sweeper_commit(Sweeper *sweeper, GBytes *changes, Urgency urgency, GError **error)
{
    g_autoptr(GBytes) packed =
        changes_pack(g_bytes_get_data(changes, NULL), g_bytes_get_size(changes));
    Change commit = {.size = g_bytes_get_size(packed), .value = g_bytes_get_data(packed, NULL)};
    if (!wait_for_room(sweeper, &commit.key.major, error) ||
        !store_write(sweeper->store, TREE_COMMITS, (ChangeList){&commit, 1}, urgency, error)) {
        return false;
    }
    ChangeList list = {0};
    bool parsed = changes_parse(changes, &list);
    g_assert(parsed);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweeper->mutex);
    const size_t before = sweeper->newest->bytes;
    recent_add(sweeper->newest, g_bytes_ref(changes), list);
    g_slist_foreach(sweeper->taps, feed_tap, changes);
    const size_t mark = before < WORTH_A_SWEEP ? WORTH_A_SWEEP : CAN_NOT_WAIT;
    if (!sweeper->thread || sweeper->newest->bytes >= mark) {
        wake(sweeper);
    }
    return true;
}

void piece_clear(Piece *piece)
{
    changes_clear(&piece->records);
    g_clear_pointer(&piece->block, g_bytes_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(piece->recent); i++) {
        g_clear_pointer(&piece->recent[i], recent_unref);
    }
}

static void lay_over(Piece *piece, ChangeList stored, Table table, SpoolKey first)
{
    LIST_OF(ChangeList) layers = {0};
    *WIRE_PUSH(&layers) = stored;
    for (size_t i = 0; i < G_N_ELEMENTS(piece->recent); i++) {
        for (guint k = 0; piece->recent[i] && k < piece->recent[i]->lists->len; k++) {
            const ChangeList layer = changes_between(
                g_array_index(piece->recent[i]->lists, ChangeList, k), table, first, piece->last);
            if (layer.len > 0) {
                *WIRE_PUSH(&layers) = layer;
                piece->last =
                    layer.len > MOST_PER_LIST ? layer.val[MOST_PER_LIST].key : piece->last;
            }
        }
    }
    WIRE_EACH (layer, &layers) {
        *layer = changes_between(*layer, table, first, piece->last);
    }
    piece->records = changes_merge(layers.val, layers.len);
    g_free(layers.val);
}

/* The commits are taken hold of first, as a sweep may end while the block is read. */
bool sweeper_read(Sweeper *sweeper, Table table, SpoolKey first, SpoolKey last, Piece *piece,
                  GError **error)
{
    g_mutex_lock(&sweeper->mutex);
    piece->recent[0] = sweeper->in_sweep ? recent_ref(sweeper->in_sweep) : NULL;
    piece->recent[1] = recent_ref(sweeper->newest);
    g_mutex_unlock(&sweeper->mutex);

    g_auto(Block) block = {0};
    if (!block_read(sweeper->store, table, first, &block, error)) {
        return false;
    }
    piece->block = g_steal_pointer(&block.bytes);
    piece->last = change_compare(&(Change){.key = block.last}, &(Change){.key = last}) < 0
                      ? block.last
                      : last;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sweeper->mutex);
    lay_over(piece, block.records, table, first);
    return true;
}
