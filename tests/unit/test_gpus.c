/* Jobs come one after another to hosts with declared GPUs. What does the last one get? */
#include "common/text.h"
#include "qmaster/sched/place.h"
#include "tests/unit/site.h"
#include "tests/unit/unit.h"

enum { MAX_JOBS = 4 };

/* n1 has no GPUs. Of those on n2, 0 and 1 lie together. */
static const char base[] = "queue name=all hosts=n[1-2]\n"
                           "host name=n1\n"
                           "host name=n2 slots=8\n"
                           ">gpu id=0 type=A100 numa-nodes=0 memory=80G\n"
                           ">gpu id=1 type=a100 numa-nodes=0 memory=80G\n"
                           ">gpu id=2 type=a100 numa-nodes=1 memory=80G\n"
                           ">gpu id=3 type=v100 numa-nodes=1 memory=16G\n";

#define SHARED ">gpu id=0 shards=4 mps=100\n>gpu id=3 shards=4\n"
#define HOFFMAN2                                                                                   \
    "complex name=gpu type=bool requestable=forced\ncomplex name=V100 type=bool\n"                 \
    "complex name=cuda type=int consumable=job\n"
#define COUNTED "host name=n3 +gpu=2 +gpu_type=v100\nqueue name=old hosts=n3 sequence=1\n"

static const struct {
    const char *site;
    const char *jobs[MAX_JOBS];
    const char *expected; /* HOST:IDS, "waits", "never", or a part of the refusal */
} cases[] = {
    {"", {""}, "n1:"},
    {"", {"gpu=0"}, "n1:"},
    {"", {"gpu=false"}, "n1:"},
    {"", {"gpu"}, "n2:2"},
    {"", {"gpu=2"}, "n2:01"},
    {"", {"gpu=3"}, "n2:012"},
    {"", {"cuda=4"}, "n2:0123"},
    {"", {"gpu=5"}, "never"},
    {"", {"gpu V100"}, "n2:3"},
    {"", {"gpu_type=V100"}, "n2:3"},
    {"", {"gpu=2 gpu_type=v100"}, "never"},
    {"", {"gpu gpu_type=t4"}, "offers gpu_type=t4"},
    {"", {"gpu gpu_mem=17G"}, "offers gpu_mem"},
    {"", {"a100 v100"}, "either a100 or v100"},
    {"", {"gpu=3", "a100"}, "waits"},
    {"", {"gpu=3", "v100"}, "n2:3"},
    {"", {"a100=3", "v100", "gpu"}, "waits"},
    {"", {"shard=1"}, "no host has such GPUs"},
    {">gpu id=3 enabled=false\n", {"gpu=4"}, "never"},
    {">gpu id=3 enabled=false\n", {"gpu gpu_type=a1*&!*x gpu_mem=80G"}, "n2:2"},
    {">gpu id=3 type=cpu\n", {"gpu_type=cpu"}, "n2:3"},
    {"quota name=q\n>limit to=gpu=2\n", {"a100=2", "v100"}, "waits"},
    {"complex name=a100 type=int consumable=host\nquota name=q\n>limit to=a100=1\n",
     {"gpu gpu_type=a100", "A100"},
     "waits"},

    {SHARED, {"shard=3", "shard=1"}, "n2:0"},
    {SHARED, {"shard=3", "shard=2"}, "n2:3"},
    {SHARED, {"shard=3", "shard=3", "shard=2"}, "waits"},
    {SHARED, {"shard=5"}, "never"},
    {SHARED, {"shard=1 v100"}, "n2:3"},
    {SHARED, {"shard=1", "a100=3"}, "waits"},
    {SHARED, {"shard=1", "gpu=3"}, "n2:123"},
    {SHARED, {"a100=3", "shard=1"}, "n2:3"},
    {SHARED, {"gpu=4", "shard=1"}, "waits"},
    {SHARED, {"shard=1", "mps=10"}, "waits"},
    {SHARED, {"mps=60", "mps=40"}, "n2:0"},
    {SHARED, {"gpu=1 shard=1"}, "ask for one of these"},

    {HOFFMAN2, {"gpu V100"}, "n2:3"},
    {HOFFMAN2, {"gpu cuda=2"}, "n2:01"},
    {HOFFMAN2, {"cuda=2"}, "only jobs that ask for gpu"},
    {SHARED HOFFMAN2, {"gpu shard=1", "gpu shard=1"}, "n2:0"},

    {COUNTED, {"gpu=2 gpu_type=v100"}, "n3:"},
    {COUNTED, {"gpu=2 gpu_type=v100", "v100", "v100"}, "waits"},
};

