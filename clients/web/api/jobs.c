/* Listing, showing and steering jobs. */
#include "clients/dialect/slurm/values.h"
#include "clients/rota/why/why.h"
#include "clients/web/api/api.h"
#include "clients/web/api/job_json.h"
#include "clients/web/orders.h"
#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/ranges.h"
#include "common/text.h"

#include <stdlib.h>

enum { MOST_RUNS = 100, MOST_MEASURED = 8 };

bool api_job_id(Exchange *exchange, uint32_t *job, GError **error)
{
    return job_id_parse(exchange->operand, job) || exchange_not_found(exchange, "job", error);
}

bool api_job_ids(const Exchange *exchange, IdList *jobs, GError **error)
{
    g_auto(TextList) words = {0};
    exchange_list(exchange, "job", &words);
    WIRE_EACH (word, &words) {
        if (!job_id_parse(*word, WIRE_PUSH(jobs))) {
            return error_set_about(error, ROTA_ERROR_INVALID, "job", "\"%s\" is no job's id",
                                   *word);
        }
    }
    return true;
}

/* A visitor ends a walk early by failing with no error. */
static bool walk(Client *client, uint32_t procedure, const JobQuery *query, PageVisitor *visit,
                 void *data, GError **error)
{
    return listing_walk_pages(client, procedure, query, visit, data, error) || !*error;
}

/* The row of an array's running task does not say why the others wait. */
static void add_reason(json_t *job, const JobView *view)
{
    if (view->waiting && json_is_null(json_object_get(job, "reason"))) {
        json_object_set_new(job, "reason", json_of_text(view->waiting->reason));
    }
    if (view->holds) {
        json_object_set_new(job, "held", json_true());
    }
}

/* ---- The list ---- */

typedef struct {
    TextList states;
    uint64_t limit;
    json_t *jobs;
    uint32_t last_seen;
    json_t *last; /* that job, if it was chosen */
    uint32_t next;
} Chooser;

static bool choose(Listing *page, void *data, G_GNUC_UNUSED GError **error)
{
    Chooser *chooser = data;
    WIRE_EACH (row, page) {
        const JobView *view = row->view;
        if (view->job != chooser->last_seen) {
            chooser->last_seen = view->job;
            chooser->last = NULL;
            if (chooser->states.len &&
                !text_list_contains(&chooser->states, job_json_state(view))) {
                continue;
            }
            if (json_array_size(chooser->jobs) == chooser->limit) {
                chooser->next = view->job;
                return false;
            }
            json_array_append_new(chooser->jobs, chooser->last = job_json(row));
        } else if (chooser->last) {
            add_reason(chooser->last, view);
        }
    }
    return true;
}

/* The qmaster leaves out most of the jobs in other states. */
static bool narrow(JobQuery *query, const TextList *states, GError **error)
{
    static const struct {
        const char *name;
        Having needs;
    } known[] = {{"waiting", HAVING_OTHER_WAITING}, {"held", HAVING_STALLED},
                 {"error", HAVING_STALLED},         {"running", HAVING_RUNS},
                 {"suspended", HAVING_RUNS},        {"stopping", HAVING_RUNS}};
    WIRE_EACH (state, states) {
        size_t row = 0;
        while (row < G_N_ELEMENTS(known) && !g_str_equal(known[row].name, *state)) {
            row++;
        }
        if (row == G_N_ELEMENTS(known)) {
            return error_set_about(error, ROTA_ERROR_INVALID, "state",
                                   "state takes waiting, held, error, running, suspended and "
                                   "stopping; /api/v1/history has what has ended");
        }
        query->having |= known[row].needs;
    }
    return true;
}

bool get_jobs(Exchange *exchange, GError **error)
{
    json_auto_t *jobs = json_array();
    g_auto(TextList) states = {0};
    g_auto(JobQuery) query = {.summary = true,
                              .name = g_strdup(exchange_argument(exchange, "name"))};
    exchange_list(exchange, "state", &states);
    exchange_list(exchange, "user", &query.users);
    Chooser chooser = {states, USUAL_PAGE, jobs};
    if ((text_is_set(query.name) && !pattern_check(query.name, error)) ||
        !narrow(&query, &states, error) ||
        !exchange_number(exchange, "limit", 1, MAX_PAGE, &chooser.limit, error) ||
        !exchange_number(exchange, "cursor", 0, UINT32_MAX, &query.cursor, error)) {
        return false;
    }
    query.cursor <<= 32;
    return walk(exchange->client, PROC_LIST, &query, choose, &chooser, error) &&
           exchange_reply(exchange,
                          json_pack("{sO so}", "jobs", jobs, "next",
                                    chooser.next ? json_sprintf("%u", chooser.next) : json_null()));
}

/* ---- One job ---- */

typedef struct {
    Exchange *exchange;
    json_t *job;
    json_t *runs;
    bool is_live;
    Progress ended;
    const char *worst; /* of the results of an array's tasks */
} Detail;

static bool take_summary(Listing *page, void *data, G_GNUC_UNUSED GError **error)
{
    Detail *detail = data;
    WIRE_EACH (row, page) {
        detail->job = detail->job ? detail->job : job_json(row);
        add_reason(detail->job, row->view);
    }
    detail->is_live = detail->job != NULL;
    return true;
}

