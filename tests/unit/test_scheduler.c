/* Seeded workloads on random clusters, through the simulator's replay. The test keeps its own
 * books.
 */
#include "common/job_spec.h"
#include "common/text.h"
#include "qmaster/sched/parts.h"
#include "simulator/replay.h"
#include "tests/unit/site.h"
#include "tests/unit/unit.h"

enum { MOST_HOSTS = 6, USERS = 4, JOBS = 250, MINUTE_MS = 60000, HOUR_MS = 60 * MINUTE_MS };

/* The lab owns n1 and n2, and user0 is in it. */
enum { OWNED_HOSTS = 2 };

typedef struct {
    guint user;
    int slots;
    int gigabytes; /* for each slot */
    int licences;
    bool exclusive;
    bool is_owners;
    int64_t limit_ms;

    int64_t end_ms;      /* by its limit; 0 unless it runs */
    int64_t deadline_ms; /* by which it must start, or 0 */
} Job;

typedef struct {
    GRand *random;
    const char *preemption; /* what becomes of victims, or NULL */
    bool has_owners;
    int hosts;
    int slots[MOST_HOSTS]; /* these four count down, and never below 0 */
    int gigabytes[MOST_HOSTS];
    int licences;
    int user_slots[USERS];

    Workload *workload;
    Job jobs[JOBS];
    guint submitted;
    guint promises;
} World;

static int draw(World *world, int least, int most)
{
    return g_rand_int_range(world->random, least, most + 1);
}

static Cluster *draw_cluster(World *world, const char *policy)
{
    world->hosts = draw(world, 3, MOST_HOSTS);
    world->licences = draw(world, 3, 5);
    int quota = draw(world, 10, 30);
    g_autoptr(GString) site = g_string_new(NULL);
    g_string_printf(site,
                    "complex name=licence type=int consumable=job\n"
                    "global +licence=%d\n"
                    "userset name=lab members=user0\n"
                    "hostgroup name=bought hosts=n[1-2] owner=lab\n"
                    "pe name=smp allocation=pe_slots\n"
                    "pe name=mpi allocation=%s\n"
                    "queue name=all hosts=n[1-%d] pes=smp,mpi\n"
                    "class name=highp users=owners hosts=own priority=-5%s\n"
                    "class name=shared default=true when-preempted=%s\n"
                    "quota name=each\n>limit users={*} to=slots=%d\n"
                    "scheduler max-reservations=%d %s\n",
                    world->licences, draw(world, 0, 1) ? "fill_up" : "round_robin", world->hosts,
                    world->preemption ? " preempt=shared grace=120" : "",
                    text_or(world->preemption, "requeue"), quota, draw(world, 1, 3), policy);
    for (int host = 0; host < world->hosts; host++) {
        world->slots[host] = draw(world, 4, 8);
        world->gigabytes[host] = draw(world, 8, 16);
        g_string_append_printf(site, "host name=n%d slots=%d memory=%dG\n", host + 1,
                               world->slots[host], world->gigabytes[host]);
    }
    for (guint user = 0; user < USERS; user++) {
        world->user_slots[user] = quota;
    }
    g_autoptr(GError) error = NULL;
    Cluster *cluster = site_compile(site->str, &error);
    ck_assert_msg(cluster, "%s", error->message);
    return cluster;
}

static void add_work(Workload *workload, Work work, const char *pe, int slots, const char *requests)
{
    g_auto(Needs) needs = {.pe = g_strdup(pe)};
    *WIRE_PUSH(&needs.task_counts) = (Range){slots, slots, 1};
    site_add_requests(&needs, requests);
    work.needs = workload_needs(workload, &needs);
    work.user = workload_string(workload, work.user);
    work.groups = workload_groups(workload, "");
    *WIRE_PUSH(&workload->jobs) = work;
}

