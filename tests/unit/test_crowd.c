/* The scheduler's short cuts for a large site: it samples hosts, remembers those with no room, and
 * ranks in slices. None of that may cost a job its start. */
#include "common/job_spec.h"
#include "qmaster/sched/order/score.h"
#include "qmaster/sched/parts.h"
#include "simulator/replay.h"
#include "tests/unit/site.h"
#include "tests/unit/unit.h"

enum { HOSTS = 80, SLOTS = 64, ALL_SLOTS = HOSTS * SLOTS, MINUTE_MS = 60000, HOUR_MS = 3600000 };
G_STATIC_ASSERT((int)ALL_SLOTS > (int)LEDGER_CROWD);

static Cluster *make_cluster(const char *policy)
{
    g_autofree char *site = g_strdup_printf(
        "host name=n[1-%d] slots=%d memory=%dG\npe name=mpi allocation=fill_up\n"
        "pe name=smp allocation=pe_slots\nqueue name=all hosts=n[1-%d] pes=smp,mpi\n%s",
        HOSTS, SLOTS, 2 * SLOTS, HOSTS, policy);
    return site_compile(site, NULL);
}

typedef struct {
    const char *pe;
    int slots;
    const char *requests;
} Wish;

static void add_work(Workload *workload, Work work, guint user, Wish wish)
{
    g_autofree char *name = g_strdup_printf("user%u", user);
    g_auto(Needs) needs = {.pe = g_strdup(wish.pe)};
    *WIRE_PUSH(&needs.task_counts) = (Range){wish.slots, wish.slots, 1};
    site_add_requests(&needs, wish.requests);
    work.needs = workload_needs(workload, &needs);
    work.user = workload_string(workload, name);
    work.groups = workload_groups(workload, "");
    *WIRE_PUSH(&workload->jobs) = work;
}

typedef struct {
    int slots[HOSTS];
    int64_t memory[HOSTS];
    int running;
    int most_running;
    guint started;
    bool reserves;
} Books;

static void keep_books(const Happening *happening, void *data)
{
    Books *books = data;
    if (happening->what == HAPPENED_REST) {
        for (int host = 0; !books->reserves && books->started < happening->job && host < HOSTS;
             host++) {
            if (books->slots[host] < SLOTS) {
                ck_abort_msg("n%d has room, and a job waits", host + 1);
            }
        }
        return;
    }
    int sign = happening->what == HAPPENED_START ? 1 : -1;
    books->started += sign > 0;
    books->running += sign;
    books->most_running = MAX(books->most_running, books->running);
    WIRE_EACH (share, &happening->placement->shares) {
        guint64 host = g_ascii_strtoull(share->host + 1, NULL, 10) - 1;
        books->slots[host] += sign * (int)share->slots;
        books->memory[host] += sign * share->memory;
        if (books->slots[host] > SLOTS || books->memory[host] > (int64_t)2 * SLOTS << 30) {
            ck_abort_msg("%s is overfilled", share->host);
        }
    }
}

/* They come a little faster than they can run, for so many hours. */
static void add_stream(Workload *workload, int hours, const Wish *latecomer, guint after)
{
    static const char *const requests[] = {"h_rt=1:0:0 h_data=1G", "h_rt=1:0:0 h_data=2G"};
    enum { EVERY_MS = HOUR_MS / ALL_SLOTS * 8 / 10 };
    for (guint i = 0; i < (guint)hours * HOUR_MS / EVERY_MS; i++) {
        const Work work = {1000 + (int64_t)i * EVERY_MS, HOUR_MS - i % 7 * MINUTE_MS};
        add_work(workload, work, i % 5,
                 latecomer && i == after ? *latecomer : (Wish){"smp", 1, requests[i % 2]});
    }
}

START_TEST(no_slot_is_idle_while_a_job_that_fits_waits)
{
    g_autoptr(Workload) workload = workload_new();
    add_stream(workload, 2, NULL, 0);
    Books books = {0};
    g_auto(Replayed) schedule = replay(make_cluster(""), workload, keep_books, &books);
    ck_assert_int_eq(books.most_running, ALL_SLOTS);
    ck_assert_int_eq(books.started, workload->jobs.len);
}
END_TEST

/* The second is wider than a first sample, and the last is the whole cluster. */
static const Wish latecomers[] = {
    {"smp", SLOTS, "h_rt=1:0:0"}, {"mpi", 2500, "h_rt=1:0:0"}, {"mpi", ALL_SLOTS, "h_rt=1:0:0"}};

/* It has its start within its patience, one limit, and the half hour of slack. */
START_TEST(a_wide_job_gets_its_room_among_thousands_of_runs)
{
    enum { LATE = ALL_SLOTS + 500 };
    g_autoptr(Workload) workload = workload_new();
    add_stream(workload, 4, &latecomers[_i], LATE);
    Books books = {.reserves = true};
    g_auto(Replayed) schedule =
        replay(make_cluster("scheduler patience=0:10:00"), workload, keep_books, &books);
    ck_assert_int_eq(books.most_running, ALL_SLOTS);
    ck_assert_int_eq(books.started, workload->jobs.len);
    ck_assert_int_le(schedule.results[LATE].start_ms - workload->jobs.val[LATE].submit_ms,
                     (int64_t)100 * MINUTE_MS);
}
END_TEST

static uint64_t one_task(G_GNUC_UNUSED const Ticket *ticket, G_GNUC_UNUSED void *data)
{
    return 1;
}

