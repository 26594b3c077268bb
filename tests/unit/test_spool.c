#include "spool/bundle_file.h"
#include "spool/store.h"
#include "spool/verify.h"
#include "tests/unit/folder.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Puts the number under itself in two tables. */
static void commit_pair(Spool *spool, uint32_t number)
{
    g_autoptr(SpoolBatch) batch = spool_batch_new();
    spool_batch_put(batch, TABLE_JOBS, (SpoolKey){number}, WIRE(uint32_t), &number);
    spool_batch_put(batch, TABLE_RUNS, (SpoolKey){0, number}, WIRE(uint32_t), &number);
    g_assert(spool_commit(spool, batch, NULL));
}

static ScanStep count_in_order(G_GNUC_UNUSED SpoolKey key, void *value, void *count,
                               G_GNUC_UNUSED GError **error)
{
    ck_assert_uint_eq(*(uint32_t *)value, ++*(uint32_t *)count);
    return SCAN_GO_ON;
}

static uint32_t count_records(Spool *spool, Table table)
{
    uint32_t count = 0;
    ck_assert(
        spool_scan(spool, table, (SpoolKey){0}, WIRE(uint32_t), count_in_order, &count, NULL));
    return count;
}

START_TEST(a_kill_keeps_every_commit_whole)
{
    enum { ACKNOWLEDGED = 300, AT_MOST = 100000 };
    int acknowledged[2];
    ck_assert_int_eq(pipe(acknowledged), 0);
    pid_t writer = fork();
    if (writer == 0) {
        Spool *spool = spool_open(folder, NULL);
        for (uint32_t number = 1; number <= AT_MOST; number++) {
            commit_pair(spool, number);
            g_assert(number != ACKNOWLEDGED || write(acknowledged[1], "", 1) == 1);
        }
        _exit(0);
    }
    close(acknowledged[1]);
    ck_assert_int_eq(read(acknowledged[0], &(char){0}, 1), 1);
    kill(writer, SIGKILL);
    waitpid(writer, NULL, 0);

    g_autoptr(Spool) spool = spool_open(folder, NULL);
    ck_assert_uint_ge(count_records(spool, TABLE_JOBS), ACKNOWLEDGED);
    ck_assert_uint_eq(count_records(spool, TABLE_JOBS), count_records(spool, TABLE_RUNS));
}
END_TEST

START_TEST(one_process_has_it_at_a_time)
{
    g_autoptr(Spool) spool = spool_open(folder, NULL);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(spool_open(folder, &error));
    assert_contains(error->message, "another qmaster");
}
END_TEST

START_TEST(a_record_of_another_shape_is_reported)
{
    g_autoptr(Spool) spool = spool_open(folder, NULL);
    commit_pair(spool, 7);
    Counters counters = {0};
    g_autoptr(GError) error = NULL;
    ck_assert(
        !spool_get(spool, TABLE_JOBS, (SpoolKey){7}, WIRE(Counters), &counters, NULL, &error));
    assert_contains(error->message, "jobs.db is damaged");
}
END_TEST

START_TEST(a_lost_table_is_not_made_again_empty)
{
    Spool *spool = spool_open(folder, NULL);
    commit_pair(spool, 1);
    ck_assert(spool_sweep(spool, NULL));
    spool_close(spool);
    g_autofree char *path = g_build_filename(folder, "jobs.db", NULL);
    ck_assert_int_eq(g_unlink(path), 0);

    g_autoptr(GError) error = NULL;
    g_autoptr(Spool) reopened = spool_open(folder, &error);
    if (reopened) { /* the log still had all of it */
        ck_assert_uint_eq(count_records(reopened, TABLE_JOBS), 1);
    } else {
        assert_contains(error->message, "jobs.db");
    }
}
END_TEST

/* ---- Against a model ---- */

enum { KEYS = 3000, CHANGES = 200 };

/* For each key, the number of the commit that last put it, or 0. */
typedef struct {
    uint32_t commits;
    uint32_t put_by[KEYS];
} Model;