/* Each would fit on the idle cluster. Owners come so seldom that none waits for another. */
static void draw_jobs(World *world)
{
    enum { OWNER_EVERY = 60 };
    int64_t submit_ms = 1000;
    for (guint i = 0; i < JOBS; i++) {
        Job *job = &world->jobs[i];
        bool wide = draw(world, 0, 2) == 0;
        bool is_owners = world->has_owners && i % OWNER_EVERY == OWNER_EVERY - 1;
        int minutes =
            draw(world, 0, 3) && !is_owners ? draw(world, 1, 6) * 30 : draw(world, 1, 12) * 60;
        *job = (Job){is_owners ? 0 : draw(world, 1, USERS - 1),
                     wide ? draw(world, 2, is_owners ? 8 : 10) : draw(world, 1, 4),
                     draw(world, 1, 2),
                     draw(world, 0, 5) == 0 ? draw(world, 1, 3) : 0,
                     draw(world, 0, 15) == 0,
                     is_owners,
                     (int64_t)minutes * MINUTE_MS};
        g_autofree char *user = g_strdup_printf("user%u", job->user);
        g_autofree char *requests =
            g_strdup_printf("h_rt=0:%d:0 h_data=%dG licence=%d exclusive=%d highp=%d", minutes,
                            job->gigabytes, job->licences, job->exclusive, is_owners);
        submit_ms += (int64_t)draw(world, 0, 50) * MINUTE_MS;
        int64_t length_ms = job->limit_ms / (is_owners           ? 60
                                             : draw(world, 0, 2) ? draw(world, 1, 30)
                                                                 : 1);
        add_work(world->workload, (Work){submit_ms, length_ms, .user = user, .reruns = true},
                 wide ? "mpi" : "smp", job->slots, requests);
    }
}

/* A suspended job gives up its slots, and keeps the rest. */
static void count(World *world, const Happening *happening)
{
    Job *job = &world->jobs[happening->job];
    Happened what = happening->what;
    int slots = what == HAPPENED_START || what == HAPPENED_RESUME ? -1 : 1;
    int rest = what == HAPPENED_START || what == HAPPENED_END ? slots : 0;
    ck_assert_int_eq(placement_slots(happening->placement), job->slots);
    ck_assert_int_ge(world->licences += rest * job->licences, 0);
    ck_assert_int_ge(world->user_slots[job->user] += slots * job->slots, 0);
    const Cluster *cluster = scheduler_ledger(happening->scheduler)->cluster;
    WIRE_EACH (share, &happening->placement->shares) {
        int host = share->host[1] - '1';
        const Host *own = &cluster->hosts.val[host];
        int taken = job->exclusive ? (int)own->slots : (int)share->slots;
        int gigabytes = job->exclusive ? (int)(own->memory >> 30) : taken * job->gigabytes;
        ck_assert_int_ge(world->slots[host] += slots * taken, 0);
        ck_assert_int_ge(world->gigabytes[host] += rest * gigabytes, 0);
        ck_assert(host < OWNED_HOSTS || !job->is_owners);
    }
    job->end_ms = slots < 0 ? happening->time_ms + job->limit_ms : 0;
}

static void promise(World *world, Job *job, int64_t deadline_ms)
{
    world->promises += job->deadline_ms == 0;
    job->deadline_ms = job->deadline_ms ? MIN(job->deadline_ms, deadline_ms) : deadline_ms;
}

/* An owner waits at most until all that ran when it came has reached its limit, or its grace. */
static void note_owner(World *world, Job *owner, int64_t now_ms)
{
    enum { GRACE_MS = 2 * MINUTE_MS };
    int64_t latest_ms = now_ms;
    for (const Job *job = world->jobs; job < world->jobs + JOBS; job++) {
        latest_ms = MAX(latest_ms, job->end_ms);
    }
    bool is_stopped = world->preemption && !g_str_equal(world->preemption, "suspend");
    if (!world->preemption || is_stopped) {
        promise(world, owner, is_stopped ? now_ms + GRACE_MS : latest_ms);
    }
}

/* Owners overrule every other promise, so those are held to account only where there are none. */
static void check_rest(World *world, const Happening *happening)
{
    Scheduler *scheduler = happening->scheduler;
    for (guint i = 0; i < happening->job; i++) {
        const Ticket *ticket = happening->tickets[i];
        if (!ticket || !ticket->place) {
            continue;
        }
        if (scheduler_explain(scheduler, ticket->group, happening->time_ms)->cause == WAIT_NONE) {
            ck_abort_msg("job %u fits and waits at %" G_GINT64_FORMAT, i, happening->time_ms);
        }
        const Pledge *guard = pledges_find_guard(&scheduler->pledges, ticket);
        if (guard && !guard->scarce && !world->has_owners) {
            promise(world, &world->jobs[i], guard->claimant.start_ms);
        }
        if (i >= world->submitted && world->jobs[i].is_owners) {
            note_owner(world, &world->jobs[i], happening->time_ms);
        }
    }
    world->submitted = happening->job;
}

