/* generate-load - simulated hosts and users for a real qmaster.
 *
 * usage: generate-load HOSTS SLOTS USERS FIRST-UID SHAPES WIDEST
 *
 * It takes an order a line, and answers each with a line of JSON once that is done:
 *
 *     hosts                      until every host is up
 *     users                      connects the users
 *     submit JOBS                until they are accepted
 *     busy SLOTS                 until so many are busy
 *     churn SECONDS RATE REFILL  ends so many runs a second, or with 0 as many as others start;
 *                                with REFILL 1 it submits a job for each
 *     drain OTHERS               ends runs until its jobs, and so many others, have finished
 *
 * It ends with its input, or when an order has taken PATIENCE_S.
 */
#include "common/log.h"
#include "tests/bench/load/hosts.h"
#include "tests/bench/load/users.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    PATIENCE_S = 900,
    WINDOW = 1024, /* of calls of one kind that await their answers */
    TICK_MS = 1,
    MOST_WORDS = 3,
};

/* Churn leaves no more of the slots idle than this, beyond those that were when it began. */
static const double most_idle = 0.01;

typedef struct Generator Generator;

/* Does what can be done now. Returns true when the order is carried out. */
typedef bool Pursuit(Generator *generator);

struct Generator {
    Hosts *hosts;
    Users *users;
    guint host_count;
    guint user_count;
    uint64_t all_slots;

    Pursuit *pursue; /* NULL between orders */
    double words[MOST_WORDS];
    int64_t began_us;
    HostCounts hosts_before;
    UserCounts users_before;
    uint64_t ended;
    double busy_sum; /* over so many looks */
    uint64_t looks;

    uv_poll_t input;
    uv_check_t after_events;
    uv_timer_t tick;
};

static double seconds_gone(const Generator *generator)
{
    return (double)(g_get_monotonic_time() - generator->began_us) / G_TIME_SPAN_SECOND;
}

/* ---- Orders ---- */

static bool pursue_hosts(Generator *generator)
{
    return hosts_counts(generator->hosts)->up == generator->host_count;
}

static bool pursue_users(Generator *generator)
{
    if (generator->looks == 0) {
        users_connect(generator->users);
    }
    return users_counts(generator->users)->connected == generator->user_count;
}

static bool pursue_submit(Generator *generator)
{
    const UserCounts *users = users_counts(generator->users);
    uint64_t goal = generator->users_before.submitted + (uint64_t)generator->words[0];
    while (users->submitting < WINDOW && users->submitted + users->submitting < goal) {
        users_submit(generator->users);
    }
    return users->submitted == goal;
}

static bool pursue_busy(Generator *generator)
{
    return (double)hosts_counts(generator->hosts)->busy_slots >= generator->words[0];
}

static bool pursue_churn(Generator *generator)
{
    const HostCounts *hosts = hosts_counts(generator->hosts);
    const UserCounts *users = users_counts(generator->users);
    double gone_s = seconds_gone(generator);
    double rate = generator->words[1];
    double least_busy =
        (double)generator->hosts_before.busy_slots - most_idle * (double)generator->all_slots;
    if (gone_s >= generator->words[0]) {
        return true;
    }
    while (hosts->running > 0 && hosts->reporting < WINDOW && users->submitting < WINDOW &&
           (double)hosts->busy_slots >= least_busy &&
           (rate == 0 || (double)generator->ended < rate * gone_s)) {
        hosts_end_run(generator->hosts);
        generator->ended++;
        if (generator->words[2] != 0) {
            users_submit(generator->users);
        }
    }
    return false;
}

static bool pursue_drain(Generator *generator)
{
    const HostCounts *hosts = hosts_counts(generator->hosts);
    const UserCounts *users = users_counts(generator->users);
    while (hosts->running > 0 && hosts->reporting < WINDOW) {
        hosts_end_run(generator->hosts);
    }
    return users->submitting == 0 &&
           hosts->finished == users->submitted + (uint64_t)generator->words[0];
}

static Pursuit *find_order(const char *name)
{
    static const struct {
        const char *name;
        Pursuit *pursue;
    } orders[] = {{"hosts", pursue_hosts}, {"users", pursue_users}, {"submit", pursue_submit},
                  {"busy", pursue_busy},   {"churn", pursue_churn}, {"drain", pursue_drain}};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        if (g_strcmp0(orders[i].name, name) == 0) {
            return orders[i].pursue;
        }
    }
    g_error("there is no order \"%s\"", name);
}

