#include "spool/store.h"

#include "spool/disk_guard.h"
#include "spool/upkeep.h"

#include <db.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    CACHE_BYTES = 8 << 20, /* at most: a page takes memory only once it is used */
    PAGE_BYTES = 4096, /* Berkeley DB can't mend a page that a power cut or a full disk has torn */
    LOG_BUFFER_BYTES = 1 << 20,
    DETAILS_PER_MINUTE = 10,
};

static const struct {
    const char *file;
    uint32_t first_format;
} trees[TREE_COUNT] = {
    [TABLE_COUNTERS] = {"counters.db", 1},
    [TABLE_CONFIG] = {"config.db", 1},
    [TABLE_HOSTS] = {"hosts.db", 1},
    [TABLE_PARTS] = {"parts.db", 1},
    [TABLE_JOBS] = {"jobs.db", 1},
    [TABLE_RUNS] = {"runs.db", 1},
    [TABLE_TOKENS] = {"tokens.db", 1},
    [TABLE_HISTORY] = {"history.db", 1},
    [TABLE_HISTORY_INDEX] = {"history-index.db", 1},
    [TABLE_FATES] = {"fates.db", 1},
    [TABLE_RESERVATIONS] = {"reservations.db", 1},
    [TABLE_USAGE] = {"usage.db", 2},
    [TABLE_HISTORY_BY_USER] = {"history-by-user.db", 3},
    [TABLE_AUDIT] = {"audit.db", 3},
    [TABLE_REPLICA] = {"replica.db", 3},
    [TABLE_PASSES] = {"passes.db", 4},
    [TABLE_TIMETABLES] = {"timetables.db", 4},
    [TABLE_CENSUS] = {"census.db", 4},
    [TREE_COMMITS] = {"commits.db", 3},
};

struct Store {
    char *folder;
    int lock;
    DB_ENV *environment;
    DB *trees[TREE_COUNT];
    GMutex in_tree[TREE_COUNT];
    uint32_t format;
    Upkeep *upkeep; /* under the mutex of TREE_COMMITS */
};

/* Between the machine's byte order and the big-endian one in which keys sort. */
static SpoolKey swap_key(SpoolKey key)
{
    return (SpoolKey){GUINT64_TO_BE(key.major), GUINT64_TO_BE(key.minor)};
}

static DBT key_buffer(SpoolKey *stored)
{
    return (DBT){
        .data = stored, .size = sizeof *stored, .ulen = sizeof *stored, .flags = DB_DBT_USERMEM};
}

/* After a failed flush Berkeley DB may say only that it needs recovery. */
static const char *explain(int status)
{
    const int cause = disk_guard_failure();
    return db_strerror(cause != 0 ? cause : status);
}

static bool check(const Store *store, int status, const char *doing, GError **error)
{
    return status == 0 || error_set(error, ROTA_ERROR_SYSTEM, "can't %s the spool in %s: %s", doing,
                                    store->folder, explain(status));
}

/* A failing disk draws several for each page, and the log may be on that disk. */
static void log_detail(G_GNUC_UNUSED const DB_ENV *environment, G_GNUC_UNUSED const char *prefix,
                       const char *message)
{
    static int minute;
    static int count;
    const int now = (int)(g_get_monotonic_time() / G_TIME_SPAN_MINUTE);
    if (g_atomic_int_exchange(&minute, now) != now) {
        g_atomic_int_set(&count, 0);
    }
    if (g_atomic_int_add(&count, 1) < DETAILS_PER_MINUTE) {
        g_warning("Berkeley DB: %s", message);
    }
}

static bool lock_folder(Store *store, GError **error)
{
    store->lock = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->lock >= 0 && flock(store->lock, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno == EWOULDBLOCK) {
        return error_set(error, ROTA_ERROR_CONFLICT, "another qmaster is using the spool in %s",
                         store->folder);
    }
    return check(store, errno, "open", error);
}

/* A transaction has its one tree to itself, so Berkeley DB needs neither shared memory nor locks.
 */
static int open_environment(Store *store)
{
    int status = db_env_create(&store->environment, 0);
    if (status != 0) {
        return status;
    }
    DB_ENV *environment = store->environment;
    environment->set_errcall(environment, log_detail);
    environment->set_cachesize(environment, 0, CACHE_BYTES, 1);
    environment->set_lg_max(environment, LOG_FILE_BYTES);
    environment->set_lg_bsize(environment, LOG_BUFFER_BYTES);
    return environment->open(environment, store->folder,
                             DB_CREATE | DB_PRIVATE | DB_THREAD | DB_RECOVER | DB_INIT_MPOOL |
                                 DB_INIT_LOG | DB_INIT_TXN,
                             0600);
}

