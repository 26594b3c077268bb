#include "spool/spool.h"
#include "tests/unit/unit.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static char *folder;

static void make_folder(void)
{
    folder = g_dir_make_tmp("rota-spool-XXXXXX", NULL);
}

static void remove_folder(void)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
    g_free(folder);
}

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

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    tcase_add_test(tests, a_kill_keeps_every_commit_whole);
    tcase_add_test(tests, one_process_has_it_at_a_time);
    tcase_add_test(tests, a_record_of_another_shape_is_reported);
    tcase_add_test(tests, a_lost_table_is_not_made_again_empty);
}
