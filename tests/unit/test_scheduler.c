/* Seeded workloads on a simulated clock. The test keeps its own books. */
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"
#include "qmaster/sched/scheduler.h"
#include "tests/unit/site.h"
#include "tests/unit/unit.h"

enum { HOSTS = 4, SLOTS = 4, GIGABYTES = 8, LICENCES = 3, JOBS = 150, HOUR_MS = 3600000 };

/* The lab owns n1 and n2. */
static const char site[] =
    "complex name=licence type=int consumable=job\n"
    "global +licence=3\n"
    "userset name=lab members=owner\n"
    "host name=n[1-4]\n"
    "hostgroup name=bought hosts=n[1-2] owner=lab\n"
    "pe name=smp allocation=pe_slots\n"
    "pe name=mpi allocation=fill_up\n"
    "queue name=all hosts=n[1-4] pes=smp,mpi\n"
    "class name=highp users=owners hosts=own priority=-5\n"
    "class name=shared hosts=contributed,campus max-runtime=24:00:00 default=true";

typedef struct {
    Ticket ticket;
    int64_t submit_ms;
    int64_t limit_ms;
    int64_t length_ms;
    int gigabytes; /* for each slot */
    int licences;
    bool exclusive;
    int64_t start_ms; /* 0 until it starts */
    Decision run;     /* its booking is NULL unless it runs */
} Simulated;

typedef struct {
    Scheduler *scheduler;
    Simulated jobs[JOBS];
    int slots[HOSTS];
    int gigabytes[HOSTS];
    int licences;
} World;

static void draw_job(World *world, GRand *random, uint32_t number, bool highp)
{
    Simulated *job = &world->jobs[number];
    int hours = g_rand_int_range(random, 1, 25);
    *job = (Simulated){
        .ticket.job = number,
        .submit_ms = 1 + (int64_t)number * HOUR_MS,
        .limit_ms = (int64_t)hours * HOUR_MS,
        .gigabytes = g_rand_int_range(random, 1, 3),
        .licences = g_rand_int_range(random, 0, 8) / 6 * g_rand_int_range(random, 1, 4),
        .exclusive = g_rand_int_range(random, 0, 10) == 0,
    };
    job->length_ms = g_rand_boolean(random) ? job->limit_ms : job->limit_ms / 3;

    bool wide = g_rand_boolean(random);
    g_auto(Needs) needs = {.pe = g_strdup(wide ? "mpi" : "smp")};
    uint32_t slots = g_rand_int_range(random, 1, wide ? 9 : 5);
    ranges_add(&needs.task_counts, slots, slots, 1);
    g_autofree char *requests =
        g_strdup_printf("h_rt=%d:0:0 h_data=%dG licence=%d exclusive=%d highp=%d", hours,
                        job->gigabytes, job->licences, job->exclusive, highp);
    site_add_requests(&needs, requests);
    job->ticket.group = scheduler_group(world->scheduler, &needs,
                                        &(Requester){highp ? "owner" : "guest", &(TextList){0}});
    ck_assert_ptr_null(group_problem(job->ticket.group));
}

static void count(World *world, const Simulated *job, int sign)
{
    world->licences += sign * job->licences;
    ck_assert_int_le(world->licences, LICENCES);
    WIRE_EACH (share, &job->run.placement.shares) {
        int host = share->host[1] - '1';
        int slots = job->exclusive ? SLOTS : (int)share->slots;
        world->slots[host] += sign * slots;
        world->gigabytes[host] += sign * (job->exclusive ? GIGABYTES : slots * job->gigabytes);
        ck_assert(world->slots[host] <= SLOTS && world->gigabytes[host] <= GIGABYTES);
        ck_assert(host < 2 || !g_str_equal(job->run.terms.class_name, "highp"));
    }
}

static void start_what_fits(World *world, int64_t now_ms)
{
    Decision decision;
    for (Step step; (step = scheduler_step(world->scheduler, now_ms, &decision)) != STEP_IDLE;) {
        if (step == STEP_DECIDED) {
            Simulated *job = (Simulated *)decision.ticket;
            job->run = decision;
            job->start_ms = now_ms;
            count(world, job, 1);
            scheduler_set_queued(world->scheduler, &job->ticket, false);
        }
    }
    /* A job that was left asleep though it fits would wait for no reason. */
    for (Simulated *job = world->jobs; job < world->jobs + JOBS; job++) {
        if (job->ticket.place &&
            scheduler_explain(world->scheduler, job->ticket.group, now_ms)->cause == WAIT_NONE) {
            ck_abort_msg("job %u fits and waits", job->ticket.job);
        }
    }
}

/* Returns the time of the next event, or 0. */
static int64_t advance(World *world, int64_t now_ms)
{
    for (Simulated *job = world->jobs; job < world->jobs + JOBS; job++) {
        if (job->submit_ms == now_ms) {
            scheduler_set_queued(world->scheduler, &job->ticket, true);
        } else if (job->run.booking && job->start_ms + job->length_ms == now_ms) {
            count(world, job, -1);
            ledger_release(scheduler_ledger(world->scheduler), g_steal_pointer(&job->run.booking));
            wire_clear(WIRE(Placement), &job->run.placement);
        }
    }
    start_what_fits(world, now_ms);
    int64_t next_ms = 0;
    for (const Simulated *job = world->jobs; job < world->jobs + JOBS; job++) {
        int64_t event_ms = job->run.booking ? job->start_ms + job->length_ms : job->submit_ms;
        next_ms = event_ms > now_ms && (next_ms == 0 || event_ms < next_ms) ? event_ms : next_ms;
    }
    return next_ms;
}

/* The latest limit among the jobs that were running when this one came. */
static int64_t latest_limit_ms(const World *world, const Simulated *waiting)
{
    int64_t latest_ms = waiting->submit_ms;
    for (const Simulated *job = world->jobs; job < waiting; job++) {
        if (job->start_ms < waiting->submit_ms &&
            job->start_ms + job->length_ms > waiting->submit_ms) {
            latest_ms = MAX(latest_ms, job->start_ms + job->limit_ms);
        }
    }
    return latest_ms;
}

START_TEST(nothing_is_oversubscribed_and_owners_are_not_delayed)
{
    enum { OWNER_EVERY = 50 }; /* hours: each has ended before the next comes */
    g_autofree World *world = g_new0(World, 1);
    world->scheduler = scheduler_new(site_compile(site, NULL));
    for (guint host = 0; host < HOSTS; host++) {
        ledger_set_available(scheduler_ledger(world->scheduler), host, true);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (uint32_t number = 0; number < JOBS; number++) {
        draw_job(world, random, number, number % OWNER_EVERY == OWNER_EVERY - 1);
    }
    for (int64_t now_ms = 1; now_ms != 0;) {
        now_ms = advance(world, now_ms);
    }

    for (Simulated *job = world->jobs; job < world->jobs + JOBS; job++) {
        ck_assert_int_ne(job->start_ms, 0);
        if (job->ticket.job % OWNER_EVERY == OWNER_EVERY - 1) {
            ck_assert_int_le(job->start_ms, latest_limit_ms(world, job));
        }
        group_unref(job->ticket.group);
    }
    scheduler_free(world->scheduler);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, nothing_is_oversubscribed_and_owners_are_not_delayed, 0, 60);
}
