/* Finds a job, and the jobs at the root of its dependencies. */
#include "clients/rota/why/why.h"

#include "clients/console.h"
#include "common/ranges.h"

enum { MOST_JOBS_FOLLOWED = 100000, MOST_ROOTS = 3, MOST_HOPS_SHOWN = 12, MOST_KINDS_SHOWN = 4 };

static bool has_task(const JobRow *row, const void *question)
{
    const Question *asked = question;
    return !asked->names_task || ranges_contain(&row->view->tasks, asked->task);
}

static bool fetch(const Question *question, uint32_t procedure, Listing *rows, GError **error)
{
    uint32_t job = question->job;
    const JobQuery query = {.jobs = {1, &job}, .forecast = true};
    bool fetched = listing_fetch(rows, question->client, procedure, &query, error);
    listing_filter(rows, has_task, question);
    return fetched;
}

/* ---- One job ---- */

static bool has_succeeded(const JobRow *row)
{
    const Outcome *outcome = &row->view->ending->outcome;
    return outcome->cause == END_EXITED && outcome->exit_status == 0 && outcome->signal == 0;
}

/* Of an array the first task that failed tells the most, and else the last. */
static void tell_history(FILE *out, const Listing *history)
{
    const JobRow *failed = NULL;
    uint64_t counts[2] = {0};
    WIRE_EACH (row, history) {
        if (!row->view->ending->waits_again) {
            counts[has_succeeded(row)] += ranges_count(&row->view->tasks);
            failed = failed || has_succeeded(row) ? failed : row;
        }
    }
    if (counts[false] + counts[true] > 1) {
        console_say(out,
                    "Of the tasks of job %u, %" G_GUINT64_FORMAT " succeeded and %" G_GUINT64_FORMAT
                    " did not.",
                    history->val->view->job, counts[true], counts[false]);
    }
    why_tell_ended(out, failed ? failed : &history->val[history->len - 1]);
}

static bool tell_live(const Question *question, const Listing *rows, GError **error)
{
    guint running = 0;
    guint kinds = 0;
    bool has_run = false;
    WIRE_EACH (row, rows) {
        has_run = has_run || (row->view->waiting && row->view->restarts > 0);
        if (row->view->running && running++ == 0) {
            why_tell_running(question->out, row);
        } else if (row->view->waiting && kinds++ < MOST_KINDS_SHOWN &&
                   !why_tell_waiting(question->out, question->client, row, error)) {
            return false;
        }
    }
    if (running > 1 || kinds > MOST_KINDS_SHOWN) {
        console_say(question->out,
                    "It has %u running tasks in all; name one task, as %u.TASK, to hear of it.",
                    running, question->job);
    }
    g_auto(Listing) history = {0};
    if (has_run && !fetch(question, PROC_HISTORY, &history, error)) {
        return false;
    }
    for (guint i = history.len; i-- > 0;) {
        if (history.val[i].view->ending->waits_again) {
            why_tell_ended(question->out, &history.val[i]);
            break;
        }
    }
    return true;
}

/* `rows` gets those of the queue. */
static bool tell_job(const Question *question, Listing *rows, GError **error)
{
    g_auto(Listing) history = {0};
    if (!fetch(question, PROC_LIST, rows, error)) {
        return false;
    }
    g_autoptr(GError) failure = NULL;
    if (rows->len > 0 && tell_live(question, rows, &failure)) {
        return true;
    }
    /* It may have ended since it was listed. */
    if (failure && failure->code != ROTA_ERROR_NO_JOB) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!fetch(question, PROC_HISTORY, &history, error)) {
        return false;
    }
    if (history.len == 0) {
        return error_set(error, ROTA_ERROR_NO_JOB,
                         "there is no job %u%s, in the queue or in the history", question->job,
                         question->names_task ? " with that task" : "");
    }
    tell_history(question->out, &history);
    return true;
}

/* ---- Dependencies ---- */

typedef struct {
    GHashTable *awaiting; /* job -> the job through which it was reached */
    IdList next;
    IdList stuck;  /* the roots that will not move by themselves, */
    IdList moving; /* and the others */
} Walk;

