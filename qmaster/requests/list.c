/* PROC_LIST: a page of the unfinished jobs. Its cursor is the next job and attempt. */
#include "common/pattern.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/jobs/links.h"
#include "qmaster/jobs/view.h"
#include "qmaster/requests/requests.h"
#include "qmaster/sched/order/score.h"

#include <stdlib.h>

enum { BYTES_PER_ROW = 256, BYTES_PER_ITEM = 32 };

/* No other request is served while a page is made. Each page waits for a commit, so one user's
 * listing, which is short as a rule, gets more time than that of all. */
enum { PAGE_US = 500, OWN_PAGE_US = 8000, JOBS_PER_GLANCE = 4 };

/* The page borrows from the jobs, and from `scraps`. */
typedef struct {
    Qmaster *qmaster;
    const JobQuery *query;
    GHashTable *named; /* the ids and aliases of the query */
    int64_t now_ms;
    JobPage page;
    GHashTable *specs; /* Part -> 1 + its index in the page */
    GPtrArray *scraps;
    size_t bytes;
    Models models;
    const Part *last_spec;
    guint last_spec_index;
} Lister;

static void *keep(Lister *lister, void *scrap)
{
    g_ptr_array_add(lister->scraps, scrap);
    return scrap;
}

static bool is_named(const Lister *lister, uint32_t id)
{
    return lister->query->jobs.len == 0 ||
           g_hash_table_contains(lister->named, GUINT_TO_POINTER(id));
}

static bool is_full(const Lister *lister)
{
    return lister->page.rows.len + lister->page.twins.len >= PAGE_MAX_ROWS ||
           lister->bytes > PAGE_MAX_BYTES;
}

static guint add_spec(Lister *lister, const Job *job)
{
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(lister->specs, job->spec));
    if (index == 0) {
        *WIRE_PUSH(&lister->page.specs) = *job_spec(job);
        index = lister->page.specs.len;
        g_hash_table_insert(lister->specs, job->spec, GUINT_TO_POINTER(index));
        lister->bytes += xdr_sizeof(WIRE(JobSpec).code, job->spec->value);
    }
    return index - 1;
}

/* A row that is no twin gets its own copy of the view's Waiting. */
static void add_row(Lister *lister, const Job *job, JobView view, guint items)
{
    if (job->spec != lister->last_spec) {
        lister->last_spec = job->spec;
        lister->last_spec_index = add_spec(lister, job);
    }
    view.spec = lister->last_spec_index;
    if (lister->query->ranking) {
        view.ranking = keep(lister, g_new(Ranking, 1));
        score_ticket(&job->ticket, view.running ? view.running->start_ms : lister->now_ms,
                     view.ranking);
        lister->bytes += sizeof(Ranking);
    }
    if (lister->query->summary && job->tasks.tasks.len > 0) {
        const TaskMap *tasks = &job->tasks;
        view.progress = keep(lister, g_new(Progress, 1));
        *view.progress =
            (Progress){task_map_count(tasks, PHASE_WAITING), task_map_count(tasks, PHASE_RUNNING),
                       task_map_count(tasks, PHASE_SUCCEEDED), task_map_count(tasks, PHASE_FAILED)};
    }
    if (lister->query->jobs.len > 0) {
        links_successors(job, &view.successors);
        keep(lister, view.successors.val);
    }
    if (lister->query->twins && view_add_twin(&lister->page, &lister->models, &view)) {
        lister->bytes += sizeof(JobTwin);
        return;
    }
    if (view.waiting) {
        view.waiting = keep(lister, g_memdup2(view.waiting, sizeof(Waiting)));
    }
    lister->bytes += BYTES_PER_ROW + (items + view.successors.len) * BYTES_PER_ITEM;
    *WIRE_PUSH(&lister->page.rows) = view;
}

static char *describe_dependency(const Waiting *waiting, bool never)
{
    static const char *const events[] = {
        [AFTER_END] = "end",
        [AFTER_SUCCESS] = "succeed",
        [AFTER_FAILURE] = "fail",
        [AFTER_START] = "start",
        [AFTER_SAME_TASK] = "end the task of the same number",
        [AFTER_SAME_TASK_SUCCESS] = "succeed in the task of the same number",
        [AFTER_NAMESAKES] = "end, as it has the same name",
    };
    WIRE_EACH (awaited, &waiting->awaited) {
        if (awaited->failed || !never) {
            return g_strdup_printf("it waits for job %u to %s%s", awaited->job,
                                   events[awaited->kind],
                                   never ? ", which can no longer happen" : "");
        }
    }
    return g_strdup("it waits for other jobs");
}