/* ---- The loop ---- */

static void answer(const Generator *generator)
{
    const HostCounts *hosts = hosts_counts(generator->hosts);
    const UserCounts *users = users_counts(generator->users);
    printf("{\"seconds\": %f, \"busy\": %f, \"started\": %" PRIu64 ", \"finished\": %" PRIu64
           ", \"submitted\": %" PRIu64 ", \"running\": %" PRIu64 ", \"waiting\": %" PRId64 "}\n",
           seconds_gone(generator),
           generator->busy_sum / (double)generator->looks / (double)generator->all_slots,
           hosts->started - generator->hosts_before.started,
           hosts->finished - generator->hosts_before.finished,
           users->submitted - generator->users_before.submitted, hosts->running,
           (int64_t)(users->submitted - hosts->started));
    fflush(stdout);
}

static void after_events(uv_check_t *handle)
{
    Generator *generator = handle->data;
    const HostCounts *hosts = hosts_counts(generator->hosts);
    if (hosts->faults + users_counts(generator->users)->faults > 0 ||
        (generator->pursue && seconds_gone(generator) > PATIENCE_S)) {
        g_warning("giving up");
        exit(EXIT_FAILURE);
    }
    if (!generator->pursue) {
        return;
    }
    bool is_done = generator->pursue(generator);
    generator->busy_sum += (double)hosts->busy_slots;
    generator->looks++;
    if (is_done) {
        answer(generator);
        generator->pursue = NULL;
        uv_timer_stop(&generator->tick);
    }
}

/* Waking the loop is all it takes. */
static void on_tick(G_GNUC_UNUSED uv_timer_t *timer)
{
}

static void on_input(uv_poll_t *handle, G_GNUC_UNUSED int status, G_GNUC_UNUSED int events)
{
    Generator *generator = handle->data;
    char line[MAX_NAME];
    if (!fgets(line, sizeof line, stdin)) {
        _exit(EXIT_SUCCESS);
    }
    g_auto(GStrv) words = g_strsplit(g_strstrip(line), " ", -1);
    generator->pursue = find_order(words[0]);
    for (guint i = 0; i < MOST_WORDS; i++) {
        generator->words[i] = i + 1 < g_strv_length(words) ? g_ascii_strtod(words[i + 1], NULL) : 0;
    }
    generator->began_us = g_get_monotonic_time();
    generator->hosts_before = *hosts_counts(generator->hosts);
    generator->users_before = *users_counts(generator->users);
    generator->busy_sum = 0;
    generator->ended = generator->looks = 0;
    uv_timer_start(&generator->tick, on_tick, TICK_MS, TICK_MS);
}

int main(int argc, char **argv)
{
    enum { HOSTS = 1, SLOTS, USERS, FIRST_UID, SHAPES, WIDEST, ARGUMENTS };
    log_setup("generate-load");
    signal(SIGPIPE, SIG_IGN);
    guint64 numbers[ARGUMENTS] = {0};
    for (int i = HOSTS; i < ARGUMENTS; i++) {
        if (argc != ARGUMENTS ||
            !g_ascii_string_to_unsigned(argv[i], 10, 1, INT32_MAX, &numbers[i], NULL)) {
            g_warning("usage: generate-load HOSTS SLOTS USERS FIRST-UID SHAPES WIDEST");
            return EXIT_FAILURE;
        }
    }
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    g_autoptr(Site) site = site_load();
    g_autoptr(GError) error = NULL;
    if (!site_check_qmaster(site, &error)) {
        g_warning("%s", error->message);
        return EXIT_FAILURE;
    }

    uv_loop_t *loop = uv_default_loop();
    const UserSettings users = {numbers[USERS], numbers[FIRST_UID], numbers[SHAPES],
                                numbers[WIDEST]};
    Generator generator = {hosts_new(loop, site, numbers[HOSTS], numbers[SLOTS]),
                           users_new(loop, site, users), numbers[HOSTS], users.count,
                           numbers[HOSTS] * numbers[SLOTS]};
    uv_poll_init(loop, &generator.input, STDIN_FILENO);
    uv_check_init(loop, &generator.after_events);
    uv_timer_init(loop, &generator.tick);
    generator.input.data = generator.after_events.data = &generator;
    uv_poll_start(&generator.input, UV_READABLE | UV_DISCONNECT, on_input);
    uv_check_start(&generator.after_events, after_events);
    return uv_run(loop, UV_RUN_DEFAULT);
}