static void watch(const Happening *happening, void *data)
{
    World *world = data;
    if (happening->what == HAPPENED_REST) {
        check_rest(world, happening);
        return;
    }
    Job *job = &world->jobs[happening->job];
    count(world, happening);
    if (happening->what == HAPPENED_START && job->deadline_ms != 0) {
        ck_assert_msg(happening->time_ms <= job->deadline_ms,
                      "job %u starts %" G_GINT64_FORMAT " ms late", happening->job,
                      happening->time_ms - job->deadline_ms);
    }
}

/* Nothing is oversubscribed, no limit is passed, no promise is broken, and every job starts.
 * Returns how many promises were made and how many jobs were preempted. */
static guint run_world(guint seed, bool with_owners, const char *preemption)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Workload) workload = workload_new();
    g_autofree World *world =
        g_memdup2(&(World){random, preemption, with_owners, .workload = workload}, sizeof(World));
    Cluster *cluster = draw_cluster(world, "patience=2:00:00");
    draw_jobs(world);
    g_auto(Replayed) schedule = replay(cluster, workload, watch, world);
    ck_assert_msg(!schedule.first_refusal, "%s", schedule.first_refusal);
    guint events = world->promises;
    for (guint i = 0; i < JOBS; i++) {
        const Result *result = &schedule.results[i];
        bool was_cancelled = g_strcmp0(preemption, "cancel") == 0 && result->preemptions > 0;
        ck_assert(was_cancelled || result->ran_ms == workload->jobs.val[i].length_ms);
        events += result->preemptions;
    }
    return events;
}

enum { SEEDS = 10 };

START_TEST(backfilling_never_delays_a_reserved_start)
{
    guint promises = 0;
    for (guint seed = _i * SEEDS; seed < (_i + 1U) * SEEDS; seed++) {
        promises += run_world(seed, false, NULL);
    }
    ck_assert_int_ge(promises, SEEDS);
}
END_TEST

static const char *const preemptions[] = {NULL, "requeue", "suspend", "cancel"};

START_TEST(the_promise_to_owners_holds)
{
    guint events = 0;
    for (guint seed = 0; seed < 2 * SEEDS; seed++) {
        events += run_world(1000 * _i + seed, true, preemptions[_i]);
    }
    ck_assert_int_ge(events, 5);
}
END_TEST

/* ---- Shares and starvation ---- */

typedef struct {
    const Workload *workload;
    int64_t from_ms;
    int64_t until_ms;
    int64_t *starts_ms;
    double slot_ms[2]; /* of the projects "three" and "one" within that time */
} Books;

static void add_up(const Happening *happening, void *data)
{
    Books *books = data;
    if (happening->what == HAPPENED_START) {
        books->starts_ms[happening->job] = happening->time_ms;
    } else if (happening->what == HAPPENED_END) {
        int64_t span_ms = MIN(happening->time_ms, books->until_ms) -
                          MAX(books->starts_ms[happening->job], books->from_ms);
        books->slot_ms[g_str_equal(books->workload->jobs.val[happening->job].project, "one")] +=
            (double)MAX(span_ms, 0) * placement_slots(happening->placement);
    }
}