static SpoolKey key_at(uint32_t index)
{
    return (SpoolKey){index / 3, index % 3 == 2 ? UINT64_MAX : index % 3};
}

/* Most are small, and a few larger than a block. */
static char *value_at(uint32_t index, uint32_t commit)
{
    uint32_t mix = index * 31 + commit;
    return g_strdup_printf("%u %*u", index, mix % 97 == 0 ? 20000 : (int)(mix % 300), commit);
}

/* The same for each number. Now and then it only deletes, and so empties whole blocks. */
static SpoolBatch *next_batch(Model *model)
{
    const uint32_t commit = ++model->commits;
    g_autoptr(GRand) random = g_rand_new_with_seed(commit);
    const int first = g_rand_int_range(random, 0, KEYS);
    SpoolBatch *batch = spool_batch_new();
    for (guint i = 0; i < CHANGES; i++) {
        uint32_t index = (first + g_rand_int_range(random, 0, commit % 2 ? KEYS : 80)) % KEYS;
        bool deletes = commit % 10 == 0 || g_rand_int_range(random, 0, 4) == 0;
        g_autofree char *value = value_at(index, commit);
        model->put_by[index] = deletes ? 0 : commit;
        if (deletes) {
            spool_batch_delete(batch, TABLE_RUNS, key_at(index));
        } else {
            spool_batch_put(batch, TABLE_RUNS, key_at(index), WIRE(Text), &value);
        }
    }
    spool_batch_put(batch, TABLE_JOBS, (SpoolKey){0}, WIRE(uint32_t), &commit);
    return batch;
}

static void commit_next(Spool *spool, Model *model)
{
    g_autoptr(SpoolBatch) batch = next_batch(model);
    g_assert(spool_commit(spool, batch, NULL));
}

typedef struct {
    const Model *model;
    uint32_t next;
} Walk;

static void skip_deleted(Walk *walk)
{
    while (walk->next < KEYS && walk->model->put_by[walk->next] == 0) {
        walk->next++;
    }
}

static ScanStep compare_record(SpoolKey key, void *value, void *data, G_GNUC_UNUSED GError **error)
{
    Walk *walk = data;
    g_assert_cmpuint(walk->next, <, KEYS);
    g_autofree char *wanted = value_at(walk->next, walk->model->put_by[walk->next]);
    g_assert(key.major == key_at(walk->next).major && key.minor == key_at(walk->next).minor);
    g_assert_cmpstr(*(char **)value, ==, wanted);
    walk->next++;
    skip_deleted(walk);
    return SCAN_GO_ON;
}

static void compare(Spool *spool, const Model *model, uint32_t from)
{
    Walk walk = {model, from};
    skip_deleted(&walk);
    ck_assert(spool_scan(spool, TABLE_RUNS, key_at(from), WIRE(Text), compare_record, &walk, NULL));
    ck_assert_uint_eq(walk.next, KEYS);
    for (uint32_t index = from; index < KEYS; index += 53) {
        g_autofree char *value = NULL;
        g_autofree char *wanted =
            model->put_by[index] ? value_at(index, model->put_by[index]) : NULL;
        ck_assert(
            spool_get(spool, TABLE_RUNS, key_at(index), WIRE(Text), &value, &(bool){false}, NULL));
        ck_assert_pstr_eq(value, wanted);
    }
    /* Small steps forwards, which wrap round. */
    g_autoptr(SpoolCursor) cursor = spool_cursor_new(spool, TABLE_RUNS);
    for (uint32_t step = 0; step < 100; step++) {
        const uint32_t index = (from + step * 5) % KEYS;
        g_autofree char *value = NULL;
        g_autofree char *wanted = value_at(index, model->put_by[index]);
        g_assert(spool_cursor_get(cursor, key_at(index), WIRE(Text), &value, NULL) ==
                 (model->put_by[index] != 0));
        g_assert(!value || g_str_equal(value, wanted));
    }
}

