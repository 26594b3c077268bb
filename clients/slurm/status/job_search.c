#include "clients/slurm/status/job_search.h"

#include "clients/slurm/status/reservation_facts.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

static const JobFact criterion_facts[BY_COUNT] = {
    [BY_ACCOUNT] = JOB_ACCOUNT,     [BY_GROUP] = JOB_GROUP,
    [BY_LICENSE] = JOB_LICENSES,    [BY_NAME] = JOB_NAME,
    [BY_PARTITION] = JOB_PARTITION, [BY_QOS] = JOB_QOS,
    [BY_STATE] = JOB_STATE,         [BY_FEATURE] = JOB_FEATURES,
    [BY_REASON] = JOB_REASON,       [BY_RESERVATION] = JOB_RESERVATION,
};

static void clear_result(JobSearch *search)
{
    g_clear_pointer(&search->context.steps, g_hash_table_unref);
    g_clear_pointer(&search->context.reserved_hosts, g_hash_table_unref);
    wire_clear_ClusterView(&search->context.cluster);
    wire_clear(WIRE(ReservationList), &search->context.reservations);
    listing_clear(&search->rows);
}

void job_search_clear(JobSearch *search)
{
    WIRE_EACH (target, &search->jobs) {
        wire_clear(WIRE(Target), target);
    }
    g_free(search->jobs.val);
    wire_clear_TextList(&search->users);
    wire_clear_TextList(&search->hosts);
    for (Criterion by = 0; by < BY_COUNT; by++) {
        wire_clear_TextList(&search->wanted[by]);
    }
    clear_result(search);
}

/* Cuts a row down to the tasks that were asked for, and returns false if none is left. */
static bool narrow_tasks(const JobSearch *search, const JobRow *row)
{
    JobView *view = (JobView *)row->view; /* the search owns its listing */
    g_auto(RangeList) wanted = {0};
    WIRE_EACH (target, &search->jobs) {
        bool is_job = target->job == view->job;
        if (is_job ? target->tasks.len == 0
                   : view->running && target->job == view->running->alias) {
            return true;
        }
        for (guint i = 0; is_job && job_spec_is_array(row->spec) && i < target->tasks.len; i++) {
            *WIRE_PUSH(&wanted) = target->tasks.val[i];
        }
    }
    RangeList selected = {0};
    tasks_select(&view->tasks, &wanted, &selected);
    wire_clear_RangeList(&view->tasks);
    view->tasks = selected;
    return selected.len > 0;
}

static bool meets(const JobSearch *search, const JobRow *row, Criterion by)
{
    g_autoptr(GString) text = g_string_new(NULL);
    job_write_fact(&search->context, row, criterion_facts[by], text);
    const char *separators = by == BY_PARTITION || by == BY_LICENSE ? ",:"
                             : by == BY_FEATURE                     ? "&|[]()"
                             : by == BY_REASON                      ? ","
                                                                    : "";
    for (char *rest = text->str; rest;) {
        if (text_list_contains(&search->wanted[by], strsep(&rest, separators))) {
            return true;
        }
    }
    return false;
}

static bool uses_hosts(const JobView *view, const TextList *hosts)
{
    for (guint i = 0; view->running && i < view->running->placement.shares.len; i++) {
        if (text_list_contains(hosts, view->running->placement.shares.val[i].host)) {
            return true;
        }
    }
    return false;
}

bool job_search_wants(const JobSearch *search, const JobRow *row)
{
    if (row->view->ending && row->view->ending->waits_again && !search->superseded) {
        return false;
    }
    for (Criterion by = 0; by < BY_COUNT; by++) {
        if (search->wanted[by].len > 0 && !meets(search, row, by)) {
            return false;
        }
    }
    return (search->hosts.len == 0 || uses_hosts(row->view, &search->hosts)) &&
           (search->jobs.len == 0 || narrow_tasks(search, row));
}

static bool is_wanted(const JobRow *row, const void *search)
{
    return job_search_wants(search, row);
}

/* False if it wants every row that it fetches. */
static bool is_choosy(const JobSearch *search)
{
    bool choosy = search->ended || search->steps || search->hosts.len > 0 || search->jobs.len > 0;
    for (Criterion by = 0; by < BY_COUNT; by++) {
        choosy |= search->wanted[by].len > 0;
    }
    return choosy;
}

/* Names a run of an array, or a whole job that is no array. */
static void *run_key(const JobRow *row)
{
    uint64_t key = (uint64_t)row->view->job << 32;
    if (row->view->running && (job_spec_is_array(row->spec) || row->view->running->step)) {
        key |= row->view->running->attempt;
    }
    return g_memdup2(&key, sizeof key);
}

static bool is_current(const JobRow *row, const void *ended)
{
    g_autofree void *key = run_key(row);
    return row->view->ending || !g_hash_table_contains((GHashTable *)ended, key);
}

/* What ends between the two calls is in both answers. */
static void drop_stale_rows(Listing *rows)
{
    g_autoptr(GHashTable) ended = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    WIRE_EACH (row, rows) {
        const JobView *view = row->view;
        if (view->ending && !view->ending->waits_again &&
            (view->running || !job_spec_is_array(row->spec))) {
            g_hash_table_add(ended, run_key(row));
        }
    }
    listing_filter(rows, is_current, ended);
}