static bool take_running(Listing *page, void *data, G_GNUC_UNUSED GError **error)
{
    Detail *detail = data;
    const Bearer *bearer = &detail->exchange->bearer;
    bool may_measure = true;
    for (guint i = 0; i < MIN(page->len, MOST_RUNS) && page->val[i].view->running; i++) {
        const JobView *view = page->val[i].view;
        const RunId run = {view->job, view->tasks.val->first, view->running->attempt};
        Usage usage = {0};
        bool is_measured = false;
        if (may_measure && i < MOST_MEASURED &&
            (bearer->is_operator || bearer->owner.uid == view->owner.uid)) {
            /* A host that does not answer must not hide the job. */
            may_measure = run_measure(detail->exchange->client, run, &usage, &is_measured, NULL);
        }
        json_array_append_new(detail->runs,
                              job_json_run(&page->val[i], is_measured ? &usage : NULL));
    }
    return false;
}

static bool take_ended(Listing *page, void *data, G_GNUC_UNUSED GError **error)
{
    Detail *detail = data;
    WIRE_EACH (row, page) {
        const char *state = job_json_state(row->view);
        if (json_array_size(detail->runs) < (size_t)2 * MOST_RUNS) {
            json_array_append_new(detail->runs, job_json_run(row, NULL));
        }
        if (!row->view->ending->waits_again) {
            const bool went_well = g_str_equal(state, "succeeded");
            *(went_well ? &detail->ended.succeeded : &detail->ended.failed) +=
                ranges_count(&row->view->tasks);
            detail->worst = !detail->worst || !went_well ? state : detail->worst;
        }
    }
    if (!detail->is_live && page->len > 0) {
        const JobRow *last = &page->val[page->len - 1];
        json_decref(detail->job);
        detail->job = job_json(last);
        if (job_spec_is_array(last->spec) && detail->worst) {
            json_object_set_new(detail->job, "array", job_json_progress(&detail->ended));
            json_object_set_new(detail->job, "state", json_string(detail->worst));
        }
    }
    return !detail->is_live;
}

bool get_job(Exchange *exchange, GError **error)
{
    uint32_t id = 0;
    json_auto_t *runs = json_array();
    Detail detail = {exchange, .runs = runs};
    Client *client = exchange->client;
    const JobQuery query = {{1, &id}};
    const bool fetched =
        api_job_id(exchange, &id, error) &&
        walk(client, PROC_LIST, &(JobQuery){{1, &id}, .summary = true}, take_summary, &detail,
             error) &&
        (!detail.is_live || walk(client, PROC_LIST, &query, take_running, &detail, error)) &&
        walk(client, PROC_HISTORY, &query, take_ended, &detail, error);
    json_auto_t *job = detail.job;
    if (!fetched || !job) {
        return fetched && exchange_not_found(exchange, "job", error);
    }
    json_object_set(job, "runs", runs);
    return exchange_reply(exchange, json_incref(job));
}

bool get_why(Exchange *exchange, GError **error)
{
    Question question = {exchange->client, .names_task = exchange_argument(exchange, "task")};
    uint64_t task = 0;
    if (!api_job_id(exchange, &question.job, error) ||
        !exchange_number(exchange, "task", 0, MAX_TASK, &task, error)) {
        return false;
    }
    char *text = NULL;
    size_t size = 0;
    question.task = task;
    question.out = open_memstream(&text, &size);
    const bool told = why_tell(&question, error);
    fclose(question.out);
    if (told) {
        exchange_reply(exchange, json_pack("{sI so}", "id", (json_int_t)question.job, "text",
                                           json_of_text(text)));
    }
    free(text);
    return told;
}

/* ---- Steering ---- */

static bool steer(Exchange *exchange, Action action, GError **error)
{
    g_auto(RangeList) tasks = {0};
    Target target = {0};
    const char *named = exchange_argument(exchange, "tasks");
    if (!api_job_id(exchange, &target.job, error) ||
        (named && !slurm_parse_tasks(named, &tasks, error))) {
        return false;
    }
    target.tasks = tasks;
    uint64_t count = 0;
    const Control control = {action, {1, &target}, .holds = action == ACTION_HOLD ? HOLD_USER : 0};
    return (action == ACTION_RELEASE ? orders_release(exchange, &target, &count, error)
                                     : orders_control(exchange, &control, &count, error)) &&
           exchange_reply(exchange, json_pack("{sI sI}", "id", (json_int_t)target.job, "tasks",
                                              (json_int_t)count));
}

bool cancel_job(Exchange *exchange, GError **error)
{
    return steer(exchange, ACTION_CANCEL, error);
}

bool hold_job(Exchange *exchange, GError **error)
{
    return steer(exchange, ACTION_HOLD, error);
}

bool release_job(Exchange *exchange, GError **error)
{
    return steer(exchange, ACTION_RELEASE, error);
}

bool requeue_job(Exchange *exchange, GError **error)
{
    return steer(exchange, ACTION_REQUEUE, error);
}
