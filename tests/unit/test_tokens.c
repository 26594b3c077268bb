#include "qmaster/server/tokens.h"
#include "spool/spool.h"
#include "tests/unit/folder.h"
#include "tests/unit/unit.h"

enum { JOBS_PER_COMMIT = 1000 };

static TokenRecord token_of(uint32_t job)
{
    TokenRecord token = {.uid = 1000};
    memcpy(token.token, &job, sizeof job);
    return token;
}

static bool knows(const Tokens *tokens, uint32_t job)
{
    const TokenRecord token = token_of(job);
    const uint32_t found = tokens_find(tokens, &token);
    g_assert(found == 0 || found == job);
    return found != 0;
}

static void submit(Tokens *tokens, Spool *spool, uint32_t first, int64_t now_s)
{
    for (uint32_t job = first; job < first + JOBS_PER_COMMIT; job++) {
        const TokenRecord token = token_of(job);
        tokens_add(tokens, &token, job, now_s * G_USEC_PER_SEC);
    }
    g_autoptr(SpoolBatch) batch = spool_batch_new();
    tokens_save(tokens, batch, now_s * G_USEC_PER_SEC);
    ck_assert(spool_commit(spool, batch, NULL));
}

static void expire(Tokens *tokens, Spool *spool, int64_t now_s)
{
    g_autoptr(SpoolBatch) batch = spool_batch_new();
    tokens_expire(tokens, batch, now_s * G_USEC_PER_SEC);
    tokens_expire(tokens, batch, now_s * G_USEC_PER_SEC);
    ck_assert(spool_commit(spool, batch, NULL));
}

static ScanStep restore(SpoolKey key, void *record, void *tokens, G_GNUC_UNUSED GError **error)
{
    tokens_restore(tokens, record, key.major, 0);
    return SCAN_GO_ON;
}

static Tokens *restart(Tokens *tokens, Spool *spool)
{
    tokens_free(tokens);
    tokens = tokens_new();
    ck_assert(
        spool_scan(spool, TABLE_TOKENS, (SpoolKey){0}, WIRE(TokenRecord), restore, tokens, NULL));
    return tokens;
}

START_TEST(a_token_lasts_ten_minutes_and_through_a_restart)
{
    g_autoptr(Spool) spool = spool_open(folder, NULL);
    Tokens *tokens = tokens_new();
    submit(tokens, spool, 1, 0);
    tokens = restart(tokens, spool);
    expire(tokens, spool, 600);
    ck_assert(knows(tokens, 1) && knows(tokens, JOBS_PER_COMMIT));
    ck_assert(!knows(tokens, JOBS_PER_COMMIT + 1));
    TokenRecord strangers = token_of(1);
    strangers.uid++;
    ck_assert_uint_eq(tokens_find(tokens, &strangers), 0);

    expire(tokens, spool, 601);
    ck_assert(!knows(tokens, 1) && !knows(tokens, JOBS_PER_COMMIT));
    tokens = restart(tokens, spool);
    ck_assert(!knows(tokens, 1) && !knows(tokens, JOBS_PER_COMMIT));
    tokens_free(tokens);
}
END_TEST

START_TEST(a_flood_keeps_two_minutes_and_no_more)
{
    enum { SECONDS = 150, OLDEST = (SECONDS - 1 - 120) * JOBS_PER_COMMIT + 1 };
    g_autoptr(Spool) spool = spool_open(folder, NULL);
    Tokens *tokens = tokens_new();
    for (uint32_t second = 0; second < SECONDS; second++) {
        submit(tokens, spool, second * JOBS_PER_COMMIT + 1, second);
    }
    for (guint restarts = 0; restarts < 2; restarts++) {
        for (uint32_t job = 1; job <= SECONDS * JOBS_PER_COMMIT; job++) {
            g_assert(knows(tokens, job) == (job >= OLDEST));
        }
        tokens = restart(tokens, spool);
    }
    tokens_free(tokens);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    tcase_add_test(tests, a_token_lasts_ten_minutes_and_through_a_restart);
    tcase_add_test(tests, a_flood_keeps_two_minutes_and_no_more);
}