static int open_tree(Store *store, DB_TXN *transaction, Tree tree, uint32_t flags)
{
    int status = db_create(&store->trees[tree], store->environment, 0);
    if (status != 0) {
        return status;
    }
    DB *db = store->trees[tree];
    db->set_flags(db, DB_CHKSUM);
    db->set_pagesize(db, PAGE_BYTES);
    return db->open(db, transaction, trees[tree].file, NULL, DB_BTREE, flags, 0600);
}

static bool is_new(const Store *store)
{
    bool any = false;
    for (Tree tree = 0; tree < TREE_COUNT; tree++) {
        any = any || faccessat(store->lock, trees[tree].file, F_OK, 0) == 0;
    }
    return !any;
}

static uint32_t newest_format(const Store *store, DB_TXN *transaction)
{
    DB *db = store->trees[TABLE_COUNTERS];
    SpoolKey stored = {0};
    DBT key = key_buffer(&stored);
    DBT record = {.flags = DB_DBT_MALLOC};
    uint32_t format =
        db->get(db, transaction, &key, &record, 0) == 0 ? format_of(record.data, record.size) : 1;
    free(record.data);
    return format;
}

/* With DB_TXN_SYNC, Berkeley DB keeps quiet if the first write to a new log file fails. */
static int commit(const Store *store, DB_TXN *transaction, Urgency urgency)
{
    int status = transaction->commit(transaction, DB_TXN_NOSYNC);
    if (status == 0 && urgency == STORE_ON_DISK) {
        status = store->environment->log_flush(store->environment, NULL);
    }
    return status != 0 ? status : disk_guard_failure();
}

/* A table that is missing from a spool that has had it was lost, and is not made again. */
static bool open_trees(Store *store, GError **error)
{
    bool fresh = is_new(store);
    DB_TXN *transaction = NULL;
    if (!check(store, store->environment->txn_begin(store->environment, NULL, &transaction, 0),
               "open", error)) {
        return false;
    }
    for (Tree tree = 0; tree < TREE_COUNT; tree++) {
        bool is_added = tree != TABLE_COUNTERS && trees[tree].first_format > store->format;
        int status = open_tree(store, transaction, tree, fresh || is_added ? DB_CREATE : 0);
        if (status != 0) {
            transaction->abort(transaction);
            return error_set(error, ROTA_ERROR_SYSTEM, "can't open %s/%s: %s", store->folder,
                             trees[tree].file, explain(status));
        }
        if (tree == TABLE_COUNTERS) {
            store->format = MAX(newest_format(store, transaction), 1);
        }
    }
    return check(store, commit(store, transaction, STORE_ON_DISK), "open", error) &&
           check(store, fsync(store->lock) == 0 ? 0 : errno, "flush", error);
}