START_TEST(reads_give_the_last_change_before_during_and_after_a_sweep)
{
    Model model = {0};
    g_autoptr(Spool) spool = spool_open(folder, NULL);
    while (model.commits < 150) {
        commit_next(spool, &model);
        ck_assert(model.commits % 31 != 0 || spool_sweep(spool, NULL));
        if (model.commits % 47 == 0) {
            spool_close(spool);
            spool = spool_open(folder, NULL);
        }
        compare(spool, &model, model.commits % 5 ? model.commits * 617 % KEYS : 0);
    }
}
END_TEST

/* The writer sweeps so often that most kills come in a sweep. */
START_TEST(a_kill_in_a_sweep_loses_nothing)
{
    enum { KILLS = 5, ACKNOWLEDGED = 20, AT_MOST = 5000 };
    Model model = {0};
    for (guint kills = 0; kills < KILLS; kills++) {
        const uint32_t promised = model.commits + ACKNOWLEDGED;
        int acknowledged[2];
        ck_assert_int_eq(pipe(acknowledged), 0);
        pid_t writer = fork();
        if (writer == 0) {
            for (Spool *spool = spool_open(folder, NULL); model.commits < promised + AT_MOST;) {
                commit_next(spool, &model);
                g_assert(model.commits != promised || write(acknowledged[1], "", 1) == 1);
                g_assert(model.commits < promised || spool_sweep(spool, NULL));
            }
            _exit(0);
        }
        close(acknowledged[1]);
        ck_assert_int_eq(read(acknowledged[0], &(char){0}, 1), 1);
        g_usleep((gulong)kills * 1500);
        kill(writer, SIGKILL);
        waitpid(writer, NULL, 0);
        close(acknowledged[0]);

        g_autoptr(Spool) spool = spool_open(folder, NULL);
        uint32_t commits = 0;
        ck_assert(
            spool_get(spool, TABLE_JOBS, (SpoolKey){0}, WIRE(uint32_t), &commits, NULL, NULL));
        ck_assert_uint_ge(commits, promised);
        while (model.commits < commits) {
            spool_batch_free(next_batch(&model));
        }
        compare(spool, &model, 0);
    }
}
END_TEST

/* ---- Copies ---- */

static GBytes *pop_bundle(void *bundles, G_GNUC_UNUSED GError **error)
{
    return g_queue_pop_head(bundles);
}

START_TEST(a_dump_beside_commits_and_sweeps_shows_one_moment)
{
    Model model = {0};
    g_autoptr(Spool) spool = spool_open(folder, NULL);
    g_autoptr(SpoolBatch) batch = spool_batch_new();
    g_autofree char *padding = g_strnfill(MAX_TEXT, 'x');
    spool_batch_put(batch, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), &(Counters){41});
    for (uint64_t i = 0; i < 64; i++) { /* on both sides of the model's table */
        spool_batch_put(batch, i % 2 ? TABLE_PARTS : TABLE_FATES, (SpoolKey){i}, WIRE(Text),
                        &padding);
    }
    ck_assert(spool_commit(spool, batch, NULL));
    SpoolDump *dump = spool_dump_new(spool);
    GQueue bundles = G_QUEUE_INIT;
    do {
        for (guint i = 0; i < 4; i++) {
            commit_next(spool, &model);
        }
        ck_assert(bundles.length % 3 != 0 || spool_sweep(spool, NULL));
        g_queue_push_tail(&bundles, spool_dump_next(dump, NULL));
    } while (g_bytes_get_size(g_queue_peek_tail(&bundles)) > 0);
    spool_dump_free(dump);
    spool_close(spool);
    ck_assert_uint_gt(bundles.length, 8);

    remove_folder();
    make_folder();
    uint32_t next_job = 7;
    ck_assert(spool_restore(folder, pop_bundle, &bundles, &next_job, NULL));
    ck_assert_uint_eq(next_job, 42);
    spool = spool_open(folder, NULL);
    uint32_t commits = 0;
    ck_assert(spool_get(spool, TABLE_JOBS, (SpoolKey){0}, WIRE(uint32_t), &commits, NULL, NULL));
    ck_assert_uint_ge(commits, model.commits - 12);
    for (model = (Model){0}; model.commits < commits;) {
        spool_batch_free(next_batch(&model));
    }
    compare(spool, &model, 0);
}
END_TEST