/* Jobs leave while it goes on, whole groups among them. */
START_TEST(a_ranking_in_slices_ends_in_the_order_of_the_scores)
{
    enum { GROUPS = 40, USERS = 100, JOBS = GROUPS * USERS, LATER_MS = 100 * HOUR_MS };
    Past *past = past_new();
    Scheduler *scheduler = scheduler_new(make_cluster(""), past, one_task, NULL, 1000);
    g_autofree Ticket *tickets = g_new0(Ticket, JOBS);
    for (guint i = 0; i < JOBS; i++) {
        g_autofree char *user = g_strdup_printf("user%u", i % USERS);
        g_autofree char *requests = g_strdup_printf("h_rt=%u:0:0", 1 + i / USERS);
        g_auto(Needs) needs = {0};
        site_add_requests(&needs, requests);
        tickets[i] = (Ticket){i + 1, .since_ms = 1000 + (int64_t)(i * 7919 % JOBS) * MINUTE_MS};
        scheduler_enrol(scheduler, &tickets[i], &needs, &(Requester){user, &(TextList){0}});
        scheduler_set_queued(scheduler, &tickets[i], true);
    }

    guint slices = 1;
    for (guint gone = 0; !lineup_rank(&scheduler->lineup, LATER_MS); slices++) {
        for (guint i = 0; i < USERS + USERS / 2; i++) {
            scheduler_withdraw(scheduler, &tickets[JOBS - ++gone]);
        }
    }
    ck_assert_int_gt(slices, 2);
    const Rank *before = NULL;
    LINEUP_EACH (group, &scheduler->lineup) {
        ck_assert(!before || rank_compare(before, &group->rank) < 0);
        before = &group->rank;
    }
    for (Ticket *ticket = tickets; ticket < tickets + JOBS && ticket->group; ticket++) {
        const Rank own = score_ticket(ticket, LATER_MS, NULL);
        ck_assert_int_eq(rank_compare(&ticket->lane->rank, &own), 0);
        ck_assert_int_le(rank_compare(&ticket->group->rank, &own), 0);
    }
    for (guint i = 0; i < JOBS; i++) {
        scheduler_withdraw(scheduler, &tickets[i]);
    }
    site_scheduler_free(scheduler, past);
}
END_TEST

static const struct {
    guint jobs;
    guint users;
    double tolerance; /* as a part of the whole queue */
} queues[] = {{1000, 7, 1e-9}, {20000, 1, 0.001}, {20000, 5000, 0.02}};

/* Each job is an hour of one slot on n1, and the older is ahead. */
START_TEST(a_sample_tells_the_work_ahead)
{
    const guint jobs = queues[_i].jobs;
    Past *past = past_new();
    Scheduler *scheduler = scheduler_new(make_cluster(""), past, one_task, NULL, 1000);
    ledger_set_available(scheduler->ledger, 0, true);
    g_auto(Needs) needs = {0};
    site_add_requests(&needs, "h_rt=1:0:0 hostname=n1");
    g_autofree Ticket *tickets = g_new0(Ticket, jobs);
    for (guint i = 0; i < jobs; i++) {
        g_autofree char *user = g_strdup_printf("user%u", i / (jobs / queues[_i].users));
        tickets[i] = (Ticket){i + 1, .since_ms = 1000};
        scheduler_enrol(scheduler, &tickets[i], &needs, &(Requester){user, &(TextList){0}});
        scheduler_set_queued(scheduler, &tickets[i], true);
    }

    g_autoptr(Backlog) backlog = backlog_survey(&scheduler->lineup, scheduler->ledger);
    g_autofree Bitmap *elsewhere = bitmap_new(HOSTS);
    bitmap_put(elsewhere, 1, true);
    const double each_s = 3600.0 / SLOTS;
    for (guint i = 0; i < jobs; i += 97) {
        const Rank rank = score_ticket(&tickets[i], scheduler->lineup.ranked_ms, NULL);
        ck_assert_double_eq_tol(backlog_ahead_s(backlog, tickets[i].group->profile->hosts, &rank),
                                i * each_s, queues[_i].tolerance * jobs * each_s);
        ck_assert_double_eq(backlog_ahead_s(backlog, elsewhere, &rank), 0);
    }
    for (guint i = 0; i < jobs; i++) {
        scheduler_withdraw(scheduler, &tickets[i]);
    }
    site_scheduler_free(scheduler, past);
}
END_TEST

START_TEST(an_allowance_is_made_up_with_time_and_not_saved_past_its_cap)
{
    Allowance allowance = {.per_ms = 10, .most = 100};
    ck_assert(allowance_is_left(&allowance, HOUR_MS));
    allowance.spent += 300;
    ck_assert(!allowance_is_left(&allowance, HOUR_MS + 20));
    ck_assert(allowance_is_left(&allowance, HOUR_MS + 21));
    allowance.spent += 300;
    ck_assert_msg(allowance_is_left(&allowance, 0), "a clock that is set back stops the work");
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, no_slot_is_idle_while_a_job_that_fits_waits);
    unit_add_table(tests, a_wide_job_gets_its_room_among_thousands_of_runs, latecomers);
    tcase_add_test(tests, a_ranking_in_slices_ends_in_the_order_of_the_scores);
    unit_add_table(tests, a_sample_tells_the_work_ahead, queues);
    tcase_add_test(tests, an_allowance_is_made_up_with_time_and_not_saved_past_its_cap);
}
