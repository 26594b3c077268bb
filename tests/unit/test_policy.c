/* Jobs come one after another to two hosts of four slots. Where does the last one go, or why not?
 */
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"
#include "qmaster/sched/scheduler.h"
#include "tests/unit/site.h"
#include "tests/unit/unit.h"

enum { NOW_MS = 1000, HOUR_S = 3600, MAX_JOBS = 4 };

static const char base[] = "host name=n[1-2]\n"
                           "pe name=mpi allocation=fill_up\n"
                           "queue name=all hosts=n[1-2] pes=mpi\n";

#define TREE                                                                                       \
    "class name=vip users=listed limits=jobs=1\n"                                                  \
    "project name=top limits=slots=5 user-limits=jobs=1 max-runtime=60\n"                          \
    "project name=left parent=top\n"                                                               \
    "project name=right parent=top members-only=true classes=vip\n"                                \
    ">member name=user user-limits=jobs=2 job-limits=slots=3"

#define LICENCES "complex name=licence type=int consumable=job\nglobal +licence=2"

#define NEW_QUEUE "host name=n3\nqueue name=new hosts=n3 pes=mpi max-runtime=60\n"

typedef struct {
    uint32_t slots;
    const char *requests;
    const char *user;
    bool reserve;
    uint32_t reservation;
    const char *lead_queue;
    const char *project;
    int64_t least_runtime_s;
} Wish;

