/* Where one job goes on an idle cluster, or why it can't. */
#include "common/ranges.h"
#include "common/text.h"
#include "qmaster/sched/scheduler.h"
#include "tests/unit/site.h"
#include "tests/unit/unit.h"

static const char site[] = "complex name=licence type=int consumable=job\n"
                           "complex name=gpu type=int consumable=host\n"
                           "complex name=share type=double consumable=slot\n"
                           "complex name=scratch type=memory consumable=slot\n"
                           "complex name=model shortcut=m type=restring\n"
                           "complex name=site type=cstring\n"
                           "complex name=other type=string relop=ne\n"
                           "complex name=under type=int relop=lt\n"
                           "complex name=over type=int relop=gt\n"
                           "complex name=least type=time relop=ge\n"
                           "complex name=ib type=bool\n"
                           "complex name=secret type=bool requestable=false\n"
                           "complex name=special type=bool requestable=forced\n"
                           "global +site=UCLA +share=0.6 +model=generic\n"
                           "host name=n1 features=intel +other=a +under=3 +over=3\n"
                           "host name=n2 features=amd,ib +model=epyc +gpu=2 +other=b +least=60\n"
                           "host name=n3 slots=8 memory=16G +ib=true +licence=1 +gpu=1\n"
                           "host name=n4 +special=true\n"
                           "hostgroup name=last hosts=n[3-4]\n"
                           "pe name=smp allocation=pe_slots\n"
                           "pe name=fill allocation=fill_up\n"
                           "pe name=few allocation=fill_up slots=3\n"
                           "pe name=turns allocation=round_robin\n"
                           "pe name=pairs allocation=2\n"
                           "queue name=short hosts=n2 slots=2 max-runtime=60 +scratch=1G\n"
                           "queue name=long hosts=n[1-4] sequence=1 pes=smp,fill,few,turns,pairs";

static const struct {
    const char *requests;
    const char *expected; /* the placement, or a part of the problem */
    const char *pe;
    Range tasks;
    Needs needs;
} cases[] = {
    {"", "short n2:1"},
    {"h_rt=61", "long n1:1"},
    {"h_rt=61 m=ep*", "long n2:1"},
    {"model=generic", "long n1:1"},
    {"model=xeon", "offers model=xeon"},
    {"site=ucla", "short n2:1"},
    {"other=b", "long n1:1"},
    {"under=2", "long n1:1"},
    {"under=3", "offers under=3"},
    {"over=4", "long n1:1"},
    {"over=3", "offers over=3"},
    {"least=0:1:0", "short n2:1"},
    {"least=59", "offers least=00:00:59"},
    {"ib", "long n3:1"},
    {"ib=false h_rt=61", "long n1:1"},
    {"?ib", "long n3:1"},
    {"?ib ?other=b", "short n2:1"},
    {"?qname=long@n3", "long n3:1"},
    {"arch=lx-amd64 h=N3", "long n3:1"},
    {"special", "long n4:1"},
    {"hostname=n4", "only jobs that ask for special"},
    {"secret", "does not let jobs ask"},
    {"nonesuch", "unknown resource"},
    {"gpu=-1", "negative"},
    {"gpu=some", "not a whole number"},
    {"scratch=1G", "short n2:1"},
    {"scratch=2G", "scratch=2G on one host, and the largest that it may use has 1G"},
    {"h_data=9G", "long n3:1"},
    {"h_data=1G h_vmem=INFINITY mem_free=99G", "long n1:4", "smp", {4, 4, 1}},
    {"h_data=5G", "each of 4 slots, which is 20G", "smp", {4, 4, 1}},
    {"h_data=8G exclusive", "long n1:4", "smp", {4, 4, 1}},
    {"h_data=3G", "long n3:5", "smp", {2, 99, 1}},
    {"", "long n1:4 n3:8", "fill", {12, 12, 1}},
    {"", "long n1:4 n2:4 n3:8", "fill", {2, 99, 1}},
    {"", "17 slots", "fill", {17, 17, 1}},
    {"", "long n1:2 n2:1 n3:2", "turns", {5, 5, 1}},
    {"", "long n1:2 n2:2", "pairs", {3, 5, 1}},
    {"", "gives each host 2 slots", "pairs", {3, 3, 1}},
    {"", "long n1:4", "f*", {4, 4, 1}},
    {"", "parallel environment few has 3", "few", {4, 4, 1}},
    {"", "no parallel environment", "nonesuch", {1, 1, 1}},
    {"share=0.2", "long n1:3", "fill", {1, 9, 1}},
    {"licence=1", "long n3:8", "fill", {8, 8, 1}},
    {"gpu=1", "long n2:4 n3:8", "fill", {1, 99, 1}},
    {"gpu=2", "long n2:4", "fill", {1, 99, 1}},
    {"", "long n1:1 n2:1 n3:1", .needs = {.min_hosts = 2, .max_hosts = 9}},
    {"", "long n1:3 n3:6", NULL, {3, 3, 1}, {.slots_per_task = 3}},
    {"", "long n1:1 n3:3", NULL, {4, 4, 1}, {.min_hosts = 2, .max_hosts = 2}},
    {"", "long n1:2 n2:2", .needs = {.min_hosts = 2, .tasks_per_host = 2}},
    {"", "asks for 4 hosts", .needs = {.min_hosts = 4}},
    {"h_rt=61", "long n1:4", .needs = {.exclusive = true}},
    {"", "long n1:1", .needs = {.constraint = "intel|(amd&!ib)"}},
    {"", "long n3:1", .needs = {.queues = {1, (char *[]){"*@@last"}}}},
    {"", "no queue", .needs = {.queues = {1, (char *[]){"short@n1"}}}},
    {"", "long n1:1 n3:1", .needs = {.required_hosts = {2, (char *[]){"n3", "n1"}}}},
    {"", "long n3:1", .needs = {.excluded_hosts = {2, (char *[]){"n2", "n1"}}}},
};

