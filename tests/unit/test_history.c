#include "qmaster/jobs/history.h"
#include "qmaster/jobs/history_index.h"
#include "qmaster/jobs/view.h"
#include "tests/unit/folder.h"
#include "tests/unit/unit.h"

/* Job N ends at millisecond N, and each user has more than a page. */
enum { JOBS = 3 * PAGE_MAX_ROWS + 300, SPEC = 1 };

static char *const users[] = {"ann", "bob", "b*b"};

static Spool *make_spool(bool is_indexed)
{
    Spool *spool = spool_open(folder, NULL);
    g_autoptr(SpoolBatch) batch = spool_batch_new();
    spool_batch_put(batch, TABLE_PARTS, (SpoolKey){SPEC}, WIRE(JobSpec), &(JobSpec){0});
    for (uint32_t job = 1; job <= JOBS; job++) {
        const HistoryRecord record = {
            SPEC, {job, .owner.user = users[job % 3], .ending = &(Ending){.outcome.end_ms = job}}};
        const SpoolKey key = {(uint64_t)job * 1000};
        if (is_indexed) {
            history_put(batch, key.major, &record);
        } else {
            spool_batch_put(batch, TABLE_HISTORY, key, WIRE(HistoryRecord), &record);
        }
    }
    spool_batch_put(
        batch, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters),
        &(Counters){.last_history = (uint64_t)JOBS * 1000, .has_user_index = is_indexed});
    ck_assert(spool_commit(spool, batch, NULL));
    return spool;
}

/* `wanted` has a bit for each of `users`. Returns the number of pages. */
static guint check_rows(Spool *spool, JobQuery query, guint wanted)
{
    guint pages = 0;
    uint32_t next = MAX(query.since_ms, 1);
    do {
        g_auto(JobPage) page = {0};
        ck_assert(history_read(spool, &query, &page, NULL));
        WIRE_EACH (row, &page.rows) {
            while (!(wanted >> next % 3 & 1)) {
                next++;
            }
            g_assert_cmpuint(row->job, ==, next++);
        }
        query.cursor = page.cursor;
        pages++;
    } while (query.cursor != 0);
    for (; next <= JOBS; next++) {
        ck_assert(!(wanted >> next % 3 & 1));
    }
    return pages;
}

static const struct {
    const char *users[4];
    int64_t since_ms;
    guint wanted;
    guint pages; /* reading every record takes four */
} queries[] = {
    {{"ann"}, 0, 1, 2},    {{"ann"}, 900, 1, 1}, {{"bob", "ann", "bob", "ann"}, 0, 3, 3},
    {{"nobody"}, 0, 0, 1}, {{"b*b"}, 0, 6, 4},   {{"ann|bob"}, 0, 3, 4},
    {{"!ann"}, 0, 6, 4},   {{" ann "}, 0, 1, 4},
};

START_TEST(a_query_by_user_reads_only_that_users_records)
{
    g_autoptr(Spool) spool = make_spool(true);
    JobQuery query = {.users.val = (char **)queries[_i].users, .since_ms = queries[_i].since_ms};
    while (query.users.len < G_N_ELEMENTS(queries->users) && query.users.val[query.users.len]) {
        query.users.len++;
    }
    ck_assert_uint_eq(check_rows(spool, query, queries[_i].wanted), queries[_i].pages);
}
END_TEST

START_TEST(many_jobs_come_once_each_and_in_order)
{
    g_autoptr(Spool) spool = make_spool(true);
    g_auto(JobQuery) query = {0};
    for (uint32_t i = 2 * JOBS; i > 0; i--) {
        *WIRE_PUSH(&query.jobs) = i % JOBS + 1;
    }
    ck_assert_uint_eq(check_rows(spool, query, 7), 4);
}
END_TEST

/* Runs a qmaster's journal until the index has got so far, and stops it. */
static Spool *catch_up(Spool *spool, uint64_t until)
{
    uv_loop_t loop;
    uv_loop_init(&loop);
    Counters stored = {0};
    ck_assert(spool_get(spool, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), &stored, NULL, NULL));
    Journal *journal = journal_new(&loop, (JournalSettings){spool}, stored);
    history_index_catch_up(journal);
    for (const Counters *now = journal_counters(journal);; uv_run(&loop, UV_RUN_ONCE)) {
        if (!journal_is_committing(journal)) {
            journal_seal(journal);
            if (now->has_user_index || now->next_to_index >= until) {
                break;
            }
        }
    }
    journal_stop(journal);
    uv_run(&loop, UV_RUN_DEFAULT);
    journal_free(journal);
    uv_loop_close(&loop);
    spool_close(spool);
    return spool_open(folder, NULL);
}

START_TEST(an_older_history_is_indexed_across_restarts)
{
    const JobQuery query = {.users = {1, (char **)users}};
    g_autoptr(Spool) spool = make_spool(false);
    ck_assert_uint_eq(check_rows(spool, query, 1), 4);
    spool = catch_up(spool, (uint64_t)JOBS * 500);
    ck_assert_uint_eq(check_rows(spool, query, 1), 4);
    spool = catch_up(spool, UINT64_MAX);
    ck_assert_uint_eq(check_rows(spool, query, 1), 2);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    unit_add_table(tests, a_query_by_user_reads_only_that_users_records, queries);
    tcase_add_test(tests, many_jobs_come_once_each_and_in_order);
    tcase_add_test(tests, an_older_history_is_indexed_across_restarts);
}