static void walk_clear(Walk *walk)
{
    g_hash_table_unref(walk->awaiting);
    g_free(walk->next.val);
    g_free(walk->stuck.val);
    g_free(walk->moving.val);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

static void follow(Walk *walk, const JobView *view)
{
    WIRE_EACH (awaited, &view->waiting->awaited) {
        if (!g_hash_table_contains(walk->awaiting, GUINT_TO_POINTER(awaited->job))) {
            g_hash_table_insert(walk->awaiting, GUINT_TO_POINTER(awaited->job),
                                GUINT_TO_POINTER(view->job));
            *WIRE_PUSH(&walk->next) = awaited->job;
        }
    }
}

typedef enum { FOUND_ENDED, FOUND_MOVING, FOUND_BLOCKED, FOUND_STUCK } Found;

static Found classify(const JobView *view)
{
    const Waiting *waiting = view->waiting;
    if (waiting && (view->holds || waiting->error || waiting->cause == WAIT_IMPOSSIBLE ||
                    waiting->cause == WAIT_NOT_ADMITTED)) {
        return FOUND_STUCK;
    }
    return waiting && waiting->blocked ? FOUND_BLOCKED : FOUND_MOVING;
}

/* One hop for some of the jobs that are next. */
static bool walk_on(Walk *walk, Client *client, GError **error)
{
    guint count = MIN(walk->next.len, MAX_LIST);
    walk->next.len -= count;
    g_autofree uint32_t *jobs = g_memdup2(walk->next.val + walk->next.len, count * sizeof *jobs);
    g_auto(Listing) rows = {0};
    if (!listing_fetch(&rows, client, PROC_LIST, &(JobQuery){.jobs = {count, jobs}}, error)) {
        return false;
    }
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    WIRE_EACH (row, &rows) {
        void *job = GUINT_TO_POINTER(row->view->job);
        Found kind = MAX(classify(row->view), GPOINTER_TO_UINT(g_hash_table_lookup(found, job)));
        g_hash_table_insert(found, job, GUINT_TO_POINTER(kind));
        if (row->view->waiting) {
            follow(walk, row->view);
        }
    }
    for (guint i = 0; i < count; i++) {
        Found kind = GPOINTER_TO_UINT(g_hash_table_lookup(found, GUINT_TO_POINTER(jobs[i])));
        IdList *roots = kind == FOUND_MOVING ? &walk->moving : &walk->stuck;
        if (kind != FOUND_BLOCKED) {
            *WIRE_PUSH(roots) = jobs[i];
        }
    }
    return true;
}

static void tell_path(FILE *out, const Walk *walk, uint32_t root)
{
    g_autoptr(GString) path = g_string_new(NULL);
    guint hops = 0;
    uint32_t job = root;
    for (uint32_t later = 0;
         (later = GPOINTER_TO_UINT(g_hash_table_lookup(walk->awaiting, GUINT_TO_POINTER(job))));
         job = later) {
        if (hops++ < MOST_HOPS_SHOWN) {
            g_string_prepend(path,
                             brief(hops == 1 ? " job %u" : " job %u, which waits for", job).text);
        }
    }
    Brief skipped =
        hops > MOST_HOPS_SHOWN ? brief(", through %u others,", hops - MOST_HOPS_SHOWN) : (Brief){0};
    fprintf(out, "\nJob %u waits%s for%s.\n", job, skipped.text, path->str);
}

static bool tell_roots(const Question *question, const Listing *rows, GError **error)
{
    g_auto(Walk) walk = {g_hash_table_new(NULL, NULL)};
    WIRE_EACH (row, rows) {
        g_hash_table_insert(walk.awaiting, GUINT_TO_POINTER(row->view->job), NULL);
        if (row->view->waiting) {
            follow(&walk, row->view);
        }
    }
    while (walk.next.len > 0 && g_hash_table_size(walk.awaiting) < MOST_JOBS_FOLLOWED) {
        if (!walk_on(&walk, question->client, error)) {
            return false;
        }
    }
    guint count = walk.stuck.len + walk.moving.len;
    for (guint i = 0; i < MIN(count, MOST_ROOTS); i++) {
        uint32_t root =
            i < walk.stuck.len ? walk.stuck.val[i] : walk.moving.val[i - walk.stuck.len];
        g_auto(Listing) own = {0};
        tell_path(question->out, &walk, root);
        if (!tell_job(&(Question){question->client, question->out, root}, &own, error)) {
            return false;
        }
    }
    if (count > MOST_ROOTS) {
        fprintf(question->out, "\nIt has %u more such jobs at the root of its dependencies.\n",
                count - MOST_ROOTS);
    }
    if (walk.next.len > 0) {
        fprintf(question->out, "\nIts dependencies go on past the limit of %d jobs.\n",
                MOST_JOBS_FOLLOWED);
    }
    return true;
}

bool why_parse_job(const char *text, Question *question)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "._", 2);
    guint64 task = 0;
    question->names_task = parts[0] && parts[1];
    bool parsed = parts[0] && job_id_parse(parts[0], &question->job) &&
                  (!parts[1] || g_ascii_string_to_unsigned(parts[1], 10, 0, MAX_TASK, &task, NULL));
    question->task = task;
    return parsed;
}

bool why_tell(const Question *question, GError **error)
{
    g_auto(Listing) rows = {0};
    return tell_job(question, &rows, error) && tell_roots(question, &rows, error);
}