static const struct {
    const char *site;
    Wish jobs[MAX_JOBS];
    const char *expected; /* the placement, or a part of the reason */
    int reserved_from_h;  /* 6 slots for two hours from then; -1 if they have begun */
} cases[] = {
    {">override hosts=n1 slots=1", {{2}}, "n2:2"},
    {">override hosts=n2 sequence=0\n>override hosts=n[1-2] sequence=5", {{1}}, "n2:1"},
    {">override hosts=@all slots=1\n>override hosts=n2 slots=3\nhostgroup name=all hosts=n[1-2]",
     {{4}},
     "n1:1 n2:3"},
    {"scheduler host-order=spread", {{1}, {1}}, "n2:1"},

    {NEW_QUEUE, {{4}, {1}, {4}}, "n3:4 in new"},
    {NEW_QUEUE, {{10}}, "n1:4 n2:4 n3:2 in new"},
    {NEW_QUEUE, {{3, .lead_queue = "new"}}, "n3:3 in new"},
    {NEW_QUEUE, {{6, .lead_queue = "new"}}, "n3:4 in new n1:2"},
    {NEW_QUEUE, {{6, "h_rt=61", .lead_queue = "new"}}, "rule out its master queue"},
    {NEW_QUEUE "quota name=q\n>limit to=slots=9", {{10}}, "q/1 allows slots=9"},
    {NEW_QUEUE "quota name=q\n>limit queues={*} to=slots=5", {{9}}, "n1:4 n2:1 n3:4 in new"},
    {"queue name=head hosts=n[1-2] pes=mpi slots=1",
     {{5, .lead_queue = "head"}},
     "n1:1 in head n2:4"},

    {"quota name=q\n>limit users={*} to=slots=3", {{2}, {2}}, "q/1 allows slots=3, with 2 in use"},
    {"quota name=q\n>limit users={*} to=slots=3", {{2}, {2, .user = "other"}}, "n1:2"},
    {"quota name=q\n>limit users=* to=slots=3", {{2}, {2, .user = "other"}}, "q/1 allows"},
    {"quota name=q\n>limit name=each hosts={*} to=slots=$num_proc*0.5", {{4}}, "n1:2 n2:2"},
    {"quota name=q\n>limit hosts=n1 to=slots=0\n>limit to=slots=3", {{3}}, "n2:3"},
    {"quota name=q\n>limit to=h_data=3G", {{2, "h_data=1G"}, {1, "h_data=2G"}}, "h_data=3G"},
    {"quota name=q\n>limit to=h_rt=60", {{1, "h_rt=61"}}, "a quota does not let it ask"},
    {TREE, {{3, .project = "left"}, {3, .project = "right"}}, "project top allows slots=5, with 3"},
    {TREE, {{1, .project = "left"}, {1, .project = "left"}}, "top, for each user, allows jobs=1"},
    {TREE, {{1, .project = "left"}, {1, .project = "right"}, {1, .project = "right"}}, "n1:1"},
    {TREE, {{1, .user = "other", .project = "right"}}, "no access to project right"},
    {TREE, {{4, .project = "right"}}, "project right/user, for each job, allows slots=3"},
    {TREE, {{1, .project = "left"}}, "n1:1 for 60 s"},
    {TREE, {{1, "h_rt=61", .project = "left"}}, "project's limit of 00:01:00"},
    {TREE, {{1, "vip", .project = "left"}}, "class vip is for the users and projects"},
    {TREE,
     {{1, "vip", .project = "right"}, {1, "vip", .project = "right"}},
     "class vip allows jobs=1"},
    {"scheduler max-running-per-user=2", {{1}, {1}, {1}}, "max-running-per-user"},

    {"complex name=gpu type=rsmap consumable=job\nglobal +gpu=3(a,b,c)",
     {{1, "gpu=1"}, {1, "gpu=2"}},
     "n1:1 gpu=b c"},
    {"complex name=gpu type=rsmap consumable=job\nglobal +gpu=3(a,b,c)",
     {{1, "gpu=2"}, {1, "gpu=2"}},
     "running jobs hold 2 of the 3"},

    {"project name=top limits=hosts=2",
     {{6, .project = "top"}, {1, .project = "top"}},
     "allows hosts=2"},
    {"project name=top job-limits=hosts=1", {{5, .project = "top"}}, "allows hosts=1"},
    {"project name=top job-limits=slot-minutes=3",
     {{2, "h_rt=61", .project = "top"}},
     "which is 4"},
    {"project name=top limits=slot-minutes=5",
     {{2, "h_rt=120", .project = "top"}, {2, "h_rt=60", .project = "top"}},
     "allows slot-minutes=5, with 4 in use"},
    {"project name=top grouping=true", {{1, .project = "top"}}, "only groups users"},

    {"", {{6, "h_rt=60"}, {8, "h_rt=60"}, {1, "h_rt=9999"}}, "has reserved the room"},
    {"", {{6, "h_rt=60"}, {8, "h_rt=60"}, {1, "h_rt=60"}}, "n2:1"},
    {"", {{6, "h_rt=60"}, {7, "h_rt=60"}, {1, "h_rt=9999"}}, "n2:1"},
    {"", {{6}, {8}, {1}}, "n2:1"},
    {"", {{6}, {8, .reserve = true}, {1}}, "has reserved the room"},
    {"", {{6, "h_rt=60"}, {7, "h_rt=60"}, {2, "h_rt=9999"}}, "has reserved the room"},
    {"", {{2, "h_rt=60 h_data=3G"}, {8, "h_rt=60 h_data=2G"}, {1, "h_rt=9999"}}, "has reserved"},
    {LICENCES,
     {{1, "h_rt=60 licence=1"}, {1, "h_rt=60 licence=2"}, {1, "h_rt=9999 licence=1"}},
     "has reserved"},
    {LICENCES,
     {{1, "h_rt=60 licence=1"}, {1, "h_rt=60 licence=2"}, {1, "h_rt=60 licence=1"}},
     "n1:1"},
    {LICENCES, {{1, "licence=1"}, {1, "licence=2"}, {7}}, "n1:3 n2:4"},
    {"", {{6, "h_rt=60"}, {8, .reserve = true}, {1}}, "has reserved the room"},
    {"", {{6, "h_rt=60"}, {8, .reserve = true}, {1, "h_rt=59"}}, "n2:1"},
    {"",
     {{6, "h_rt=60"}, {8, .reserve = true}, {1, "h_rt=99", .least_runtime_s = 9}},
     "n2:1 for 60 s"},
    {">override hosts=n[1-2] max-runtime=50",
     {{1, "h_rt=99", .least_runtime_s = 9}},
     "n1:1 for 50 s"},
    {"scheduler max-reservations=0", {{6, "h_rt=60"}, {8, .reserve = true}, {1}}, "n2:1"},

    {"", {{2}}, "n2:2", 1},
    {"", {{3}}, "when an advance reservation begins", 1},
    {"", {{8, "h_rt=1:0:0"}}, "n1:4 n2:4", 1},
    {"", {{1, .reservation = 1}}, "has not begun", 1},
    {"", {{3, "h_rt=1"}}, "waits for room", -1},
    {"", {{2}, {6, .reservation = 1}}, "n1:4 n2:2", -1},
    {"", {{6, .reservation = 1}, {1, .reservation = 1}}, "within its reservation, 1", -1},
    {"", {{1, .user = "other", .reservation = 1}}, "no access to reservation 1", -1},
    {"", {{1, "h_rt=3:0:0", .reservation = 1}}, "longer than reservation 1", -1},
    {"", {{1, .reservation = 2}}, "no reservation 2", -1},
};