static bool reads_whole(const char *path)
{
    g_autoptr(BundleFile) file = bundle_file_open(path, NULL);
    while (file) {
        g_autoptr(GBytes) bundle = bundle_file_read(file, NULL);
        if (!bundle || g_bytes_get_size(bundle) == 0) {
            return bundle != NULL;
        }
    }
    return false;
}

START_TEST(every_changed_byte_and_every_cut_of_a_backup_is_noticed)
{
    g_autofree char *path = g_build_filename(folder, "backup", NULL);
    g_autoptr(BundleFile) file = bundle_file_create(path, FILE_OF_BACKUP, NULL);
    for (int size = 2; size >= 0; size--) {
        g_autoptr(GBytes) bundle = g_bytes_new("ab", size);
        ck_assert(!g_file_test(path, G_FILE_TEST_EXISTS) && bundle_file_write(file, bundle, NULL));
    }
    g_autofree char *bytes = NULL;
    size_t size = 0;
    ck_assert(reads_whole(path) && g_file_get_contents(path, &bytes, &size, NULL));
    for (size_t at = 0; at < size; at++) {
        ck_assert_int_eq(truncate(path, (off_t)at), 0);
        ck_assert(!reads_whole(path));
        bytes[at] ^= 1;
        g_file_set_contents_full(path, bytes, (gssize)size, 0, 0600, NULL);
        ck_assert(!reads_whole(path));
        bytes[at] ^= 1;
    }
}
END_TEST

/* ---- The files ---- */

static guint count_logs(void)
{
    guint count = 0;
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(files));) {
        count += g_str_has_prefix(name, "log.");
    }
    return count;
}

START_TEST(old_logs_go_and_prepared_ones_are_passed_over)
{
    enum { BYTES = 1 << 20, COMMITS = 16 };
    g_autofree uint32_t *noise = g_malloc(BYTES);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint i = 0; i < BYTES / sizeof *noise; i++) {
        noise[i] = g_rand_int(random);
    }
    for (uint32_t number = 1; number <= COMMITS; number++) {
        g_autoptr(Spool) spool = spool_open(folder, NULL);
        g_autoptr(SpoolBatch) batch = spool_batch_new();
        ck_assert_uint_eq(count_records(spool, TABLE_JOBS), number - 1);
        spool_batch_put(batch, TABLE_PARTS, (SpoolKey){1}, WIRE(Script),
                        &(Script){BYTES, (char *)noise});
        ck_assert(spool_commit(spool, batch, NULL) && spool_sweep(spool, NULL));
        commit_pair(spool, number);
    }
    g_autofree char *first = g_build_filename(folder, "log.0000000001", NULL);
    ck_assert(!g_file_test(first, G_FILE_TEST_EXISTS));
    ck_assert_uint_le(count_logs(), 4);
}
END_TEST

/* Berkeley DB would write its cache's pages as it closes, even if their log could not be written.
 */
START_TEST(a_disk_that_fills_at_a_new_log_file_leaves_it_sound)
{
    static const uint8_t bytes[50000];
    Store *store = store_open(folder, NULL);
    g_autofree char *next_log = g_build_filename(folder, "log.0000000002", NULL);
    ck_assert_int_eq(symlink("/dev/full", next_log), 0);
    Change change = {.size = sizeof bytes, .key = {1}, .value = bytes};
    g_autoptr(GError) error = NULL;
    while (store_write(store, TABLE_PARTS, (ChangeList){&change, 1}, STORE_ON_DISK, &error)) {
        change.key.major++;
    }
    assert_contains(error->message, "No space left");
    store_close(store);
    unlink(next_log);

    store = store_open(folder, NULL);
    ck_assert_ptr_nonnull(store);
    g_autoptr(GBytes) last = NULL;
    ck_assert(store_find(store, TABLE_PARTS, &(SpoolKey){change.key.major - 1}, &last, NULL));
    ck_assert_ptr_nonnull(last);
    ck_assert(store_write(store, TABLE_PARTS, (ChangeList){&change, 1}, STORE_ON_DISK, NULL));
    store_close(store);
    ck_assert(store_verify_file(folder, TABLE_PARTS, NULL));
}
END_TEST

