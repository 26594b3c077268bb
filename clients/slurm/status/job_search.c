#include "clients/slurm/status/job_search.h"

#include "clients/dialect/slurm/values.h"
#include "clients/slurm/status/job_state.h"
#include "clients/slurm/status/reservation_facts.h"
#include "common/hostlist.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#include <grp.h>
#include <pwd.h>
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

/* Slurm's step for what enters a job from outside. No job here has one. */
#define STEP_EXTERN (STEP_BATCH - 1)

Brief target_name(const Target *target)
{
    return target->step < STEP_EXTERN
               ? brief("%u.%u", target->job, target->step - 1)
               : brief("%u.%s", target->job, target->step == STEP_BATCH ? "batch" : "extern");
}

static bool parse_target(const char *id, Target *target)
{
    g_auto(GStrv) parts = g_strsplit(id, ".", 2);
    guint64 step = 0;
    if (g_strcmp0(parts[1], "batch") == 0) {
        target->step = STEP_BATCH;
    } else if (parts[1] && g_ascii_string_to_unsigned(parts[1], 10, 0, INT32_MAX, &step, NULL)) {
        target->step = step + 1;
    } else if (g_strcmp0(parts[1], "extern") == 0) {
        target->step = STEP_EXTERN;
    }
    return (!parts[1] || target->step) &&
           slurm_parse_job(parts[0], &target->job, &target->tasks, NULL);
}

bool take_jobs(void *field, const char *value, GError **error)
{
    JobSearch *search = field;
    for (const char *at = text_or(value, ""); *at; at += *at == ',') {
        size_t length = strcspn(at, ",[");
        length += at[length] == '[' ? strcspn(at + length, "]") : 0;
        length += strcspn(at + length, ",");
        g_autofree char *id = g_strndup(at, length);
        at += length;
        Target *target = length > 0 ? WIRE_PUSH(&search->jobs) : NULL;
        if (target && !parse_target(id, target)) {
            return error_set(error, ROTA_ERROR_INVALID, "Invalid job id: %s", id);
        }
    }
    return true;
}

bool job_search_take_operands(JobSearch *search, const TextList *operands, GError **error)
{
    WIRE_EACH (operand, operands) {
        if (!take_jobs(search, *operand, error)) {
            return false;
        }
    }
    return true;
}

bool take_users(void *field, const char *value, G_GNUC_UNUSED GError **error)
{
    TextList *users = field;
    text_list_add_split(users, value, ",");
    WIRE_EACH (user, users) {
        guint64 uid = 0;
        bool is_uid = g_ascii_string_to_unsigned(*user, 10, 0, UINT32_MAX, &uid, NULL);
        const struct passwd *entry = is_uid ? getpwuid(uid) : NULL;
        text_set(user, entry ? entry->pw_name : *user);
    }
    return true;
}

bool take_groups(void *field, const char *value, G_GNUC_UNUSED GError **error)
{
    TextList *groups = field;
    text_list_add_split(groups, value, ",");
    WIRE_EACH (group, groups) {
        guint64 gid = 0;
        bool is_gid = g_ascii_string_to_unsigned(*group, 10, 0, UINT32_MAX, &gid, NULL);
        const struct group *entry = is_gid ? getgrgid(gid) : NULL;
        text_set(group, entry ? entry->gr_name : *group);
    }
    return true;
}

bool take_hosts(void *field, const char *value, GError **error)
{
    return hostlist_expand(value, field, error);
}

bool take_states(void *field, const char *value, GError **error)
{
    JobSearch *search = field;
    search->ended = true;
    if (g_ascii_strcasecmp(value, "all") == 0) {
        wire_clear_TextList(&search->wanted[BY_STATE]);
        return true;
    }
    g_auto(TextList) names = {0};
    text_list_add_split(&names, value, ",");
    WIRE_EACH (name, &names) {
        const JobState *state = job_state_find(*name);
        if (!state) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "Invalid job state specified: %s; write names such as PENDING, "
                             "RUNNING and FAILED, or codes such as PD, R and F",
                             *name);
        }
        text_list_add(&search->wanted[BY_STATE], state->name);
    }
    return true;
}

bool take_cluster(G_GNUC_UNUSED void *field, const char *value, GError **error)
{
    return g_str_equal(value, CLUSTER_NAME) || g_str_equal(value, "all") ||
           error_set(error, ROTA_ERROR_INVALID,
                     "there is no cluster \"%s\"; this one is " CLUSTER_NAME
                     ", and ROTA_QMASTER names another",
                     value);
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

static bool is_wanted(const JobRow *row, const void *data)
{
    const JobSearch *search = data;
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
                      .forecast = search->forecast};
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

static bool fetch_context(JobSearch *search, Client *client, GError **error)
{
    JobContext *context = &search->context;
    bool cluster = false;
    bool reservations = false;
    WIRE_EACH (row, &search->rows) {
        const Waiting *waiting = row->view->waiting;
        cluster |= !row->view->running || row->spec->needs.requests.len > 0;
        reservations |=
            row->spec->needs.reservation ||
            (waiting && (waiting->cause == WAIT_RESERVATION || waiting->cause == WAIT_RESOURCES));
    }
    if ((cluster && !client_call(client, PROC_GET_CLUSTER, NULL, &context->cluster, error)) ||
        (reservations &&
         !client_call(client, PROC_GET_RESERVATIONS, NULL, &context->reservations, error))) {
        return false;
    }
    context->reserved_hosts = g_hash_table_new(g_str_hash, g_str_equal);
    WIRE_EACH (reservation, &context->reservations) {
        WIRE_EACH (share, &reservation->placement.shares) {
            if (reservation->spec.needs.exclusive &&
                reservation_is_active(reservation, context->now_ms)) {
                g_hash_table_insert(context->reserved_hosts, share->host, reservation);
            }
        }
    }
    return true;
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
    listing_filter(&search->rows, is_wanted, search);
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
