#include "spool/spool.h"
#include "spool/store.h"
#include "tests/unit/folder.h"
#include "tests/unit/unit.h"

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
    tcase_add_test(tests, records_of_format_2_mix_with_blocks);
    tcase_add_test(tests, an_older_release_is_warned_before_the_first_commit);
    unit_add_table(tests, damage_stops_it_from_opening, bad_values);
}