static bool fetch_rows(JobSearch *search, Client *client, GError **error)
{
    g_auto(IdList) ids = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int_hash, g_int_equal);
    WIRE_EACH (target, &search->jobs) {
        if (g_hash_table_add(seen, &target->job)) {
            *WIRE_PUSH(&ids) = target->job;
        }
    }
    JobQuery query = {.jobs = ids,
                      .users = search->users,
                      .since_ms = search->since_ms,
                      .steps = search->steps,
                      .forecast = search->forecast,
                      .ranking = search->ranking};
    if (!listing_fetch(&search->rows, client, PROC_LIST, &query, error)) {
        return false;
    }
    /* A plain job that is still in the queue has no last word in the history. */
    bool complete = ids.len == 1 && search->rows.len == 1 && !search->superseded &&
                    !search->steps && !job_spec_is_array(search->rows.val->spec);
    if (search->ended && !complete) {
        if (!listing_fetch(&search->rows, client, PROC_HISTORY, &query, error)) {
            return false;
        }
        drop_stale_rows(&search->rows);
    }
    return true;
}

/* The history that was read lacks the early steps of a job that began before it. */
static bool fetch_early_steps(JobSearch *search, Client *client, GError **error)
{
    Listing *rows = &search->rows;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_auto(IdList) ids = {0};
    WIRE_EACH (row, rows) {
        const Running *run = row->view->running;
        if (run && (!search->ended || run->start_ms < search->since_ms) &&
            g_hash_table_add(seen, GUINT_TO_POINTER(row->view->job))) {
            *WIRE_PUSH(&ids) = row->view->job;
        }
    }
    guint kept = rows->len;
    for (guint at = 0; at < ids.len; at += MAX_LIST) {
        JobQuery query = {.jobs = {MIN(ids.len - at, MAX_LIST), ids.val + at}, .steps = true};
        if (!listing_fetch(rows, client, PROC_HISTORY, &query, error)) {
            return false;
        }
    }
    for (guint i = kept; i < rows->len; i++) {
        if (rows->val[i].view->running && rows->val[i].view->running->step) {
            rows->val[kept++] = rows->val[i];
        }
    }
    rows->len = kept;
    return true;
}

static void find_reserved_hosts(JobContext *context)
{
    context->reserved_hosts = g_hash_table_new(g_str_hash, g_str_equal);
    WIRE_EACH (reservation, &context->reservations) {
        WIRE_EACH (share, &reservation->placement.shares) {
            if (reservation->spec.needs.exclusive &&
                reservation_is_active(reservation, context->now_ms)) {
                g_hash_table_insert(context->reserved_hosts, share->host, reservation);
            }
        }
    }
}

static void add_host(void *name, G_GNUC_UNUSED void *reservation, void *hosts)
{
    g_hash_table_add(hosts, name);
}

static bool fetch_outline(JobContext *context, Client *client, GHashTable *hosts, GError **error)
{
    guint count = 0;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(hosts, &count);
    return count > MAX_LIST ? client_call(client, PROC_GET_CLUSTER, NULL, &context->cluster, error)
                            : client_call(client, PROC_GET_OUTLINE, &(TextList){count, names},
                                          &context->cluster, error);
}

static bool fetch_context(JobSearch *search, Client *client, GError **error)
{
    JobContext *context = &search->context;
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    bool cluster = false;
    bool reservations = false;
    bool lacks_room = false;
    WIRE_EACH (row, &search->rows) {
        const Needs *needs = &row->spec->needs;
        WaitCause cause = row->view->waiting ? row->view->waiting->cause : WAIT_NONE;
        cluster |= !row->view->running || needs->requests.len > 0;
        reservations |= needs->reservation || cause == WAIT_RESERVATION;
        lacks_room |= cause == WAIT_RESOURCES;
        for (guint i = 0; cause == WAIT_HOSTS_DOWN && i < needs->required_hosts.len; i++) {
            g_hash_table_add(hosts, needs->required_hosts.val[i]);
        }
    }
    if ((reservations || lacks_room) &&
        !client_call(client, PROC_GET_RESERVATIONS, NULL, &context->reservations, error)) {
        return false;
    }
    find_reserved_hosts(context);
    if (lacks_room) {
        g_hash_table_foreach(context->reserved_hosts, add_host, hosts);
    }
    return !cluster || fetch_outline(context, client, hosts, error);
}

bool job_search_run(JobSearch *search, Client *client, GError **error)
{
    JobContext *context = &search->context;
    clear_result(search);
    notation_read_environment(&context->notation);
    if (!fetch_rows(search, client, error) ||
        (search->steps && !fetch_early_steps(search, client, error))) {
        return false;
    }
    context->now_ms = units_now_ms();
    context->steps = search->steps ? steps_gather(&search->rows) : NULL;
    search->known = search->rows.len > 0;
    if (!fetch_context(search, client, error)) {
        return false;
    }
    if (is_choosy(search)) {
        listing_filter(&search->rows, is_wanted, search);
    }
    return true;
}

/* With a step of 0, whether the whole job is named. */
static bool is_named(const JobSearch *search, const JobView *view, uint32_t step)
{
    WIRE_EACH (target, &search->jobs) {
        bool is_task = target->tasks.len == 0 || !view->running ||
                       ranges_contain(&target->tasks, view->tasks.val->first);
        bool is_job = target->job == view->job
                          ? is_task
                          : view->running && target->job == view->running->alias;
        if (is_job && target->step == step) {
            return true;
        }
    }
    return search->jobs.len == 0;
}

bool job_search_add_steps(const JobSearch *search, const JobRow *job, Listing *steps)
{
    bool whole = is_named(search, job->view, 0);
    const GPtrArray *all = steps_of(search->context.steps, job);
    for (guint i = 0; all && i < all->len; i++) {
        const Step *step = all->pdata[i];
        if ((whole || is_named(search, job->view, step_number(step))) &&
            (search->hosts.len == 0 || uses_hosts(&step->view, &search->hosts))) {
            *WIRE_PUSH(steps) = step->row;
        }
    }
    return whole;
}