static char *describe_begin(int64_t begin_ms)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(begin_ms / 1000);
    return time ? g_date_time_format(time, "it may not start before %F %T UTC")
                : g_strdup("its begin time has not come");
}

static void foresee(Lister *lister, const Job *job, Waiting *waiting)
{
    const Forecast forecast = forecasts_get(scheduler_forecasts(lister->qmaster->scheduler),
                                            &job->ticket, lister->now_ms);
    waiting->start_ms = forecast.start_ms;
    if (forecast.start_ms != 0 && forecast.placement.shares.len > 0) {
        waiting->placement = keep(lister, g_memdup2(&forecast.placement, sizeof(Placement)));
    }
}

static void explain(Lister *lister, Job *job, TaskBits bits, Waiting *waiting)
{
    const JobSpec *spec = job_spec(job);
    if (bits & TASK_ERROR) {
        waiting->cause = WAIT_ERROR;
        waiting->reason = job->error_reason;
    } else if (bits & TASK_HOLDS) {
        waiting->cause = WAIT_HELD;
        waiting->reason = bits & (HOLD_OPERATOR | HOLD_SYSTEM)
                              ? "it is on hold until a manager releases it"
                              : "it is on hold until its owner releases it";
    } else if (bits & TASK_BLOCKED) {
        waiting->cause = bits & TASK_NEVER ? WAIT_DEPENDENCY_NEVER : WAIT_DEPENDENCY;
        waiting->reason = keep(lister, describe_dependency(waiting, bits & TASK_NEVER));
    } else if (spec->begin_ms > lister->now_ms) {
        waiting->cause = WAIT_BEGIN_TIME;
        waiting->reason = keep(lister, describe_begin(spec->begin_ms));
    } else if (job->runs.length >= qmaster_task_limit(lister->qmaster, job)) {
        waiting->cause = WAIT_TASK_LIMIT;
        waiting->reason =
            keep(lister, g_strdup_printf("it may run only %u of its tasks at once",
                                         (guint)qmaster_task_limit(lister->qmaster, job)));
    } else {
        const Explanation *why =
            (lister->query->jobs.len > 0 ? scheduler_explain : scheduler_explain_roughly)(
                lister->qmaster->scheduler, job->ticket.group, lister->now_ms);
        waiting->cause = why->cause;
        waiting->reason = why->reason;
        waiting->limit = why->limit;
        waiting->behind =
            why->cause == WAIT_RESOURCES &&
            scheduler_is_behind(lister->qmaster->scheduler, &job->ticket, lister->now_ms);
        if (lister->query->forecast && job->ticket.place && job->ticket.group->place) {
            foresee(lister, job, waiting);
        }
    }
}

static void add_alike(Lister *lister, Job *job, TaskBits bits, const RangeList *tasks)
{
    Waiting *waiting = &(Waiting){0};
    waiting->error = bits & TASK_ERROR;
    waiting->blocked = bits & TASK_BLOCKED;
    if (waiting->blocked) {
        GArray *awaited = links_awaited(job);
        waiting->awaited.len = awaited->len;
        waiting->awaited.val = keep(lister, g_array_free(awaited, FALSE));
    }
    explain(lister, job, bits, waiting);

    JobView view = view_of_waiting(job, bits, lister->now_ms);
    view.waiting = waiting;
    for (guint done = 0; done < tasks->len; done += view.tasks.len) {
        view.tasks = (RangeList){MIN(tasks->len - done, MAX_LIST), tasks->val + done};
        add_row(lister, job, view,
                view.tasks.len + waiting->awaited.len +
                    (waiting->placement ? waiting->placement->shares.len : 0));
    }
}

static void add_waiting(Lister *lister, Job *job)
{
    static const Range only_task = {1, 1, 1};
    if (job->tasks.tasks.len == 0) {
        TaskBits bits = job->tasks.spans.val->state;
        if ((bits & TASK_PHASE) == PHASE_WAITING) {
            add_alike(lister, job, bits, &(RangeList){1, (Range *)&only_task});
        }
        return;
    }
    typedef struct {
        TaskBits bits;
        RangeList tasks;
    } Alike;
    LIST_OF(Alike) kinds = {0};
    WIRE_EACH (span, &job->tasks.spans) {
        if ((span->state & TASK_PHASE) != PHASE_WAITING) {
            continue;
        }
        guint kind = 0;
        while (kind < kinds.len && kinds.val[kind].bits != span->state) {
            kind++;
        }
        if (kind == kinds.len) {
            WIRE_PUSH(&kinds)->bits = span->state;
        }
        task_map_span_tasks(&job->tasks, span, &kinds.val[kind].tasks);
    }
    WIRE_EACH (alike, &kinds) {
        add_alike(lister, job, alike->bits, &alike->tasks);
        keep(lister, alike->tasks.val);
    }
    g_free(kinds.val);
}