static void fill_needs(Needs *needs, const Wish *wish)
{
    *needs = (Needs){g_strdup("mpi"), .reserve = wish->reserve, .reservation = wish->reservation,
                     .least_runtime_s = wish->least_runtime_s};
    ranges_add(&needs->task_counts, wish->slots, wish->slots, 1);
    site_add_requests(needs, wish->requests);
    text_list_add_split(&needs->lead_queues, wish->lead_queue, " ");
}

static void reserve(Scheduler *scheduler, int from_h, Reservation *reservation)
{
    const Requester requester = {"user", &(TextList){0}};
    ReservationSpec *spec = &reservation->spec;
    reservation->id = 1;
    reservation->owner.user = g_strdup(requester.user);
    spec->start_ms = NOW_MS + (int64_t)MAX(from_h, 0) * HOUR_S * 1000;
    spec->duration_s = (int64_t)2 * HOUR_S;
    spec->end_ms = spec->start_ms + spec->duration_s * 1000;
    fill_needs(&spec->needs, &(Wish){6});
    ck_assert(
        scheduler_place_reservation(scheduler, spec, &requester, &reservation->placement, NULL));
    scheduler_add_reservation(scheduler, reservation, &requester, NOW_MS);
    ck_assert(!scheduler_place_reservation(scheduler, spec, &requester, &(Placement){0}, NULL));
}

static void submit(Scheduler *scheduler, const Wish *wish, Ticket *ticket, Decision *decision)
{
    g_auto(Needs) needs = {0};
    fill_needs(&needs, wish);
    scheduler_enrol(scheduler, ticket, &needs,
                    &(Requester){text_or(wish->user, "user"), &(TextList){0}, wish->project});
    scheduler_set_queued(scheduler, ticket, true);
    for (Step step; (step = scheduler_step(scheduler, NOW_MS, decision)) != STEP_IDLE;) {
        if (step == STEP_DECIDED) {
            ck_assert_ptr_eq(decision->ticket, ticket);
            scheduler_set_queued(scheduler, ticket, false);
        }
    }
}

static char *describe(const Placement *placement)
{
    GString *text = g_string_new(NULL);
    WIRE_EACH (share, &placement->shares) {
        g_string_append_printf(text, "%s%s:%u", text->len ? " " : "", share->host, share->slots);
        const char *queue = placement_queue(placement, share);
        if (!g_str_equal(queue, "all")) {
            g_string_append_printf(text, " in %s", queue);
        }
        WIRE_EACH (grant, &share->grants) {
            g_string_append_printf(text, " %s=%s", grant->name, grant->value);
        }
    }
    return g_string_free(text, FALSE);
}

static void check_last(Scheduler *scheduler, Ticket *ticket, const Decision *decision,
                       const char *expected)
{
    if (decision->booking) {
        g_autofree char *place = describe(&decision->placement);
        g_autofree char *found =
            strstr(expected, " for ")
                ? g_strdup_printf("%s for %" G_GINT64_FORMAT " s", place, decision->terms.runtime_s)
                : g_strdup(place);
        ck_assert_str_eq(found, expected);
    } else {
        assert_contains(scheduler_explain(scheduler, ticket->group, NOW_MS)->reason, expected);
    }
}

START_TEST(policy_decides_the_last_job)
{
    g_autofree char *site = g_strconcat(base, cases[_i].site, NULL);
    Past *past = NULL;
    Scheduler *scheduler = site_scheduler(site, &past);
    Reservation reservation = {0};
    if (cases[_i].reserved_from_h != 0) {
        reserve(scheduler, cases[_i].reserved_from_h, &reservation);
    }

    Ticket tickets[MAX_JOBS] = {0};
    Decision decisions[MAX_JOBS] = {0};
    guint count = 0;
    for (; cases[_i].jobs[count].slots > 0; count++) {
        tickets[count].job = count + 1;
        tickets[count].since_ms = NOW_MS;
        submit(scheduler, &cases[_i].jobs[count], &tickets[count], &decisions[count]);
    }
    check_last(scheduler, &tickets[count - 1], &decisions[count - 1], cases[_i].expected);

    while (count-- > 0) {
        if (decisions[count].booking) {
            scheduler_unbook(scheduler, decisions[count].booking, NOW_MS);
        }
        wire_clear(WIRE(Placement), &decisions[count].placement);
        scheduler_withdraw(scheduler, &tickets[count]);
    }
    site_scheduler_free(scheduler, past);
    wire_clear(WIRE(Reservation), &reservation);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, policy_decides_the_last_job, cases);
}
