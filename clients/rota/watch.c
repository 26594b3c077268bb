/* rota watch - follows a job's output, or an array's progress, to its end. */
#include "clients/console.h"
#include "clients/report/job_row.h"
#include "clients/rota/commands.h"
#include "clients/waiting.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The pause between two looks grows, and follows the time that the qmaster takes to answer. */
enum { FIRST_PAUSE_US = 50 * 1000, LAST_PAUSE_US = G_USEC_PER_SEC, REST_FACTOR = 20 };
enum { WIDEST_BAR = 40 };

typedef struct {
    char *path;
    off_t offset;
    bool was_read;
} Tail;

typedef struct {
    uint32_t id;
    bool is_known;
    bool is_array; /* and the id is not that of one of its tasks */
    uint64_t tasks, waiting, running, stuck, failed;
    char *reason; /* why it waits */
    char *said;   /* the last line of progress */
    Tail tails[2];
    int status;
    char *verdict; /* how the task with that status ended */
} Watch;

static void watch_clear(Watch *watch)
{
    g_free(watch->reason);
    g_free(watch->said);
    g_free(watch->verdict);
    g_free(watch->tails[0].path);
    g_free(watch->tails[1].path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watch, watch_clear)

static char *path_below(const JobRow *row, const char *folder, const char *template)
{
    g_autofree char *path = row_fill_path(row, template, row->spec->dialect);
    return *path == '/' ? g_steal_pointer(&path) : g_build_filename(folder, path, NULL);
}

/* Where the shepherd puts a stream, or NULL if that is no file. */
static char *stream_path(const JobRow *row, const Stream *stream)
{
    const char *template = stream->path;
    WIRE_EACH (choice, &stream->host_paths) {
        template = g_str_equal(choice->name, row_first_host(row)) ? choice->value : template;
    }
    if (row->spec->attachment || (!text_is_set(template) && !text_is_set(stream->file_name))) {
        return NULL;
    }
    const struct passwd *owner = getpwuid(row->view->owner.uid);
    g_autofree char *home = g_strdup(owner ? owner->pw_dir : "/");
    g_autofree char *folder = path_below(row, home, row->spec->workdir);
    g_autofree char *path = path_below(row, folder, template);
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? path_below(row, path, stream->file_name)
                                                 : g_steal_pointer(&path);
}

static void learn(Watch *watch, const JobRow *row)
{
    watch->is_known = true;
    watch->is_array = job_spec_is_array(row->spec) && row->view->job == watch->id;
    watch->tasks = watch->is_array ? ranges_count(&row->spec->tasks) : 1;
    if (!watch->is_array && row->view->running && !watch->tails[0].path && !watch->tails[1].path) {
        watch->tails[0].path = stream_path(row, &row->spec->output);
        watch->tails[1].path = row->spec->join_output ? NULL : stream_path(row, &row->spec->error);
        if (g_strcmp0(watch->tails[0].path, watch->tails[1].path) == 0) {
            g_clear_pointer(&watch->tails[1].path, g_free);
        }
    }
}

static void count_live(const JobRow *row, void *data)
{
    Watch *watch = data;
    const Waiting *waiting = row->view->waiting;
    uint64_t count = ranges_count(&row->view->tasks);
    learn(watch, row);
    *(waiting ? &watch->waiting : &watch->running) += count;
    if (waiting) {
        watch->stuck += waiting->error ? count : 0;
        text_set(&watch->reason, waiting->reason);
    }
}

static char *describe(const Outcome *outcome)
{
    static const char *const causes[] = {
        [END_CANCELLED] = "was cancelled",     [END_TIMEOUT] = "reached its time limit",
        [END_LOST] = "was lost with its host", [END_TOO_LATE] = "could not end by its deadline",
        [END_PREEMPTED] = "was preempted",     [END_OUT_OF_MEMORY] = "ran out of memory",
    };
    if (outcome->cause != END_EXITED) {
        const char *cause = outcome->cause < G_N_ELEMENTS(causes) ? causes[outcome->cause] : NULL;
        return cause ? g_strdup(cause) : g_strconcat("failed: ", outcome->message, NULL);
    }
    return outcome->signal ? g_strdup_printf("was killed by signal %d", outcome->signal)
                           : g_strdup_printf("exited with status %d", outcome->exit_status);
}

static void count_ended(const JobRow *row, void *data)
{
    Watch *watch = data;
    const Ending *ending = row->view->ending;
    learn(watch, row);
    if (!ending || ending->waits_again) {
        return;
    }
    int status = job_exit_status(&ending->outcome);
    watch->failed += status ? ranges_count(&row->view->tasks) : 0;
    if (status > watch->status) {
        watch->status = status;
        g_free(watch->verdict);
        watch->verdict = describe(&ending->outcome);
    }
}

/* It is opened each time, as NFS shows another host's writes for certain only then. */
static void copy_news(Tail *tail, FILE *out)
{
    int fd = tail->path ? open(tail->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
    struct stat status = {0};
    if (fd < 0) {
        return;
    }
    tail->was_read = true;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        char buffer[65536];
        tail->offset = status.st_size < tail->offset ? 0 : tail->offset;
        for (ssize_t got = 0; tail->offset < status.st_size &&
                              (got = pread(fd, buffer, sizeof buffer, tail->offset)) > 0;
             tail->offset += got) {
            fwrite(buffer, 1, got, out);
        }
        fflush(out);
    }
    close(fd);
}

/* On a terminal it is one line that is drawn again, and otherwise a line for each change. */
static void show_bar(Watch *watch, bool is_last)
{
    uint64_t done = watch->tasks - MIN(watch->waiting + watch->running, watch->tasks);
    g_autofree char *counts =
        g_strdup_printf("%" G_GUINT64_FORMAT "/%" G_GUINT64_FORMAT " ended, %" G_GUINT64_FORMAT
                        " running, %" G_GUINT64_FORMAT " waiting",
                        done, watch->tasks, watch->running, watch->waiting);
    struct winsize size = {0};
    bool is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
    int columns = size.ws_col ? size.ws_col - 1 : G_MAXINT16;
    int width = CLAMP(columns - (int)strlen(counts) - 3, 0, WIDEST_BAR);
    g_autofree char *bar = g_strnfill(width, '.');
    memset(bar, '>', (done + watch->running) * width / MAX(watch->tasks, done + watch->running));
    memset(bar, '#', done * width / watch->tasks);
    g_autofree char *line = g_strdup_printf("[%s] %s", bar, counts);
    if (is_terminal) {
        printf("\r%.*s\033[K%s", columns, line, is_last ? "\n" : "");
    } else if (g_strcmp0(line, watch->said) != 0) {
        puts(line);
    }
    text_set(&watch->said, line);
    fflush(stdout);
}

static void show(Watch *watch, bool is_last)
{
    if (watch->is_array) {
        show_bar(watch, is_last);
        return;
    }
    copy_news(&watch->tails[0], stdout);
    copy_news(&watch->tails[1], stderr);
    if (!is_last && watch->waiting && g_strcmp0(watch->reason, watch->said) != 0) {
        console_say(stderr, "job %u waits: %s", watch->id, watch->reason);
        text_set(&watch->said, watch->reason);
    }
}

static bool follow(Watch *watch, Client *client, GError **error)
{
    const JobQuery query = {.jobs = {1, &watch->id}};
    for (int64_t pause_us = FIRST_PAUSE_US;; pause_us = MIN(pause_us * 3 / 2, LAST_PAUSE_US)) {
        int64_t start_us = g_get_monotonic_time();
        watch->waiting = watch->running = watch->stuck = 0;
        if (!listing_walk(client, PROC_LIST, &query, count_live, watch, error)) {
            return false;
        }
        if (watch->running == 0 && watch->waiting == watch->stuck) {
            break;
        }
        int64_t took_us = g_get_monotonic_time() - start_us;
        client_set_patience(client, -1);
        show(watch, false);
        if (ferror(stdout)) {
            return error_set_errno(error, "can't write the output");
        }
        g_usleep(CLAMP(REST_FACTOR * took_us, pause_us, 5 * (int64_t)LAST_PAUSE_US));
    }
    if (!listing_walk(client, PROC_HISTORY, &query, count_ended, watch, error)) {
        return false;
    }
    if (!watch->is_known) {
        return error_set(error, ROTA_ERROR_NO_JOB, "there is no job %u", watch->id);
    }
    show(watch, true);
    return !watch->stuck ||
           error_set(error, ROTA_ERROR_WRONG_STATE, "job %u waits in the error state: %s",
                     watch->id, watch->reason);
}

int rota_watch_main(int argc, char **argv)
{
    g_auto(Watch) watch = {0};
    if (!command_parse(&argc, &argv, "JOB", NULL)) {
        return EXIT_USAGE;
    }
    if (argc != 2 || !job_id_parse(argv[1], &watch.id)) {
        return command_misused("it takes the id of one job");
    }
    g_autoptr(Client) client = client_new();
    g_autoptr(GError) error = NULL;
    if (!follow(&watch, client, &error)) {
        return command_fail(error);
    }
    if (watch.tails[0].path && !watch.tails[0].was_read) {
        console_say(stderr, "its output file %s can't be read on this host", watch.tails[0].path);
    }
    if (watch.verdict && watch.is_array) {
        console_say(stderr,
                    "job %u: %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " tasks failed; one %s",
                    watch.id, watch.failed, watch.tasks, watch.verdict);
    } else if (watch.verdict) {
        console_say(stderr, "job %u %s", watch.id, watch.verdict);
    }
    return watch.status;
}