static char *describe(Scheduler *scheduler, Group *group)
{
    if (group_problem(group)) {
        return g_strdup(group_problem(group)->message);
    }
    Ticket ticket = {.group = group,
                     .user = shares_find(scheduler_shares(scheduler, 1), "user", NULL)};
    scheduler_set_queued(scheduler, &ticket, true);
    Decision decision = {0};
    ck_assert_int_eq(scheduler_step(scheduler, 1, &decision), STEP_DECIDED);
    GString *text = g_string_new(decision.placement.queue);
    WIRE_EACH (share, &decision.placement.shares) {
        g_string_append_printf(text, " %s:%u", share->host, share->slots);
    }
    wire_clear(WIRE(Placement), &decision.placement);
    scheduler_unbook(scheduler, decision.booking, 1);
    scheduler_set_queued(scheduler, &ticket, false);
    return g_string_free(text, FALSE);
}

START_TEST(a_job_goes_where_its_needs_are_met)
{
    Past *past = NULL;
    Scheduler *scheduler = site_scheduler(site, &past);

    g_auto(Needs) needs = {0};
    wire_copy(WIRE(Needs), &cases[_i].needs, &needs);
    site_add_requests(&needs, cases[_i].requests);
    text_set(&needs.pe, cases[_i].pe);
    if (cases[_i].tasks.step) {
        *WIRE_PUSH(&needs.task_counts) = cases[_i].tasks;
    }
    Group *group = scheduler_group(scheduler, &needs, &(Requester){"user", &(TextList){0}});
    g_autofree char *found = describe(scheduler, group);
    if (group_problem(group)) {
        assert_contains(found, cases[_i].expected);
    } else {
        ck_assert_str_eq(found, cases[_i].expected);
    }
    group_unref(group);
    site_scheduler_free(scheduler, past);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, a_job_goes_where_its_needs_are_met, cases);
}