static uint32_t having(const Job *job)
{
    uint32_t found = job->runs.head ? HAVING_RUNS : 0;
    WIRE_EACH (span, &job->tasks.spans) {
        if ((span->state & TASK_PHASE) == PHASE_WAITING) {
            found |=
                span->state & (TASK_HOLDS | TASK_ERROR) ? HAVING_STALLED : HAVING_OTHER_WAITING;
        }
    }
    return found;
}

static bool is_wanted(const JobQuery *query, const Job *job)
{
    return (query->users.len == 0 ||
            pattern_match_list(&query->users, job_submitter(job)->owner.user)) &&
           (query->having == 0 || (query->having & having(job))) &&
           (!text_is_set(query->name) || pattern_match(query->name, job_spec(job)->name));
}

/* Returns false, with the cursor set, if the page is full. */
static bool add_job(Lister *lister, Job *job, uint32_t first_attempt)
{
    if (!is_wanted(lister->query, job)) {
        return true;
    }
    bool whole = is_named(lister, job_id(job));
    for (const GList *link = job->runs.head; link; link = link->next) {
        const Run *run = link->data;
        if (run->record.id.attempt < first_attempt ||
            !(whole || is_named(lister, run->record.alias))) {
            continue;
        }
        if (is_full(lister)) {
            lister->page.cursor = (uint64_t)job_id(job) << 32 | run->record.id.attempt;
            return false;
        }
        add_row(lister, job, view_of_run(run, keep(lister, g_new(RunDetails, 1))),
                run->record.placement.shares.len);
        for (const GList *step = run->steps.head; step && lister->query->steps; step = step->next) {
            add_row(lister, job, view_of_run(step->data, keep(lister, g_new(RunDetails, 1))), 1);
        }
        if (lister->query->summary) {
            break;
        }
    }
    if (whole) {
        add_waiting(lister, job);
    }
    return true;
}

/* The jobs that the query names. */
static IdMap *find_named(Lister *lister)
{
    const JobTable *jobs = lister->qmaster->jobs;
    IdMap *found = id_map_new();
    WIRE_EACH (id, &lister->query->jobs) {
        const Run *run = job_table_find_alias(jobs, *id);
        Job *job = run ? run->job : job_table_find(jobs, *id);
        if (job) {
            g_hash_table_add(lister->named, GUINT_TO_POINTER(*id));
            id_map_set(found, job_id(job), job);
        }
    }
    return found;
}

bool handle_list(const Incoming *request, GError **error)
{
    const JobQuery *query = request->call->arguments;
    if (!request_check_query(query, error)) {
        return false;
    }
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) specs = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) scraps = g_ptr_array_new_with_free_func(g_free);
    Lister lister = {request->qmaster, query, named, units_now_ms(), {{0}}, specs, scraps};
    int64_t end_us =
        g_get_monotonic_time() +
        (query->users.len == 1 && !g_str_equal(query->users.val[0], "*") ? OWN_PAGE_US : PAGE_US);
    g_autoptr(IdMap) found = query->jobs.len > 0 ? find_named(&lister) : NULL;

    const JobTable *jobs = request->qmaster->jobs;
    uint32_t first_job = query->cursor >> 32;
    guint looked_at = 0;
    for (Job *job = found ? id_map_next(found, first_job)
                          : job_table_first_of(jobs, &query->users, first_job);
         job; job = found ? id_map_next(found, job_id(job) + 1)
                          : job_table_next_of(jobs, &query->users, job)) {
        if (is_full(&lister) ||
            (++looked_at % JOBS_PER_GLANCE == 0 && g_get_monotonic_time() > end_us)) {
            lister.page.cursor = (uint64_t)job_id(job) << 32;
            break;
        }
        if (!add_job(&lister, job, job_id(job) == first_job ? (uint32_t)query->cursor : 0)) {
            break;
        }
    }
    keep(&lister, lister.page.specs.val);
    keep(&lister, lister.page.rows.val);
    keep(&lister, lister.page.twins.val);
    return request_answer(request, &lister.page);
}
