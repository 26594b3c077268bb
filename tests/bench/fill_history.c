/* fill-history SPOOL JOBS USERS DAYS - adds ended jobs to the spool of a stopped qmaster.
 *
 * They belong to bench1, bench2... at random, and end evenly over the days before the spool's first
 * record, or before now. It prints the first and the last of their ids.
 */
#include "common/units.h"
#include "qmaster/jobs/history.h"

#include <stdio.h>
#include <stdlib.h>

enum { JOBS_PER_COMMIT = 5000, SPECS_PER_USER = 10, HOSTS = 10000, UID_BASE = 62000 };

typedef struct {
    Spool *spool;
    Counters counters;
    guint64 jobs;
    guint64 users;
    guint64 days;
    uint64_t end_us;
    uint64_t first_spec;
    GRand *random;
} Filler;

static void add_specs(Filler *filler, SpoolBatch *batch)
{
    filler->first_spec = filler->counters.last_serial + 1;
    for (guint i = 0; i < filler->users * SPECS_PER_USER; i++) {
        g_autofree char *name = g_strdup_printf("sweep%u", i % SPECS_PER_USER);
        g_autofree char *home = g_strdup_printf("/home/bench%u/work", i / SPECS_PER_USER + 1);
        Request requests[] = {{"h_rt", "2:00:00"}, {"h_data", "1G"}};
        const JobSpec spec = {.name = name,
                              .needs.requests = {G_N_ELEMENTS(requests), requests},
                              .command = "sweep.sh",
                              .submit_dir = home,
                              .workdir = home};
        spool_batch_put(batch, TABLE_PARTS, (SpoolKey){++filler->counters.last_serial},
                        WIRE(JobSpec), &spec);
    }
}

static void add_job(Filler *filler, SpoolBatch *batch, uint64_t end_us)
{
    const guint spec = g_rand_int_range(filler->random, 0, (int)filler->users * SPECS_PER_USER);
    const guint user = spec / SPECS_PER_USER + 1;
    const int64_t run_ms = g_rand_int_range(filler->random, 1000, 7200 * 1000);
    const int64_t end_ms = (int64_t)end_us / 1000;
    const bool fails = g_rand_int_range(filler->random, 0, 20) == 0;
    char owner[32];
    char host[32];
    g_snprintf(owner, sizeof owner, "bench%u", user);
    g_snprintf(host, sizeof host, "node%d", g_rand_int_range(filler->random, 1, HOSTS + 1));

    Running running = {.attempt = 1,
                       .start_ms = end_ms - run_ms,
                       .placement = {"all.q", NULL, {1, &(Share){host, 1, 1 << 30}}}};
    Ending ending = {{.exit_status = fails,
                      .end_ms = end_ms,
                      .usage = {run_ms * 900, run_ms * 50, run_ms * 100, run_ms / 10}}};
    const JobView view = {.job = ++filler->counters.last_job,
                          .revision = 1,
                          .owner = {UID_BASE + user, UID_BASE + user, owner, owner},
                          .submit_host = "login1",
                          .submit_ms = running.start_ms - run_ms / 4,
                          .terms = {.runtime_s = 7200, .memory_per_slot = 1 << 30},
                          .tasks = {1, &(Range){1, 1, 1}},
                          .state = TASK_ENDED,
                          .running = &running,
                          .ending = &ending};
    history_put(batch, end_us, &(HistoryRecord){filler->first_spec + spec, view});
    TaskSpan span = {1, fails ? PHASE_FAILED : PHASE_SUCCEEDED};
    spool_batch_put(batch, TABLE_FATES, (SpoolKey){view.job}, WIRE(FateRecord),
                    &(FateRecord){.spans = {1, &span}});
    filler->counters.last_history = MAX(filler->counters.last_history, end_us);
}

static ScanStep note_first(SpoolKey key, G_GNUC_UNUSED void *record, void *end_us,
                           G_GNUC_UNUSED GError **error)
{
    *(uint64_t *)end_us = key.major;
    return SCAN_STOP;
}

static bool fill(Filler *filler, GError **error)
{
    filler->end_us = units_now_ms() * 1000;
    if (!spool_get(filler->spool, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), &filler->counters,
                   NULL, error) ||
        !spool_scan(filler->spool, TABLE_HISTORY, (SpoolKey){0}, WIRE(HistoryRecord), note_first,
                    &filler->end_us, error)) {
        return false;
    }
    const uint64_t pause_us = filler->days * G_TIME_SPAN_DAY / filler->jobs;
    const uint32_t first_job = filler->counters.last_job + 1;
    for (uint64_t done = 0; done < filler->jobs;) {
        g_autoptr(SpoolBatch) batch = spool_batch_new();
        if (done == 0) {
            add_specs(filler, batch);
        }
        for (uint64_t end = MIN(done + JOBS_PER_COMMIT, filler->jobs); done < end; done++) {
            add_job(filler, batch, filler->end_us - (filler->jobs - done) * pause_us);
        }
        spool_batch_put(batch, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), &filler->counters);
        if (!spool_commit(filler->spool, batch, error)) {
            return false;
        }
    }
    printf("%u %u\n", first_job, filler->counters.last_job);
    return spool_sweep(filler->spool, error);
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        g_printerr("usage: fill-history SPOOL JOBS USERS DAYS\n");
        return EXIT_FAILURE;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GError) error = NULL;
    Filler filler = {.random = random};
    bool filled = g_ascii_string_to_unsigned(argv[2], 10, 1, 1000000000, &filler.jobs, &error) &&
                  g_ascii_string_to_unsigned(argv[3], 10, 1, 100000, &filler.users, &error) &&
                  g_ascii_string_to_unsigned(argv[4], 10, 1, 10000, &filler.days, &error) &&
                  (filler.spool = spool_open(argv[1], &error)) && fill(&filler, &error);
    spool_close(filler.spool);
    if (!filled) {
        g_printerr("fill-history: %s\n", error->message);
    }
    return filled ? EXIT_SUCCESS : EXIT_FAILURE;
}
