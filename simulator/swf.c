#include "simulator/swf.h"

#include "common/job_spec.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

enum { SUBMIT = 1, WAIT, RUN, USED_CORES, ASKED_CORES = 7, LIMIT, USER = 11, GROUP, FIELDS = 18 };
enum { MOST_LINE = 4096, MOST_JOBS = 20000000 };

/* A trace counts from 0, which the scheduler takes for no time at all. */
static const int64_t origin_ms = 1000;

static bool read_fields(const char *line, int64_t fields[FIELDS], GError **error)
{
    static const double most = 1e12;
    int count = 0;
    for (const char *at = line; *(at += strspn(at, " \t")); count++) {
        char *end = NULL;
        double number = g_ascii_strtod(at, &end);
        if (end == at || !strchr(" \t", *end) || !(fabs(number) < most)) {
            return error_set(error, ROTA_ERROR_INVALID, "field %d is no number below %g", count + 1,
                             most);
        }
        fields[MIN(count, FIELDS - 1)] = (int64_t)number;
        at = end;
    }
    return count == FIELDS ||
           error_set(error, ROTA_ERROR_INVALID,
                     "a job has %d fields in the Standard Workload Format, and this one has %d",
                     FIELDS, count);
}

static bool read_job(Workload *workload, const char *line, GError **error)
{
    int64_t fields[FIELDS] = {0};
    if (!read_fields(line, fields, error)) {
        return false;
    }
    if (workload->jobs.len == MOST_JOBS) {
        return error_set(error, ROTA_ERROR_LIMIT, "a trace has at most %d jobs", MOST_JOBS);
    }
    int64_t cores = fields[ASKED_CORES] > 0 ? fields[ASKED_CORES] : fields[USED_CORES];
    if (cores <= 0 || fields[RUN] < 0 || fields[SUBMIT] < 0) {
        workload->unusable++;
        return true;
    }
    Range count = {MIN(cores, MAX_TASK), MIN(cores, MAX_TASK), 1};
    const Needs needs = {.task_counts = {1, &count}, .runtime_s = MAX(fields[LIMIT], 0)};
    g_autofree char *user = g_strdup_printf("user%" PRId64, MAX(fields[USER], 0));
    g_autofree char *group =
        fields[GROUP] < 0 ? g_strdup("") : g_strdup_printf("group%" PRId64, fields[GROUP]);
    *WIRE_PUSH(&workload->jobs) = (Work){origin_ms + fields[SUBMIT] * 1000,
                                         fields[RUN] * 1000,
                                         workload_needs(workload, &needs),
                                         workload_string(workload, user),
                                         workload_groups(workload, group),
                                         .account = workload_string(workload, group),
                                         .reruns = true,
                                         .line = g_string_chunk_insert(workload->strings, line)};
    return true;
}

static void read_comment(Workload *workload, const char *line)
{
    static const char key[] = "MaxProcs:";
    const char *text = line + strspn(line, "; \t");
    if (g_str_has_prefix(text, key)) {
        workload->cores = g_ascii_strtoll(text + strlen(key), NULL, 10);
    }
    g_string_append_printf(workload->header, "%s\n", line);
}

static bool read_lines(gzFile file, const char *path, Workload *workload, GError **error)
{
    char buffer[MOST_LINE + 3];
    for (guint number = 1; gzgets(file, buffer, sizeof buffer); number++) {
        bool is_whole = strchr(buffer, '\n') || gzeof(file);
        char *line = g_strstrip(buffer + (g_str_has_prefix(buffer, "\xef\xbb\xbf") ? 3 : 0));
        if (!is_whole) {
            error_fill(error, ROTA_ERROR_LIMIT, NULL, "a line is text of at most %d bytes",
                       MOST_LINE);
        } else if (*line == ';') {
            read_comment(workload, line);
        }
        if (!is_whole || (*line && *line != ';' && !read_job(workload, line, error))) {
            int status = Z_OK;
            gzerror(file, &status);
            g_prefix_error(error, "%s:%u: %s", path, number,
                           status == Z_OK ? "" : "the file is cut short or damaged: ");
            return false;
        }
    }
    int status = Z_OK;
    const char *message = gzerror(file, &status);
    return status == Z_OK || error_set(error, ROTA_ERROR_INVALID, "can't read %s", message);
}

bool swf_read(const char *path, Workload *workload, GError **error)
{
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        return error_set_errno(error, "can't open %s", path);
    }
    bool read = read_lines(file, path, workload, error);
    gzclose(file);
    return read;
}

/* ---- Writing ---- */

static guint number_of(GHashTable *numbers, const char *name)
{
    if (!g_hash_table_contains(numbers, name)) {
        g_hash_table_insert(numbers, (void *)name,
                            GUINT_TO_POINTER(g_hash_table_size(numbers) + 1));
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
}

static void write_trace_line(FILE *file, const char *line, int64_t wait_s)
{
    const char *wait = line;
    for (int field = 0; field < WAIT; field++) {
        wait += strcspn(wait, " \t");
        wait += strspn(wait, " \t");
    }
    fprintf(file, "%.*s%" PRId64 "%s\n", (int)(wait - line), line, wait_s,
            wait + strcspn(wait, " \t"));
}

bool swf_write(const char *path, const Workload *workload, const Replayed *schedule, GError **error)
{
    FILE *file = fopen(path, "we");
    if (!file) {
        return error_set_errno(error, "can't write %s", path);
    }
    fputs(workload->header->str, file);
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) accounts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < workload->jobs.len; i++) {
        const Work *work = &workload->jobs.val[i];
        int64_t start_ms = schedule->results[i].start_ms;
        int64_t wait_s = start_ms == 0 ? -1 : (start_ms - work->submit_ms) / 1000;
        if (work->line) {
            write_trace_line(file, work->line, wait_s);
            continue;
        }
        uint64_t slots = needs_least_slots(work->needs);
        fprintf(file,
                "%u %" PRId64 " %" PRId64 " %" PRId64 " %" PRIu64 " -1 -1 %" PRIu64 " %" PRId64
                " -1 -1 %u %u -1 -1 -1 -1 -1\n",
                i + 1, (work->submit_ms - workload->jobs.val[0].submit_ms) / 1000, wait_s,
                work->length_ms / 1000, slots, slots, schedule->results[i].limit_s,
                number_of(users, work->user), number_of(accounts, work->account));
    }
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) || error_set_errno(error, "can't write %s", path);
}