/* Both have more work than the cluster can do in the time, and one has had it for longer. */
START_TEST(two_busy_accounts_converge_on_their_shares)
{
    enum { DAYS = 20, EACH = 3000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    World world = {random};
    int hosts = draw(&world, 3, 5);
    g_autofree char *site =
        g_strdup_printf("host name=n[1-%d]\npe name=mpi allocation=fill_up\n"
                        "queue name=all hosts=n[1-%d] pes=mpi\n"
                        "project name=three shares=3\nproject name=one shares=1",
                        hosts, hosts);
    g_autoptr(Workload) workload = workload_new();
    for (int side = 0; side < 2; side++) {
        const char *project = (side + _i) % 2 ? "one" : "three";
        int users = draw(&world, 1, 4);
        for (int i = 0; i < EACH; i++) {
            int hours = draw(&world, 1, 3);
            g_autofree char *user = g_strdup_printf("user%d", draw(&world, 1, users));
            g_autofree char *requests = g_strdup_printf("h_rt=%d:0:0", hours);
            const Work work = {1000 + (int64_t)side * 48 * HOUR_MS,
                               (int64_t)draw(&world, 30, 60 * hours) * MINUTE_MS, .user = user,
                               .project = project};
            add_work(workload, work, "mpi", 1 << draw(&world, 0, 2), requests);
        }
    }
    g_autofree int64_t *starts_ms = g_new0(int64_t, workload->jobs.len);
    Books books = {workload, (int64_t)12 * 24 * HOUR_MS, (int64_t)DAYS * 24 * HOUR_MS, starts_ms};
    g_auto(Replayed) schedule = replay(site_compile(site, NULL), workload, add_up, &books);
    ck_assert_double_eq_tol(books.slot_ms[0] / books.slot_ms[1], 3, 3 * 0.05);
}
END_TEST

static void ignore(G_GNUC_UNUSED const Happening *happening, G_GNUC_UNUSED void *data)
{
}

static const struct {
    const char *policy;
    int slots; /* of the job that comes second */
    const char *runtime;
    int least_wait_h;
    int most_wait_h;
    bool stream_has_no_limit;
} latecomers[] = {
    {"", 8, "h_rt=48:0:0", 0, 3},
    {"", 4, "h_rt=48:0:0", 0, 9},
    {"", 1, "h_rt=48:0:0", 0, 13},
    {"", 8, "", 0, 3},
    {"", 8, "", 0, 3, true},
    {"", 4, "", 0, 9, true},
    {"scheduler max-reservations=0", 8, "h_rt=48:0:0", 100, 1000},
};

/* Short jobs of one slot keep coming, a little faster than they can run. */
START_TEST(a_wide_or_long_job_does_not_starve)
{
    g_autofree char *site = g_strconcat("host name=n[1-2]\npe name=mpi allocation=fill_up\n"
                                        "queue name=all hosts=n[1-2] pes=mpi\n",
                                        latecomers[_i].policy, NULL);
    g_autoptr(Workload) workload = workload_new();
    const char *usual = latecomers[_i].stream_has_no_limit ? "" : "h_rt=1:0:0";
    for (int64_t i = 0; i < 1000; i++) {
        const Work work = {1000 + i * 7 * MINUTE_MS, HOUR_MS, .user = "user"};
        add_work(workload, work, "mpi", i == 20 ? latecomers[_i].slots : 1,
                 i == 20 ? latecomers[_i].runtime : usual);
    }
    g_auto(Replayed) schedule = replay(site_compile(site, NULL), workload, ignore, NULL);
    int64_t wait_ms = schedule.results[20].start_ms - workload->jobs.val[20].submit_ms;
    ck_assert_int_ge(wait_ms, (int64_t)latecomers[_i].least_wait_h * HOUR_MS);
    ck_assert_int_le(wait_ms, (int64_t)latecomers[_i].most_wait_h * HOUR_MS);
}
END_TEST

static const char *const flood_requests[] = {"h_rt=1:0:0", "", "h_data=3G",
                                             "h_rt=99:0:0 h_data=3G"};

/* However long the flood has waited, the newcomer has its start within two turns of the slots. */
START_TEST(a_flood_does_not_shut_out_the_next_user)
{
    enum { FLOOD = 3000 };
    g_autoptr(Workload) workload = workload_new();
    for (int i = 0; i <= FLOOD; i++) {
        const Work work = {i < FLOOD ? 1000 : (int64_t)300 * HOUR_MS, HOUR_MS - i % 7 * MINUTE_MS,
                           .user = i < FLOOD ? "flooder" : "newcomer"};
        add_work(workload, work, NULL, 1, flood_requests[_i]);
    }
    g_auto(Replayed) schedule =
        replay(site_compile("host name=n[1-2]\nqueue name=all hosts=n[1-2]", NULL), workload,
               ignore, NULL);
    ck_assert_int_gt(schedule.results[FLOOD - 1].start_ms, (int64_t)320 * HOUR_MS);
    ck_assert_int_le(schedule.results[FLOOD].start_ms, (int64_t)302 * HOUR_MS);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, backfilling_never_delays_a_reserved_start, 0, 4);
    unit_add_table(tests, the_promise_to_owners_holds, preemptions);
    tcase_add_loop_test(tests, two_busy_accounts_converge_on_their_shares, 0, 8);
    unit_add_table(tests, a_wide_or_long_job_does_not_starve, latecomers);
    unit_add_table(tests, a_flood_does_not_shut_out_the_next_user, flood_requests);
}