static char *describe(const Attempt *attempt, const Placement *placement)
{
    if (attempt->profile->problem) {
        return g_strdup(attempt->profile->problem->message);
    }
    if (placement->shares.len == 0) {
        Attempt idle = *attempt;
        idle.outlook = OUTLOOK_IDLE;
        return g_strdup(place_job(&idle, NULL) ? "waits" : "never");
    }
    GString *text = g_string_new(placement->shares.val->host);
    g_string_append_c(text, ':');
    WIRE_EACH (gpu, &placement->shares.val->gpus) {
        g_string_append(text, gpu->id);
    }
    return g_string_free(text, FALSE);
}

/* Returns what it came to. */
static char *submit(Ledger *ledger, const char *requests, Booking **booking)
{
    g_auto(Needs) needs = {0};
    site_add_requests(&needs, requests);
    g_autofree Bitmap *membership = cluster_membership(ledger->cluster, "user", &(TextList){0});
    g_autoptr(Profile) profile =
        profile_new(ledger->cluster, &needs, &(Applicant){"user", "", membership}, NULL);
    const Attempt attempt = {.ledger = ledger, .profile = profile};
    Placement placement = {0};
    if (!profile->problem && place_job(&attempt, &placement)) {
        *booking = ledger_book(ledger, profile, &placement, VALUE_INFINITY);
    }
    char *result = describe(&attempt, &placement);
    wire_clear(WIRE(Placement), &placement);
    return result;
}

START_TEST(a_job_gets_gpus_that_are_free_for_its_use)
{
    g_autofree char *site = g_strconcat(base, cases[_i].site, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Cluster) cluster = site_compile(site, &error);
    ck_assert_msg(cluster, "%s", error->message);
    Ledger *ledger = ledger_new(cluster);
    for (guint host = 0; host < cluster->hosts.len; host++) {
        ledger_set_available(ledger, host, true);
    }
    Booking *bookings[MAX_JOBS] = {0};
    g_autofree char *result = g_strdup("no job");
    for (guint i = 0; cases[_i].jobs[i]; i++) {
        g_free(result);
        result = submit(ledger, cases[_i].jobs[i], &bookings[i]);
    }
    if (strchr(cases[_i].expected, ' ')) {
        assert_contains(result, cases[_i].expected);
    } else {
        ck_assert_str_eq(result, cases[_i].expected);
    }
    for (guint i = 0; i < MAX_JOBS; i++) {
        if (bookings[i]) {
            ledger_release(ledger, bookings[i]);
        }
    }
    ledger_free(ledger);
}
END_TEST

static const char *const faults[][2] = {
    {"host name=n\n>gpu id=0 devices=nvidia0", "site:2: host n: a GPU's devices are absolute"},
    {"host name=n\n>gpu devices=/dev/a", "needs an id"},
    {"host name=n\n>gpu id=0 type=a cpus=0-", "\"0-\" is not a list of numbers"},
    {"host name=n\n>gpu id=0 type=a numa-nodes=99999", "not a list of numbers"},
    {"host name=n\n>gpu shards=INFINITY", "at most 10000"},
    {"host name=n\n>gpu colour=green", "colour"},
    {"host name=n +gpu=2\n>gpu id=0 type=a", "no <resource> to count it"},
    {"complex name=gpu type=bool\ncomplex name=cuda type=string\nhost name=n\n>gpu", "consumable"},
    {"host name=n\n>gpu id=0 type=t4\nquota name=q\n>limit to=t4=1", "t4"},
    {"global\n>gpu id=0 type=a", "can't hold a <gpu>"},
};

START_TEST(a_wrong_declaration_is_refused)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(site_compile(faults[_i][0], &error));
    assert_contains(error->message, faults[_i][1]);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, a_job_gets_gpus_that_are_free_for_its_use, cases);
    unit_add_table(tests, a_wrong_declaration_is_refused, faults);
}
