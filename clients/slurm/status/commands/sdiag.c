/* sdiag - the qmaster's counters, in Slurm's dialect. */
#include "clients/slurm/status/job_search.h"
#include "common/spread.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    bool resets;
    bool by_number;
    bool by_time;
    bool by_mean_time;
} Sdiag;

#define AT(field) offsetof(Sdiag, field)
static const Switch switches[] = {
    {"all", 'a', NULL, take_nothing, 0, "all the figures, as always"},
    {"cluster", 'M', "CLUSTER", take_cluster, 0, "this cluster"},
    {"clusters", 0, "CLUSTER", take_cluster, 0, "the same"},
    {"reset", 'r', NULL, take_flag, AT(resets), "count from zero again; for operators"},
    {"sort-by-id", 'i', NULL, take_flag, AT(by_number), "order the calls by procedure or uid"},
    {"sort-by-time", 't', NULL, take_flag, AT(by_time), "by their time in all"},
    {"sort-by-time2", 'T', NULL, take_flag, AT(by_mean_time), "by their mean time"},
};

static const Command command = {"sdiag", DIALECT_SLURM, switches, G_N_ELEMENTS(switches)};

static uint64_t microseconds(double time_s, uint64_t count)
{
    return (uint64_t)(time_s * G_USEC_PER_SEC) / MAX(count, 1);
}

static void print_moment(const char *label, int64_t time_ms)
{
    printf("%s%s (%" PRId64 ")\n", label, brief_time("%a %b %d %H:%M:%S %Y", time_ms).text,
           time_ms / 1000);
}

static void print_count(const char *label, uint64_t count)
{
    printf("%s%" PRIu64 "\n", label, count);
}

static void print_jobs(const Statistics *statistics, uint64_t waiting)
{
    const Counts *counts = &statistics->counts;
    print_count("Connections:          ", statistics->connections);
    print_count("\nJobs submitted: ", counts->submitted);
    print_count("Jobs started:   ", counts->started);
    print_count("Jobs completed: ", counts->succeeded);
    print_count("Jobs canceled:  ", counts->cancelled);
    print_count("Jobs failed:    ", counts->failed);
    print_moment("\nJob states ts:  ", statistics->now_ms);
    print_count("Jobs pending:   ", waiting);
    print_count("Jobs running:   ", statistics->running_tasks);
}

static void print_cycles(const Statistics *statistics, uint64_t ready)
{
    const Counts *counts = &statistics->counts;
    const uint64_t cycles = spread_count(&counts->passes);
    puts("\nMain schedule statistics (microseconds):");
    print_count("\tLast cycle:   ", microseconds(counts->passes.last_s, 1));
    print_count("\tMax cycle:    ", microseconds(counts->passes.most_s, 1));
    print_count("\tTotal cycles: ", cycles);
    print_count("\tMean cycle:   ", microseconds(counts->passes.sum_s, cycles));
    print_count("\tMean depth cycle:  ", counts->tries / MAX(cycles, 1));
    print_count("\tCycles per minute: ",
                cycles * 60000 / MAX(statistics->now_ms - statistics->since_ms, 60000));
    print_count("\tLast queue length: ", ready);

    const uint64_t commits = spread_count(&counts->commits);
    puts("\nCommit statistics (microseconds):");
    print_count("\tLast commit:   ", microseconds(counts->commits.last_s, 1));
    print_count("\tMax commit:    ", microseconds(counts->commits.most_s, 1));
    print_count("\tTotal commits: ", commits);
    print_count("\tMean commit:   ", microseconds(counts->commits.sum_s, commits));
}

static double sort_key(const CallFigures *figures, const Sdiag *sdiag)
{
    return sdiag->by_number      ? -(double)figures->number
           : sdiag->by_time      ? figures->sum_s
           : sdiag->by_mean_time ? figures->sum_s / (double)MAX(figures->count, 1)
                                 : (double)figures->count;
}

static int compare_calls(const void *one, const void *other, void *sdiag)
{
    const double difference = sort_key(other, sdiag) - sort_key(one, sdiag);
    return (difference > 0) - (difference < 0);
}

static void print_calls(CallFiguresList *calls, bool of_users, Sdiag *sdiag)
{
    printf("\nRemote Procedure Call statistics by %s\n", of_users ? "user" : "message type");
    g_qsort_with_data(calls->val, (int)calls->len, sizeof *calls->val, compare_calls, sdiag);
    WIRE_EACH (figures, calls) {
        putchar('\t');
        print_cell(figures->name, of_users ? 16 : 40, CELL_LEFT);
        printf("(%*u) count:%-6" PRIu64 " ave_time:%-6" PRIu64 " total_time:%" PRIu64 "\n",
               of_users ? 8 : 5, figures->number, figures->count,
               microseconds(figures->sum_s, figures->count), microseconds(figures->sum_s, 1));
    }
}

static bool run(Sdiag *sdiag, GError **error)
{
    g_autoptr(Client) client = client_new();
    g_auto(Statistics) statistics = {0};
    if (!client_call(client, sdiag->resets ? PROC_RESET_STATISTICS : PROC_GET_STATISTICS, NULL,
                     &statistics, error)) {
        return false;
    }
    if (sdiag->resets) {
        puts("Reset scheduling statistics");
        return true;
    }
    uint64_t ready = 0;
    uint64_t blocked = 0;
    WIRE_EACH (class, &statistics.classes) {
        ready += class->ready_tasks;
        blocked += class->blocked_tasks;
    }
    print_rule('*', 55);
    print_moment("sdiag output at ", statistics.now_ms);
    print_moment("Data since      ", statistics.since_ms);
    print_rule('*', 55);
    print_jobs(&statistics, ready + blocked);
    print_cycles(&statistics, ready);
    print_calls(&statistics.procedures, false, sdiag);
    print_calls(&statistics.users, true, sdiag);
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Sdiag sdiag = {0};
    const bool succeeded =
        command_parse(&command, argv, &sdiag, NULL, &error) && run(&sdiag, &error);
    return command_finish(&command, succeeded, error);
}