static bool check_log(const Store *store, GError **error)
{
    const int status = upkeep_check_log(store->folder, store->lock);
    return status != DB_NOTFOUND
               ? check(store, status, "read the log of", error)
               : error_set(error, ROTA_ERROR_SYSTEM,
                           "the log of the spool in %s is damaged or cut short, and changes that "
                           "were acknowledged are lost; restore a backup, or to go on without "
                           "them, copy the folder and remove its file " LOG_END_FILE,
                           store->folder);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

static Store *store_new(const char *folder)
{
    Store *store = g_new0(Store, 1);
    store->folder = g_strdup(folder);
    for (Tree tree = 0; tree < TREE_COUNT; tree++) {
        g_mutex_init(&store->in_tree[tree]);
    }
    return store;
}

Store *store_open(const char *folder, GError **error)
{
    g_autoptr(Store) store = store_new(folder);
    disk_guard_start();
    if (!lock_folder(store, error) || !check_log(store, error) ||
        (is_new(store) && !check(store, upkeep_prepare_log(store->lock, 1), "make", error)) ||
        !check(store, open_environment(store), "open", error) || !open_trees(store, error)) {
        return NULL;
    }
    store->upkeep = upkeep_new(store->environment, store->lock);
    return check(store, store->upkeep ? 0 : errno, "open", error) ? g_steal_pointer(&store) : NULL;
}

bool store_exists(const char *folder, GError **error)
{
    g_autoptr(Store) store = store_new(folder);
    return lock_folder(store, error) &&
           (!is_new(store) ||
            error_set(error, ROTA_ERROR_INVALID, "there is no spool in %s", folder));
}

bool store_verify_file(const char *folder, Tree tree, GError **error)
{
    g_autofree char *path = g_build_filename(folder, trees[tree].file, NULL);
    DB *db = NULL;
    int status = db_create(&db, NULL, 0);
    if (status == 0) {
        db->set_errfile(db, NULL);
        status = db->verify(db, path, NULL, NULL, 0); /* which frees the handle */
    }
    return status == 0 || error_set(error, ROTA_ERROR_SYSTEM, "%s is %s: %s", path,
                                    status == ENOENT ? "missing" : "damaged", db_strerror(status));
}

/* The kernel may still show what never reached the disk, and recovery must not build on that. */
static void forget_cached_pages(const Store *store)
{
    g_autoptr(GDir) files = g_dir_open(store->folder, 0, NULL);
    for (const char *name = NULL; files && (name = g_dir_read_name(files));) {
        int fd = openat(store->lock, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0) {
            fdatasync(fd);
            posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
            close(fd);
        }
    }
}

/* In a panic Berkeley DB would free nothing. It can do no harm once it can't write any more. */
static void end_panic(DB_ENV *environment)
{
    u_int32_t flags = 0;
    environment->get_flags(environment, &flags);
    if (flags & DB_PANIC_ENVIRONMENT) {
        disk_guard_note(EROFS);
    }
    if (disk_guard_failure() != 0) {
        environment->set_flags(environment, DB_NOPANIC, 1);
    }
}

void store_close(Store *store)
{
    if (!store) {
        return;
    }
    g_clear_pointer(&store->upkeep, upkeep_free);
    if (store->environment) {
        end_panic(store->environment);
    }
    for (Tree tree = 0; tree < TREE_COUNT; tree++) {
        if (store->trees[tree]) {
            store->trees[tree]->close(store->trees[tree], disk_guard_failure() ? DB_NOSYNC : 0);
        }
        g_mutex_clear(&store->in_tree[tree]);
    }
    if (store->environment) {
        store->environment->close(store->environment, 0);
        if (disk_guard_failure() != 0) {
            forget_cached_pages(store);
        }
    }
    if (store->lock >= 0) {
        close(store->lock);
    }
    g_free(store->folder);
    g_free(store);
}

uint32_t store_format(const Store *store)
{
    return store->format;
}

uint64_t store_free_bytes(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_blocks > 0
               ? (uint64_t)disk.f_bavail * disk.f_frsize
               : UINT64_MAX;
}

const char *store_folder(const Store *store)
{
    return store->folder;
}

bool store_find(Store *store, Tree tree, SpoolKey *key, GBytes **value, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->in_tree[tree]);
    SpoolKey stored = swap_key(*key);
    DBT found = key_buffer(&stored);
    DBT record = {.flags = DB_DBT_MALLOC};
    DBC *cursor = NULL;
    int status = store->trees[tree]->cursor(store->trees[tree], NULL, &cursor, 0);
    if (status == 0) {
        status = cursor->get(cursor, &found, &record, DB_SET_RANGE);
        cursor->close(cursor);
    }
    *key = swap_key(stored);
    *value = status == 0 ? g_bytes_new_take(record.data, record.size) : NULL;
    return status == 0 || status == DB_NOTFOUND ||
           error_set(error, ROTA_ERROR_SYSTEM, "can't read %s/%s: %s", store->folder,
                     trees[tree].file, explain(status));
}

static int apply(DB *db, DB_TXN *transaction, const Change *change)
{
    SpoolKey stored = swap_key(change->key);
    DBT key = key_buffer(&stored);
    DBT value = {.data = (void *)change->value, .size = change->size};
    return change->size > 0 ? db->put(db, transaction, &key, &value, 0)
                            : db->del(db, transaction, &key, 0);
}

bool store_write(Store *store, Tree tree, ChangeList changes, Urgency urgency, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->in_tree[tree]);
    DB_TXN *transaction = NULL;
    int status = disk_guard_failure();
    if (status == 0) {
        status = store->environment->txn_begin(store->environment, NULL, &transaction, 0);
    }
    for (guint i = 0; status == 0 && i < changes.len; i++) {
        status = apply(store->trees[tree], transaction, &changes.val[i]);
    }
    if (status == 0) {
        status = commit(store, transaction, urgency);
    } else if (transaction) {
        transaction->abort(transaction);
    }
    if (status == 0 && tree == TREE_COMMITS) {
        status = upkeep_after_commit(store->upkeep);
    }
    disk_guard_note(status);
    return check(store, status, "write to", error);
}

bool store_check_format(const Store *store, Tree tree, SpoolKey key, uint32_t format,
                        GError **error)
{
    if (format > WIRE_FORMAT) {
        return error_set(error, ROTA_ERROR_SYSTEM,
                         "%s/%s is in format %u, and this release reads up to %d; use the newer "
                         "release that wrote it",
                         store->folder, trees[tree].file, format, WIRE_FORMAT);
    }
    return format > 0 || store_complain(store, tree, key, "damaged", error);
}

bool store_complain(const Store *store, Tree tree, SpoolKey key, const char *fault, GError **error)
{
    return error_set(error, ROTA_ERROR_SYSTEM, "record %" PRIu64 ".%" PRIu64 " of %s/%s is %s",
                     key.major, key.minor, store->folder, trees[tree].file, fault);
}
