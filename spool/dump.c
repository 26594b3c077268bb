#include "spool/dump.h"

#include "common/folder.h"
#include "spool/layers.h"
#include "spool/replica/records.h"

#include <fcntl.h>
#include <unistd.h>

struct SpoolDump {
    Sweeper *sweeper;
    Tap tap;
    Table table; /* the scan goes on at these two */
    SpoolKey key;
    bool has_all;
    GQueue bundles;
    GByteArray *open; /* the one after those */
};

SpoolDump *spool_dump_new(Spool *spool)
{
    SpoolDump *dump = g_new(SpoolDump, 1);
    *dump = (SpoolDump){spool->sweeper, .open = g_byte_array_new()};
    sweeper_add_tap(dump->sweeper, &dump->tap);
    return dump;
}

void spool_dump_free(SpoolDump *dump)
{
    sweeper_remove_tap(dump->sweeper, &dump->tap);
    g_queue_clear_full(&dump->bundles, (GDestroyNotify)g_bytes_unref);
    g_byte_array_unref(dump->open);
    g_free(dump);
}

static void close_bundle(SpoolDump *dump)
{
    if (dump->open->len > 0) {
        g_queue_push_tail(&dump->bundles, changes_pack(dump->open->data, dump->open->len));
        g_byte_array_set_size(dump->open, 0);
    }
}

static void add_changes(SpoolDump *dump, ChangeList changes)
{
    WIRE_EACH (change, &changes) {
        if (change_compare(change, &(Change){TABLE_REPLICA, .key = KEY_OF_APPLIED}) > 0 &&
            change->table == TABLE_REPLICA) {
            continue;
        }
        if (dump->open->len + change->size > BUNDLE_BYTES) {
            close_bundle(dump);
        }
        change_append(dump->open, change);
    }
}

static bool add_commits(SpoolDump *dump, GError **error)
{
    g_autoptr(GPtrArray) commits = sweeper_drain_tap(dump->sweeper, &dump->tap);
    for (guint i = 0; commits && i < commits->len; i++) {
        g_auto(ChangeList) changes = {0};
        changes_parse(commits->pdata[i], &changes);
        add_changes(dump, changes);
    }
    return commits || error_set(error, ROTA_ERROR_LIMIT,
                                "the copy has fallen %d MiB behind the spool's changes; make it to "
                                "a faster disk, or at a calmer time",
                                TAP_MOST_BYTES >> 20);
}

static bool add_piece(SpoolDump *dump, GError **error)
{
    g_auto(Piece) piece = {0};
    if (!sweeper_read(dump->sweeper, dump->table, dump->key, HIGHEST_KEY, &piece, error)) {
        return false;
    }
    add_changes(dump, piece.records);
    dump->key = piece.last;
    dump->table += !key_advance(&dump->key);
    return true;
}

/* A piece is never older than the commits before it, and every later commit comes after it. */
static bool add_more(SpoolDump *dump, GError **error)
{
    if (!add_commits(dump, error)) {
        return false;
    }
    if (dump->table == TABLE_COUNT) {
        dump->has_all = true;
        close_bundle(dump);
    }
    for (const guint before = dump->bundles.length;
         dump->table < TABLE_COUNT && dump->bundles.length == before;) {
        if (!add_piece(dump, error)) {
            return false;
        }
    }
    return true;
}

GBytes *spool_dump_next(SpoolDump *dump, GError **error)
{
    while (!dump->has_all && g_queue_is_empty(&dump->bundles)) {
        if (!add_more(dump, error)) {
            return NULL;
        }
    }
    return g_queue_is_empty(&dump->bundles) ? g_bytes_new(NULL, 0)
                                            : g_queue_pop_head(&dump->bundles);
}

/* ---- Restoring ---- */

static bool commit_bundles(Spool *spool, BundleSource next, void *data, GError **error)
{
    for (;;) {
        g_autoptr(GBytes) bundle = next(data, error);
        if (!bundle || g_bytes_get_size(bundle) == 0) {
            return bundle != NULL;
        }
        g_auto(ChangeList) changes = {0};
        g_autoptr(GBytes) bytes = changes_open(bundle, &changes, error);
        if (!bytes || !sweeper_commit(spool->sweeper, bytes, STORE_ON_DISK, error)) {
            return false;
        }
    }
}

static bool fill(const char *folder, BundleSource next, void *data, uint32_t *next_job,
                 GError **error)
{
    g_autoptr(Spool) spool = spool_open_layers(folder, error);
    Counters counters = {0};
    if (!spool || !commit_bundles(spool, next, data, error) ||
        !spool_get(spool, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), &counters, NULL, error)) {
        return false;
    }
    *next_job = MAX(*next_job, counters.last_job + 1);
    counters.last_job = *next_job - 1;
    g_autoptr(SpoolBatch) batch = spool_batch_new();
    spool_batch_put(batch, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), &counters);
    spool_batch_delete(batch, TABLE_REPLICA, KEY_OF_APPLIED);
    return spool_commit(spool, batch, error) && spool_sweep(spool, error);
}

bool spool_check_empty(const char *folder, GError **error)
{
    if (!g_file_test(folder, G_FILE_TEST_EXISTS)) {
        return true;
    }
    g_autoptr(GDir) files = g_dir_open(folder, 0, error);
    const char *name = NULL;
    while (files && (name = g_dir_read_name(files)) && g_str_equal(name, "lost+found")) {
    }
    return files &&
           (!name ||
            error_set(error, ROTA_ERROR_CONFLICT,
                      "%s is not empty; stop its qmaster, and move its files away", folder));
}

bool spool_restore(const char *folder, BundleSource next, void *data, uint32_t *next_job,
                   GError **error)
{
    g_autofree char *unfinished = g_build_filename(folder, UNFINISHED_FILE, NULL);
    if (!spool_check_empty(folder, error)) {
        return false;
    }
    int fd = open(unfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        return error_set_errno(error, "can't write in %s", folder);
    }
    close(fd);
    if (!fill(folder, next, data, next_job, error)) {
        folder_empty(folder);
        return false;
    }
    return unlink(unfinished) == 0 || error_set_errno(error, "can't remove %s", unfinished);
}