static void store_raw(Tree tree, uint64_t number, const char *bytes, uint32_t size)
{
    Store *store = store_open(folder, NULL);
    Change change = {.size = size, .key = {number}, .value = (const uint8_t *)bytes};
    ck_assert(store_write(store, tree, (ChangeList){&change, 1}, STORE_ON_DISK, NULL));
    store_close(store);
}

START_TEST(records_of_format_2_mix_with_blocks)
{
    store_raw(TABLE_JOBS, 2, "\0\0\0\2\0\0\0\2", 8);
    store_raw(TABLE_JOBS, 3, "\0\0\0\2\0\0\0\7", 8);
    g_autoptr(Spool) spool = spool_open(folder, NULL);
    commit_pair(spool, 1);
    commit_pair(spool, 3);
    commit_pair(spool, 4);
    ck_assert_uint_eq(count_records(spool, TABLE_JOBS), 4);
    ck_assert(spool_sweep(spool, NULL));
    ck_assert_uint_eq(count_records(spool, TABLE_JOBS), 4);
}
END_TEST

START_TEST(an_older_release_is_warned_before_the_first_commit)
{
    store_raw(TABLE_COUNTERS, 0, "\0\0\0\2\0\0\0\7", 8);
    Spool *spool = spool_open(folder, NULL);
    uint32_t counter = 0;
    ck_assert(
        spool_get(spool, TABLE_COUNTERS, (SpoolKey){0}, WIRE(uint32_t), &counter, NULL, NULL));
    ck_assert_uint_eq(counter, 7);
    spool_close(spool);
    Store *store = store_open(folder, NULL);
    ck_assert_uint_eq(store_format(store), WIRE_FORMAT);
    store_close(store);
}
END_TEST

static const struct {
    Tree tree;
    uint64_t number;
    const char *bytes;
    uint32_t size;
    const char *complaint;
} bad_values[] = {
    {TABLE_COUNTERS, 0, "\0\0\1\0", 4, "counters.db is in format 256"},
    {TREE_COMMITS, 1, "\0\0\0\3", 4, "1.0 of"},
    {TREE_COMMITS, 1, "\0\0\0\2\0\0\0\1", 8, "commits.db is damaged"},
    {TREE_COMMITS, 1, "\0\0\0\3\x7f\0\0\0\x10x", 10, "commits.db is damaged"},
    {TREE_COMMITS, 1, "\0\0\0\3\0\0\0\1\x10x", 10, "commits.db is damaged"},
    {TREE_COMMITS, 3, "\0\0\0\3\0\0\0\0\0", 9, "commits.db is missing"},
};

START_TEST(damage_stops_it_from_opening)
{
    Spool *spool = spool_open(folder, NULL);
    commit_pair(spool, 1);
    spool_close(spool);
    store_raw(bad_values[_i].tree, bad_values[_i].number, bad_values[_i].bytes,
              bad_values[_i].size);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(spool_open(folder, &error));
    assert_contains(error->message, bad_values[_i].complaint);
}
END_TEST

/* As a crash leaves it, with the last commits only in the log. */
static void make_crashed_spool(void)
{
    if (fork() == 0) {
        Spool *spool = spool_open(folder, NULL);
        for (uint32_t number = 1; number <= 50; number++) {
            commit_pair(spool, number);
        }
        _exit(0);
    }
    wait(NULL);
}

static void flip_byte(const char *name, off_t offset)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int fd = open(path, O_RDWR);
    char byte = 0;
    ck_assert_int_eq(pread(fd, &byte, 1, offset), 1);
    ck_assert_int_eq(pwrite(fd, &(char){(char)~byte}, 1, offset), 1);
    close(fd);
}

