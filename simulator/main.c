/* rota-simulate, which `rota simulate` runs: it holds the scheduler, and `rota` need not. */
#include "common/text.h"
#include "common/units.h"
#include "simulator/chart.h"
#include "simulator/ground.h"
#include "simulator/history.h"
#include "simulator/swf.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, DAY_MS = 86400000, MOST_TRIALS = 2 };

typedef struct {
    gint64 cores;
    char *configs[MOST_TRIALS];
    char *out;
    char *svg;
    gboolean history;
    gint days;
    gboolean progress;
    GStrv operands;
} Options;

typedef struct {
    const char *name;
    guint jobs;
    int percent; /* as last shown; -1 to show none */
} ReplayProgress;

static void options_clear(Options *options)
{
    g_free(options->configs[0]);
    g_free(options->configs[1]);
    g_free(options->out);
    g_free(options->svg);
    g_strfreev(options->operands);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

G_GNUC_PRINTF(1, 2)
static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *shown = text_printable(message);
    fprintf(stderr, "%s: %s\n", g_get_prgname(), shown);
}

static bool parse(Options *options, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"cores", 0, 0, G_OPTION_ARG_INT64, &options->cores,
         "the cluster's size, if the trace's MaxProcs is not", "N"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &options->configs[0],
         "apply this configuration first", "FILE"},
        {"compare", 0, 0, G_OPTION_ARG_FILENAME, &options->configs[1],
         "replay with this one too, and show both", "FILE"},
        {"history", 0, 0, G_OPTION_ARG_NONE, &options->history,
         "replay the cluster's own jobs on its own hosts, in place of a trace", NULL},
        {"days", 0, 0, G_OPTION_ARG_INT, &options->days, "of that history, only the last N", "N"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &options->out,
         "write the first schedule as a trace with its waits", "FILE"},
        {"svg", 0, 0, G_OPTION_ARG_FILENAME, &options->svg, "draw the outcome", "FILE"},
        {"progress", 0, 0, G_OPTION_ARG_NONE, &options->progress,
         "show progress even with no terminal", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->operands, NULL,
         "[TRACE]"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- replay jobs with Rota's scheduler");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error)) {
        return false;
    }
    if ((options->operands ? g_strv_length(options->operands) : 0) != !options->history) {
        return error_set(error, ROTA_ERROR_INVALID, "name one trace, or give --history");
    }
    if (options->history ? options->cores != 0 : options->days != 0) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "--cores is for a trace, and --days for --history");
    }
    return (options->cores >= 0 && options->cores <= MAX_TASK && options->days >= 0) ||
           error_set(error, ROTA_ERROR_INVALID, "--cores and --days take a number from 1 to %d",
                     MAX_TASK);
}

static bool load(const Options *options, Ground *ground, Workload *workload, GError **error)
{
    if (options->history) {
        g_autoptr(Client) client = client_new();
        int64_t since_ms = options->days ? units_now_ms() - (int64_t)options->days * DAY_MS : 0;
        if (!ground_fetch(ground, client, error) ||
            !history_fetch(client, since_ms, workload, error)) {
            return false;
        }
    } else if (swf_read(options->operands[0], workload, error)) {
        ground_imagine(ground,
                       options->cores ? options->cores : CLAMP(workload->cores, 0, MAX_TASK));
    } else {
        return false;
    }
    if (workload->unusable > 0) {
        say("left out %u jobs that lack a run time or a size", workload->unusable);
    }
    workload_sort(workload);
    return workload->jobs.len > 0 ||
           error_set(error, ROTA_ERROR_INVALID, "there are no jobs to replay");
}

static void show_progress(const Happening *happening, void *data)
{
    ReplayProgress *progress = data;
    int percent = (int)((uint64_t)happening->job * 100 / progress->jobs);
    if (happening->what == HAPPENED_REST && progress->percent >= 0 && percent > progress->percent) {
        g_autofree char *name = text_printable(progress->name);
        progress->percent = percent;
        fprintf(stderr, "\r%s: %d%% of %u jobs%s", name, percent, progress->jobs,
                percent == 100 ? "\n" : "");
    }
}

static bool build(const Options *options, const Ground *ground, const char *path, Cluster **cluster,
                  GError **error)
{
    *cluster = ground_build(ground, path, error);
    if (*cluster && ground_find_unsimulated(*cluster)) {
        say("%s are not simulated", ground_find_unsimulated(*cluster));
    }
    return *cluster &&
           (options->cores == 0 || (*cluster)->policy.all_slots == options->cores ||
            error_set(error, ROTA_ERROR_INVALID,
                      "the hosts of %s have %" PRId64 " slots; leave --cores out to use them", path,
                      (*cluster)->policy.all_slots));
}

static bool simulate(const Options *options, Trial trials[MOST_TRIALS], GError **error)
{
    g_auto(Ground) ground = {0};
    g_autoptr(Workload) workload = workload_new();
    g_autoptr(Cluster) first = NULL;
    g_autoptr(Cluster) second = NULL;
    guint count = options->configs[1] ? 2 : 1;
    if (!load(options, &ground, workload, error) ||
        !build(options, &ground, options->configs[0], &first, error) ||
        (count == 2 && !build(options, &ground, options->configs[1], &second, error))) {
        return false;
    }
    for (guint i = 0; i < count; i++) {
        Trial *trial = &trials[i];
        trial->name = text_or(options->configs[i], options->history ? "current" : "default");
        ReplayProgress progress = {trial->name, workload->jobs.len,
                                   options->progress || isatty(STDERR_FILENO) ? 0 : -1};
        Cluster *cluster = i == 0 ? g_steal_pointer(&first) : g_steal_pointer(&second);
        trial->schedule = replay(cluster, workload, show_progress, &progress);
        trial_summarise(trial, workload);
        if (trial->schedule.first_refusal) {
            say("%s: some jobs never ran. Of the first: %s", trial->name,
                trial->schedule.first_refusal);
        }
    }
    bool written =
        (!options->out || swf_write(options->out, workload, &trials[0].schedule, error)) &&
        (!options->svg || chart_write(options->svg, trials, count, error));
    trials_print(trials, count);
    return written && ((fflush(stdout) == 0 && !ferror(stdout)) ||
                       error_set_errno(error, "can't write the output"));
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_set_prgname("rota simulate");
    g_auto(Options) options = {0};
    g_autoptr(GError) error = NULL;
    if (!parse(&options, argc, argv, &error)) {
        say("%s; see \"rota simulate --help\"", error->message);
        return EXIT_USAGE;
    }
    Trial trials[MOST_TRIALS] = {0};
    bool succeeded = simulate(&options, trials, &error);
    trial_clear(&trials[0]);
    trial_clear(&trials[1]);
    if (!succeeded) {
        say("%s", error->message);
    }
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
