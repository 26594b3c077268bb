#include "clients/slurm/submit/selection.h"

#include "clients/report/job_row.h"
#include "common/hostlist.h"
#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/ranges.h"
#include "common/text.h"

#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

WIRE_DEFINE_AUTO(ReservationList)

/* NULL, 0 and empty match anything. */
typedef struct {
    const char *account;
    const char *name;
    const char *class_name;
    const char *queue;
    char *wckey;
    int64_t reservation; /* its id, or -1 if there is no such */
    bool by_user;
    uid_t uid;
    unsigned states; /* a bit for each TaskState */
    TextList hosts;
    TextList default_queues;
    bool by_host;
    bool asks;
} Filter;

static void filter_clear(Filter *filter)
{
    g_free(filter->wckey);
    wire_clear(WIRE(TextList), &filter->hosts);
    wire_clear(WIRE(TextList), &filter->default_queues);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filter, filter_clear)

bool selection_has_filter(const Settings *settings)
{
    static const char *const names[] = {"account",  "jobname",   "me",   "name",
                                        "nodelist", "partition", "qos",  "reservation",
                                        "state",    "user",      "wckey"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (settings_find(settings, names[i])) {
            return true;
        }
    }
    return false;
}

static bool read_states(const char *text, unsigned *bits, GError **error)
{
    static const char *const names[][2] = {[TASK_WAITING] = {"PENDING", "PD"},
                                           [TASK_RUNNING] = {"RUNNING", "R"},
                                           [TASK_SUSPENDED] = {"SUSPENDED", "S"},
                                           [TASK_STOPPING] = {"COMPLETING", "CG"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (!g_ascii_strcasecmp(text, names[i][0]) || !g_ascii_strcasecmp(text, names[i][1])) {
            *bits = 1U << i;
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_INVALID,
                     "Invalid job state specified: %s; use PENDING, RUNNING or SUSPENDED", text);
}

static bool read_user(const char *text, uid_t *uid, GError **error)
{
    const struct passwd *entry = getpwnam(text);
    guint64 number = entry ? entry->pw_uid : 0;
    bool known = entry || g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &number, NULL);
    *uid = (uid_t)number;
    return known || error_set(error, ROTA_ERROR_INVALID, "Invalid user name: %s", text);
}

static bool fetch_default_queues(Client *client, TextList *queues, GError **error)
{
    g_auto(ClusterView) cluster = {0};
    if (!client_call(client, PROC_GET_OUTLINE, &(TextList){0}, &cluster, error)) {
        return false;
    }
    WIRE_EACH (queue, &cluster.queues) {
        if (queue->is_default) {
            text_list_add(queues, queue->name);
        }
    }
    return true;
}

static bool fetch_reservation(Client *client, const char *name, int64_t *id, GError **error)
{
    g_auto(ReservationList) all = {0};
    bool fetched = client_call(client, PROC_GET_RESERVATIONS, NULL, &all, error);
    *id = -1;
    WIRE_EACH (reservation, &all) {
        *id = g_str_equal(reservation->spec.name, name) ? reservation->id : *id;
    }
    return fetched;
}

static bool read_filter(Client *client, const Settings *settings, Filter *filter, GError **error)
{
    const char *user = settings_value(settings, "user");
    const char *state = settings_value(settings, "state");
    const char *hosts = settings_value(settings, "nodelist");
    const char *wckey = settings_value(settings, "wckey");
    const char *name = settings_value(settings, "name");
    const char *reservation = settings_value(settings, "reservation");
    *filter = (Filter){
        .account = settings_value(settings, "account"),
        .name = name ? name : settings_value(settings, "jobname"),
        .class_name = settings_value(settings, "qos"),
        .queue = settings_value(settings, "partition"),
        .wckey = wckey ? g_strconcat("wckey=", wckey, NULL) : NULL,
        .by_user = user || settings_find(settings, "me"),
        .uid = getuid(),
        .by_host = hosts != NULL,
        .asks = settings_find(settings, "interactive"),
    };
    return (!user || read_user(user, &filter->uid, error)) &&
           (!state || read_states(state, &filter->states, error)) &&
           (!hosts || hostlist_expand(hosts, &filter->hosts, error)) &&
           (!reservation || fetch_reservation(client, reservation, &filter->reservation, error)) &&
           (!filter->queue || fetch_default_queues(client, &filter->default_queues, error));
}

static bool is_in_queue(const Filter *filter, const JobRow *row)
{
    if (row->view->running) {
        return g_str_equal(row->view->running->placement.queue, filter->queue);
    }
    WIRE_EACH (pattern, &row->spec->needs.queues) {
        g_autofree char *queue = g_strndup(*pattern, strcspn(*pattern, "@"));
        if (pattern_match(queue, filter->queue)) {
            return true;
        }
    }
    return row->spec->needs.queues.len == 0 &&
           text_list_contains(&filter->default_queues, filter->queue);
}

static bool is_on_hosts(const Filter *filter, const Running *running)
{
    for (guint i = 0; running && i < running->placement.shares.len; i++) {
        if (text_list_contains(&filter->hosts, running->placement.shares.val[i].host)) {
            return true;
        }
    }
    return false;
}

static bool passes(const Filter *filter, const JobRow *row)
{
    const JobView *view = row->view;
    return (!filter->account ||
            g_str_equal(filter->account, text_or(row->spec->account, row->spec->project))) &&
           (!filter->reservation || filter->reservation == row->spec->needs.reservation) &&
           (!filter->name || g_str_equal(filter->name, row->spec->name)) &&
           (!filter->class_name ||
            g_str_equal(filter->class_name, text_or(view->terms.class_name, "normal"))) &&
           (!filter->wckey || text_list_contains(&row->spec->context, filter->wckey)) &&
           (!filter->by_user || filter->uid == view->owner.uid) &&
           (!filter->states || (view->state < TASK_ENDED && filter->states >> view->state & 1)) &&
           (!filter->queue || is_in_queue(filter, row)) &&
           (!filter->by_host || is_on_hosts(filter, view->running));
}

char *selection_describe(const Target *target)
{
    g_autofree char *tasks = ranges_format(&target->tasks);
    uint64_t count = ranges_count(&target->tasks);
    GString *id = g_string_new(NULL);
    g_string_printf(id, "%u", target->job);
    if (count > 0) {
        g_string_append_printf(id, count == 1 ? "_%s" : "_[%s]", tasks);
    }
    if (target->step) {
        g_string_append_printf(id, ".%u", target->step - 1);
    }
    return g_string_free(id, FALSE);
}

static bool confirm(const JobRow *row, const Target *target, Action action)
{
    g_autofree char *name = text_printable(row->spec->name);
    g_autofree char *id = selection_describe(target);
    char answer[64] = "";
    do {
        printf("%s job_id=%s name=%s [y/n]? ", action == ACTION_SIGNAL ? "Signal" : "Cancel", id,
               name);
        fflush(stdout);
        if (!fgets(answer, sizeof answer, stdin)) {
            return false;
        }
    } while (!strchr("yYnN", answer[0]));
    return g_ascii_tolower(answer[0]) == 'y';
}

/* Gives the tasks of the row that the target names. */
static void pick_tasks(const Target *target, const JobView *view, RangeList *tasks)
{
    bool is_alias = view->running && target->job == view->running->alias;
    if (target->job == view->job && target->tasks.len > 0) {
        tasks_select(&view->tasks, &target->tasks, tasks);
    } else if (target->job == view->job || (is_alias && target->tasks.len == 0)) {
        wire_copy(WIRE(RangeList), &view->tasks, tasks);
    }
}

static void add_row(const Filter *filter, const Target *wanted, const JobRow *row, Control *control)
{
    g_auto(RangeList) tasks = {0};
    pick_tasks(wanted, row->view, &tasks);
    if (tasks.len == 0) {
        return;
    }
    if (!job_spec_is_array(row->spec)) {
        wire_clear(WIRE(RangeList), &tasks);
    }
    const Target target = {.job = row->view->job, .tasks = tasks, .step = wanted->step};
    if (!filter->asks || confirm(row, &target, control->action)) {
        *WIRE_PUSH(&control->targets) = target;
        tasks = (RangeList){0};
    }
}

typedef struct {
    const Filter *filter;
    const Control *named;
    Control *control;
} Narrowing;

static void consider(const JobRow *row, void *data)
{
    const Narrowing *narrowing = data;
    Control *control = narrowing->control;
    if (!passes(narrowing->filter, row) ||
        (control->action == ACTION_SIGNAL && !row->view->running)) {
        return;
    }
    if (narrowing->named->targets.len == 0) {
        add_row(narrowing->filter, &(Target){.job = row->view->job}, row, control);
    }
    WIRE_EACH (target, &narrowing->named->targets) {
        add_row(narrowing->filter, target, row, control);
    }
}

/* The qmaster knows an owner by name, or by number if it found none. */
static void name_user(uid_t uid, TextList *patterns)
{
    const struct passwd *entry = getpwuid(uid);
    if (entry && pattern_match(entry->pw_name, entry->pw_name)) {
        text_list_add(patterns, entry->pw_name);
        *WIRE_PUSH(patterns) = g_strdup_printf("%u", uid);
    }
}

bool selection_narrow(Client *client, const Settings *settings, Control *control, GError **error)
{
    g_auto(Control) named = {.targets = control->targets};
    control->targets.len = 0;
    control->targets.val = NULL;
    g_auto(JobQuery) query = {0};
    WIRE_EACH (target, &named.targets) {
        *WIRE_PUSH(&query.jobs) = target->job;
    }
    g_auto(Filter) filter = {0};
    if (!read_filter(client, settings, &filter, error)) {
        return false;
    }
    if (filter.by_user) {
        name_user(filter.uid, &query.users);
    }
    return listing_walk(client, PROC_LIST, &query, consider, &(Narrowing){&filter, &named, control},
                        error);
}
