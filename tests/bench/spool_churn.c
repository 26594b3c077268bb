/* spool-churn FOLDER WAITING RUNNING JOBS SPREAD - what a job's life costs the spool alone.
 *
 * It fills an empty folder, passes JOBS jobs through at up to 10,000 a second, is killed, and opens
 * and reads the spool again. Each job that starts or ends is one of the SPREAD oldest, at random.
 */
#include "qmaster/jobs/history.h"
#include "qmaster/server/tokens.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { USERS = 1000, JOBS_PER_COMMIT = 50, COMMIT_US = 5000, JOBS_PER_FILL = 20000 };

typedef struct {
    uint32_t *ids; /* from `first` on */
    guint first;
    guint end;
} Line;

typedef struct {
    Spool *spool;
    SpoolBatch *batch;
    Tokens *tokens;
    Counters counters;
    Line waiting;
    Line running;
    guint spread;
} Churn;

static double seconds_of(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static uint32_t take(const Churn *churn, Line *line)
{
    uint32_t *first = &line->ids[line->first];
    uint32_t *chosen =
        first + g_random_int_range(0, (int)MIN(churn->spread, line->end - line->first));
    uint32_t job = *chosen;
    *chosen = *first;
    line->first++;
    return job;
}

static void save_job(Churn *churn, uint32_t job, uint32_t phase)
{
    const JobRecord record = {1, phase == PHASE_RUNNING,    job, 1, 2, 3,
                              4, {1, &(TaskSpan){1, phase}}};
    spool_batch_put(churn->batch, TABLE_JOBS, (SpoolKey){job}, WIRE(JobRecord), &record);
}

static void submit(Churn *churn)
{
    uint32_t job = churn->waiting.ids[churn->waiting.end++] = ++churn->counters.last_job;
    TokenRecord token = {0};
    memcpy(token.token, &job, sizeof job);
    tokens_add(churn->tokens, &token, job, (int64_t)job * 100);
    save_job(churn, job, PHASE_WAITING);
}

static void start(Churn *churn)
{
    uint32_t job = churn->running.ids[churn->running.end++] = take(churn, &churn->waiting);
    const RunRecord run = {{job, 1, 1}, .placement = {"all.q", "", {1, &(Share){"node1234", 1}}}};
    spool_batch_put(churn->batch, TABLE_RUNS, (SpoolKey){job, 1}, WIRE(RunRecord), &run);
    save_job(churn, job, PHASE_RUNNING);
}

static void end(Churn *churn)
{
    uint32_t job = take(churn, &churn->running);
    char user[16];
    g_snprintf(user, sizeof user, "user%u", job % USERS);
    Running running = {1, .placement = {"all.q", "", {1, &(Share){"node1234", 1}}}};
    const JobView view = {job,
                          .owner = {1, 1, user, "users"},
                          .submit_host = "login1",
                          .tasks = {1, &(Range){1, 1, 1}},
                          .running = &running,
                          .ending = &(Ending){{END_EXITED}}};
    history_put(churn->batch, ++churn->counters.last_history, &(HistoryRecord){1, view});
    spool_batch_put(churn->batch, TABLE_FATES, (SpoolKey){job}, WIRE(FateRecord),
                    &(FateRecord){.spans = {1, &(TaskSpan){1, PHASE_SUCCEEDED}}});
    spool_batch_put(churn->batch, TABLE_USAGE, (SpoolKey){job % USERS}, WIRE(UsageRecord),
                    &(UsageRecord){job % USERS, user, .as_of_ms = job, .slot_s = job});
    spool_batch_delete(churn->batch, TABLE_RUNS, (SpoolKey){job, 1});
    spool_batch_delete(churn->batch, TABLE_JOBS, (SpoolKey){job});
}

static void insist(bool succeeded, GError **error)
{
    if (!succeeded) {
        g_printerr("spool-churn: %s\n", (*error)->message);
        exit(EXIT_FAILURE);
    }
}

/* Returns the milliseconds that it took. */
static double commit(Churn *churn)
{
    GError *error = NULL;
    tokens_save(churn->tokens, churn->batch, (int64_t)churn->counters.last_job * 100);
    spool_batch_put(churn->batch, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters), &churn->counters);
    double began_s = seconds_of(CLOCK_MONOTONIC);
    insist(spool_commit(churn->spool, churn->batch, &error), &error);
    spool_batch_free(churn->batch);
    churn->batch = spool_batch_new();
    return (seconds_of(CLOCK_MONOTONIC) - began_s) * 1000;
}