START_TEST(damage_in_the_log_is_not_taken_for_its_end)
{
    make_crashed_spool();
    g_autofree char *path = g_build_filename(folder, "log-end", NULL);
    g_autofree uint32_t *end = NULL;
    ck_assert(g_file_get_contents(path, (char **)&end, NULL, NULL));
    flip_byte("log.0000000001", GUINT32_FROM_BE(end[1]) - 1000);
    for (guint i = 0; i < 2; i++) {
        g_autoptr(GError) error = NULL;
        ck_assert_ptr_null(spool_open(folder, &error));
        assert_contains(error->message, "changes that were acknowledged are lost");
    }
    g_unlink(path);
    g_autoptr(Spool) spool = spool_open(folder, NULL);
    ck_assert_uint_lt(count_records(spool, TABLE_JOBS), 50);
}
END_TEST

static GString *faults;

static void note_fault(const char *damage)
{
    g_string_append_printf(faults, "%s\n", damage);
}

START_TEST(a_check_goes_on_after_each_fault)
{
    Spool *spool = spool_open(folder, NULL);
    g_autoptr(SpoolBatch) batch = spool_batch_new();
    spool_batch_put(batch, TABLE_PARTS, (SpoolKey){1}, WIRE(JobSpec), &(JobSpec){0});
    spool_batch_put(batch, TABLE_RUNS, (SpoolKey){5, 1}, WIRE(RunRecord),
                    &(RunRecord){{5}, .spec = 1});
    spool_batch_put(batch, TABLE_HOSTS, (SpoolKey){8}, WIRE(uint32_t), &(uint32_t){0});
    spool_batch_put(batch, TABLE_HISTORY_INDEX, (SpoolKey){3, 9}, WIRE(uint32_t), &(uint32_t){3});
    ck_assert(spool_commit(spool, batch, NULL) && spool_sweep(spool, NULL));
    spool_close(spool);
    store_raw(TABLE_HOSTS, 2, "\0\0\0\3", 4);

    g_autoptr(GString) found = faults = g_string_new("");
    Verdicts verdicts = {note_fault};
    ck_assert(verify_folder(folder, &verdicts, NULL));
    ck_assert_uint_eq(verdicts.faults, 4);
    assert_contains(found->str,
                    "hosts.db is damaged\nhost 8.0: it can't be decoded\nrun 5.1: record 5.0");
    assert_contains(found->str, "history.db is missing");

    flip_byte("runs.db", 4096 + 4000);
    flip_byte("parts.db", 4096 + 4000);
    g_string_truncate(found, 0);
    ck_assert(verify_folder(folder, &(Verdicts){note_fault}, NULL));
    assert_contains(found->str, "runs.db is damaged");
    assert_contains(found->str, "parts.db is damaged");
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    tcase_add_test(tests, a_kill_keeps_every_commit_whole);
    tcase_add_test(tests, one_process_has_it_at_a_time);
    tcase_add_test(tests, a_record_of_another_shape_is_reported);
    tcase_add_test(tests, a_lost_table_is_not_made_again_empty);
    tcase_add_test(tests, reads_give_the_last_change_before_during_and_after_a_sweep);
    tcase_add_test(tests, a_kill_in_a_sweep_loses_nothing);
    tcase_add_test(tests, old_logs_go_and_prepared_ones_are_passed_over);
    tcase_add_test(tests, a_disk_that_fills_at_a_new_log_file_leaves_it_sound);
    tcase_add_test(tests, records_of_format_2_mix_with_blocks);
    tcase_add_test(tests, an_older_release_is_warned_before_the_first_commit);
    tcase_add_test(tests, a_dump_beside_commits_and_sweeps_shows_one_moment);
    tcase_add_test(tests, every_changed_byte_and_every_cut_of_a_backup_is_noticed);
    tcase_add_test(tests, damage_in_the_log_is_not_taken_for_its_end);
    tcase_add_test(tests, a_check_goes_on_after_each_fault);
    unit_add_table(tests, damage_stops_it_from_opening, bad_values);
}
