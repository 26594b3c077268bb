#include "clients/slurm/status/job_search.h"

#include "clients/pair_hash.h"
#include "clients/slurm/status/job_state.h"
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
static uint64_t run_key(const JobRow *row)
{
    uint64_t key = (uint64_t)row->view->job << 32;
    if (row->view->running && (job_spec_is_array(row->spec) || row->view->running->step)) {
        key |= row->view->running->attempt;
    }
    return key;
}

/* True for a row of the history that takes the place of a live row with its key. */
static bool supersedes(const JobRow *row)
{
    const JobView *view = row->view;
    return view->ending && !view->ending->waits_again &&
           (view->running || !job_spec_is_array(row->spec));
}

static bool is_current(const JobRow *row, const void *ended)
{
    return row->view->ending ||
           !g_hash_table_contains((GHashTable *)ended, &(uint64_t){run_key(row)});
}

/* What ends between the two calls is in both answers. */
static void drop_stale_rows(Listing *rows)
{
    g_autoptr(GHashTable) ended = g_hash_table_new_full(pair_hash, g_int64_equal, g_free, NULL);
    WIRE_EACH (row, rows) {
        if (supersedes(row)) {
            g_hash_table_add(ended, g_memdup2(&(uint64_t){run_key(row)}, sizeof(uint64_t)));
        }
    }
    listing_filter(rows, is_current, ended);
}

static JobQuery query_of(const JobSearch *search, IdList ids)
{
    return (JobQuery){.jobs = ids,
                      .users = search->users,
                      .since_ms = search->since_ms,
                      .steps = search->steps,
                      .forecast = search->forecast,
                      .ranking = search->ranking};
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
    JobQuery query = query_of(search, ids);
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

/* What has been fetched of a context. It starts zeroed. */
typedef struct {
    bool has_reservations;
    bool has_reserved_hosts; /* among `hosts` */
    bool has_outline;
    GHashTable *hosts; /* that the outline is to have */
} Gathered;

static void gathered_clear(Gathered *gathered)
{
    g_clear_pointer(&gathered->hosts, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gathered, gathered_clear)

static void add_host(void *name, G_GNUC_UNUSED void *reservation, void *data)
{
    Gathered *gathered = data;
    if (g_hash_table_add(gathered->hosts, g_strdup(name))) {
        gathered->has_outline = false;
    }
}

static bool fetch_outline(JobContext *context, Client *client, GHashTable *hosts, GError **error)
{
    guint count = 0;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(hosts, &count);
    wire_clear_ClusterView(&context->cluster);
    return count > MAX_LIST ? client_call(client, PROC_GET_CLUSTER, NULL, &context->cluster, error)
                            : client_call(client, PROC_GET_OUTLINE, &(TextList){count, names},
                                          &context->cluster, error);
}

/* Adds to the context what the rows need. */
static bool fetch_context(JobContext *context, Client *client, const Listing *rows,
                          Gathered *gathered, GError **error)
{
    if (!gathered->hosts) {
        gathered->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    bool cluster = false;
    bool reservations = false;
    bool lacks_room = false;
    WIRE_EACH (row, rows) {
        const Needs *needs = &row->spec->needs;
        WaitCause cause = row->view->waiting ? row->view->waiting->cause : WAIT_NONE;
        cluster |= !row->view->running || needs->requests.len > 0;
        reservations |= needs->reservation || cause == WAIT_RESERVATION;
        lacks_room |= cause == WAIT_RESOURCES;
        for (guint i = 0; cause == WAIT_HOSTS_DOWN && i < needs->required_hosts.len; i++) {
            add_host(needs->required_hosts.val[i], NULL, gathered);
        }
    }
    if ((reservations || lacks_room) && !gathered->has_reservations) {
        if (!client_call(client, PROC_GET_RESERVATIONS, NULL, &context->reservations, error)) {
            return false;
        }
        gathered->has_reservations = true;
        find_reserved_hosts(context);
    }
    if (lacks_room && !gathered->has_reserved_hosts) {
        gathered->has_reserved_hosts = true;
        g_hash_table_foreach(context->reserved_hosts, add_host, gathered);
    }
    if (!cluster || gathered->has_outline) {
        return true;
    }
    gathered->has_outline = true;
    return fetch_outline(context, client, gathered->hosts, error);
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
    g_auto(Gathered) gathered = {0};
    if (!fetch_context(context, client, &search->rows, &gathered, error)) {
        return false;
    }
    if (is_choosy(search)) {
        listing_filter(&search->rows, is_wanted, search);
    }
    return true;
}

typedef struct {
    JobSearch *search;
    Client *client;
    PageVisitor *visit;
    void *data;
    Gathered gathered;
    bool reads_history;
    GArray *visited; /* the keys of live rows, if it does */
} Walk;

static int compare_keys(const void *one, const void *other)
{
    return (*(const uint64_t *)one > *(const uint64_t *)other) -
           (*(const uint64_t *)one < *(const uint64_t *)other);
}

static bool is_news(const JobRow *row, const void *visited)
{
    return !supersedes(row) ||
           !g_array_binary_search((GArray *)visited, &(uint64_t){run_key(row)}, compare_keys, NULL);
}

static bool visit_page(Listing *page, void *data, GError **error)
{
    Walk *walk = data;
    JobSearch *search = walk->search;
    search->context.now_ms = units_now_ms();
    if (!fetch_context(&search->context, walk->client, page, &walk->gathered, error)) {
        return false;
    }
    if (is_choosy(search)) {
        listing_filter(page, is_wanted, search);
    }
    if (page->len > 0 && page->val->view->ending) {
        listing_filter(page, is_news, walk->visited);
    } else if (walk->reads_history) {
        WIRE_EACH (row, page) {
            g_array_append_vals(walk->visited, &(uint64_t){run_key(row)}, 1);
        }
    }
    return walk->visit(page, walk->data, error);
}

static bool wants_history(const JobSearch *search)
{
    WIRE_EACH (name, &search->wanted[BY_STATE]) {
        if (!job_state_is_live(job_state_find(*name))) {
            return search->ended;
        }
    }
    return search->ended && search->wanted[BY_STATE].len == 0;
}

bool job_search_walk(JobSearch *search, Client *client, PageVisitor *visit, void *data,
                     GError **error)
{
    clear_result(search);
    notation_read_environment(&search->context.notation);
    g_autoptr(GArray) visited = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Walk walk = {search, client, visit, data, {0}, wants_history(search), visited};
    const JobQuery query = query_of(search, (IdList){0});
    bool walked = listing_walk_pages(client, PROC_LIST, &query, visit_page, &walk, error);
    if (walked && walk.reads_history) {
        g_array_sort(visited, compare_keys);
        walked = listing_walk_pages(client, PROC_HISTORY, &query, visit_page, &walk, error);
    }
    gathered_clear(&walk.gathered);
    return walked;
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