static int compare_times(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

static void print_times(const char *what, double *times_ms, guint count)
{
    qsort(times_ms, count, sizeof *times_ms, compare_times);
    printf("%s, ms: median %.2f, 99th percentile %.2f, longest %.2f\n", what, times_ms[count / 2],
           times_ms[count * 99 / 100], times_ms[count - 1]);
}

static void pass_jobs(Churn *churn, guint commits)
{
    g_autofree double *times_ms = g_new(double, commits);
    const int64_t began_us = g_get_monotonic_time();
    const double cpu_s = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
    for (guint i = 0; i < commits; i++) {
        for (guint k = 0; k < JOBS_PER_COMMIT; k++) {
            submit(churn);
            start(churn);
            end(churn);
        }
        times_ms[i] = commit(churn);
        int64_t ahead_us = began_us + (int64_t)i * COMMIT_US - g_get_monotonic_time();
        g_usleep(MAX(ahead_us, 0));
    }
    const double jobs = (double)commits * JOBS_PER_COMMIT;
    printf("%.0f jobs a second, and %.1f microseconds of CPU for each\n",
           jobs * 1e6 / (double)(g_get_monotonic_time() - began_us),
           (seconds_of(CLOCK_PROCESS_CPUTIME_ID) - cpu_s) * 1e6 / jobs);
    print_times("a group commit", times_ms, commits);
}

static void live(const char *folder, guint waiting, guint running, guint jobs, guint spread)
{
    enum { LONE = 200 };
    GError *error = NULL;
    const guint all = LONE + waiting + running + jobs;
    Churn churn = {spool_open(folder, &error), spool_batch_new(),      tokens_new(), {0},
                   {g_new(uint32_t, all)},     {g_new(uint32_t, all)}, spread};
    insist(churn.spool, &error);
    double times_ms[LONE];
    for (guint i = 0; i < LONE; i++) {
        submit(&churn);
        times_ms[i] = commit(&churn);
    }
    print_times("a lone submit", times_ms, LONE);
    for (guint i = 1; i <= waiting + running; i++) {
        submit(&churn);
        if (i > waiting) {
            start(&churn);
        }
        if (i % JOBS_PER_FILL == 0 || i == waiting + running) {
            commit(&churn);
        }
    }
    pass_jobs(&churn, jobs / JOBS_PER_COMMIT);
}

static ScanStep count(G_GNUC_UNUSED SpoolKey key, G_GNUC_UNUSED void *value, void *records,
                      G_GNUC_UNUSED GError **error)
{
    ++*(guint *)records;
    return SCAN_GO_ON;
}

static void recover(const char *folder)
{
    GError *error = NULL;
    const double began_s = seconds_of(CLOCK_MONOTONIC);
    g_autoptr(Spool) spool = spool_open(folder, &error);
    insist(spool, &error);
    const double opened_s = seconds_of(CLOCK_MONOTONIC);
    const double opened_cpu_s = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
    guint records = 0;
    insist(
        spool_scan(spool, TABLE_JOBS, (SpoolKey){0}, WIRE(JobRecord), count, &records, &error) &&
            spool_scan(spool, TABLE_RUNS, (SpoolKey){0}, WIRE(RunRecord), count, &records, &error),
        &error);
    printf("opened in %.2f s (%.2f of CPU); read %u jobs and runs in %.2f s (%.2f of CPU)\n",
           opened_s - began_s, opened_cpu_s, records, seconds_of(CLOCK_MONOTONIC) - opened_s,
           seconds_of(CLOCK_PROCESS_CPUTIME_ID) - opened_cpu_s);
}

int main(int argc, char **argv)
{
    guint64 numbers[4] = {0};
    if (argc != 2 + G_N_ELEMENTS(numbers)) {
        g_printerr("usage: spool-churn FOLDER WAITING RUNNING JOBS SPREAD\n");
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        GError *error = NULL;
        insist(g_ascii_string_to_unsigned(argv[2 + i], 10, JOBS_PER_COMMIT, 100000000, &numbers[i],
                                          &error),
               &error);
    }
    pid_t child = fork();
    if (child == 0) {
        live(argv[1], numbers[0], numbers[1], numbers[2], numbers[3]);
        fflush(stdout);
        raise(SIGKILL);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFSIGNALED(status)) {
        return EXIT_FAILURE;
    }
    recover(argv[1]);
    return EXIT_SUCCESS;
}
