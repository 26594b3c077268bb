/* qacct.c - prints and sums the records of ended jobs as Grid Engine does. */
#include "clients/dialect/gridengine/values.h"
#include "clients/dialect/values.h"
#include "clients/gridengine/status/record.h"
#include "clients/report/command.h"
#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>

/* What records are chosen and summed by, in the order of the columns. */
typedef enum {
    KEY_HOST,
    KEY_QUEUE,
    KEY_GROUP,
    KEY_OWNER,
    KEY_PROJECT,
    KEY_DEPARTMENT,
    KEY_ACCOUNT,
    KEY_PE,
    KEY_SLOTS,
    KEY_COUNT
} Key;

static const char *const key_titles[KEY_COUNT] = {
    "HOST", "CLUSTER QUEUE", "GROUP", "OWNER", "PROJECT", "DEPARTMENT", "ACCOUNT", "PE", "SLOTS",
};

typedef struct {
    const char *keys[KEY_COUNT]; /* a pattern; "" only asks for the column */
    const char *job;
    uint32_t job_id;
    RangeList tasks;
    int64_t after_ms;
    int64_t before_ms;
    bool by_end;
} Qacct;

static bool take_tasks(void *field, const char *value, GError **error)
{
    return value_parse_range(value, 0, field, error);
}

static bool take_moment(void *field, const char *value, GError **error)
{
    return gridengine_parse_moment(value, field, error);
}

static bool take_days(void *field, const char *value, GError **error)
{
    uint32_t days = 0;
    bool valid = take_count(&days, value, error);
    *(int64_t *)field = units_now_ms() - days * (G_TIME_SPAN_DAY / 1000);
    return valid;
}

#define AT(field) offsetof(Qacct, field)
static const Switch switches[] = {
    {"A", 0, "[ACCOUNT]", take_text, AT(keys[KEY_ACCOUNT]), "sum by account, or choose one"},
    {"ar", 0, "[ID]", NULL, 0, "Rota has no advance reservations"},
    {"b", 0, "TIME", take_moment, AT(after_ms), "runs that started after [[CC]YY]MMDDhhmm[.SS]"},
    {"d", 0, "DAYS", take_days, AT(after_ms), "runs that started in the last days"},
    {"D", 0, "[DEPARTMENT]", take_text, AT(keys[KEY_DEPARTMENT]), "sum by department"},
    {"e", 0, "TIME", take_moment, AT(before_ms), "runs that started before this time"},
    {"E", 0, NULL, take_flag, AT(by_end), "-b, -d and -e go by the end of a run"},
    {"f", 0, "FILE", NULL, 0, "the records come from the qmaster, and not from a file"},
    {"g", 0, "[GROUP]", take_text, AT(keys[KEY_GROUP]), "sum by Unix group, or choose one"},
    {"h", 0, "[HOST]", take_text, AT(keys[KEY_HOST]), "sum by host, or choose one"},
    {"j", 0, "[JOB]", take_text, AT(job), "print the records of an id or a name, or all"},
    {"l", 0, "RESOURCE=VALUE", NULL, 0, "choose hosts with -h, or queues with -q"},
    {"m", 0, NULL, take_nothing, 0, "only master tasks, as always"},
    {"o", 0, "[OWNER]", take_text, AT(keys[KEY_OWNER]), "sum by owner, or choose one"},
    {"P", 0, "[PROJECT]", take_text, AT(keys[KEY_PROJECT]), "sum by project, or choose one"},
    {"pe", 0, "[PE]", take_text, AT(keys[KEY_PE]), "sum by PE, or choose one"},
    {"q", 0, "[QUEUE[@HOST]]", take_text, AT(keys[KEY_QUEUE]), "sum by queue, or choose one"},
    {"slots", 0, "[COUNT]", take_text, AT(keys[KEY_SLOTS]), "sum by size, or choose one"},
    {"t", 0, "FIRST[-LAST[:STEP]]", take_tasks, AT(tasks), "with -j, only these tasks"},
    {"u", 0, "[OWNER]", take_text, AT(keys[KEY_OWNER]), "as -o"},
};

static const Command command = {"qacct", DIALECT_GRIDENGINE, switches, G_N_ELEMENTS(switches)};

typedef struct {
    const char *texts[KEY_COUNT];
} Keys;

/* `slots` keeps the one text that the row does not hold. */
static Keys keys_of(const JobRow *row, Brief *slots)
{
    const Placement *placement = &row->view->running->placement;
    *slots = brief("%" PRIu64, row_slots(row));
    return (Keys){{
        [KEY_HOST] = row_first_host(row),
        [KEY_QUEUE] = placement->queue,
        [KEY_GROUP] = row->view->owner.group,
        [KEY_OWNER] = row->view->owner.user,
        [KEY_PROJECT] = text_or(row->spec->project, "NONE"),
        [KEY_DEPARTMENT] = RECORD_DEPARTMENT,
        [KEY_ACCOUNT] = text_or(row->spec->account, "sge"),
        [KEY_PE] = text_or(placement->pe, "NONE"),
        [KEY_SLOTS] = slots->text,
    }};
}

static bool has_keys(const Qacct *qacct, const JobRow *row)
{
    Brief slots;
    Keys keys = keys_of(row, &slots);
    for (Key key = 0; key < KEY_COUNT; key++) {
        const char *wanted = qacct->keys[key];
        if (text_is_set(wanted) && !pattern_match(wanted, keys.texts[key]) &&
            !(key == KEY_GROUP && g_str_equal(wanted, brief("%u", row->view->owner.gid).text))) {
            return false;
        }
    }
    return true;
}

static bool is_chosen(const JobRow *row, const void *settings)
{
    const Qacct *qacct = settings;
    const JobView *view = row->view;
    if (!view->running || !view->ending || view->tasks.len == 0) {
        return false;
    }
    int64_t time_ms = qacct->by_end ? view->ending->outcome.end_ms : view->running->start_ms;
    return time_ms >= qacct->after_ms && (!qacct->before_ms || time_ms <= qacct->before_ms) &&
           (qacct->job_id || !text_is_set(qacct->job) ||
            pattern_match(qacct->job, row->spec->name)) &&
           (qacct->tasks.len == 0 || ranges_contain(&qacct->tasks, view->tasks.val->first)) &&
           has_keys(qacct, row);
}

typedef struct {
    TextList keys; /* those of the columns shown */
    int64_t wallclock_s;
    int64_t user_us;
    int64_t system_us;
    int64_t io_bytes;
} Sum;

static void free_sum(void *sum)
{
    wire_clear_TextList(&((Sum *)sum)->keys);
    g_free(sum);
}

static int compare_sums(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    const TextList *first = &((const Sum *)one)->keys;
    const TextList *second = &((const Sum *)other)->keys;
    int order = 0;
    for (guint i = 0; order == 0 && i < first->len; i++) {
        order = text_compare_naturally(first->val[i], second->val[i]);
    }
    return order;
}

/* Returns a tree whose keys are the Sums, and widens the columns to fit them. */
static GTree *add_up(const Qacct *qacct, const Listing *runs, int widths[KEY_COUNT])
{
    GTree *sums = g_tree_new_full(compare_sums, NULL, free_sum, NULL);
    WIRE_EACH (row, runs) {
        Brief slots;
        Keys keys = keys_of(row, &slots);
        Sum *fresh = g_new0(Sum, 1);
        for (Key key = 0; key < KEY_COUNT; key++) {
            if (qacct->keys[key]) {
                text_list_add(&fresh->keys, keys.texts[key]);
                widths[key] = MAX(widths[key], (int)strlen(keys.texts[key]));
            }
        }
        Sum *sum = g_tree_lookup(sums, fresh);
        if (sum) {
            free_sum(fresh);
        } else {
            g_tree_insert(sums, fresh, sum = fresh);
        }
        const Usage *usage = &row->view->ending->outcome.usage;
        sum->wallclock_s += row_elapsed_s(row, 0);
        sum->user_us += usage->user_us;
        sum->system_us += usage->system_us;
        sum->io_bytes += record_io_bytes(usage);
    }
    return sums;
}

static void print_sum(const Sum *sum, const int widths[KEY_COUNT])
{
    guint column = 0;
    for (Key key = 0; key < KEY_COUNT && column < sum->keys.len; key++) {
        if (widths[key]) {
            print_column(sum->keys.val[column++], widths[key],
                         key == KEY_SLOTS ? CELL_RIGHT : CELL_LEFT);
        }
    }
    double user_s = (double)sum->user_us / G_USEC_PER_SEC;
    double system_s = (double)sum->system_us / G_USEC_PER_SEC;
    printf("%13" PRId64 " %13.3f %13.3f %13.3f %18.3f %18.3f %18.3f\n", sum->wallclock_s, user_s,
           system_s, user_s + system_s, 0.0, (double)sum->io_bytes / (1 << 30), 0.0);
}

static void print_sums(const Qacct *qacct, const Listing *runs)
{
    int widths[KEY_COUNT] = {0};
    for (Key key = 0; key < KEY_COUNT; key++) {
        widths[key] = qacct->keys[key] ? (int)strlen(key_titles[key]) : 0;
    }
    g_autoptr(GTree) sums = add_up(qacct, runs, widths);

    int width = 0;
    for (Key key = 0; key < KEY_COUNT; key++) {
        width += widths[key] ? printf("%-*s ", widths[key], key_titles[key]) : 0;
    }
    bool is_total = width == 0;
    if (is_total) {
        puts("Total System Usage");
    }
    width += printf("%13s %13s %13s %13s %18s %18s %18s\n", "WALLCLOCK", "UTIME", "STIME", "CPU",
                    "MEMORY", "IO", "IOW");
    print_rule('=', width - 1);
    for (GTreeNode *node = g_tree_node_first(sums); node; node = g_tree_node_next(node)) {
        print_sum(g_tree_node_key(node), widths);
    }
    if (is_total && runs->len == 0) {
        print_sum(&(Sum){0}, widths);
    }
}

static bool report_missing(const Qacct *qacct, GError **error)
{
    if (qacct->tasks.len > 0) {
        const Range *range = qacct->tasks.val;
        return error_set(error, ROTA_ERROR_NO_JOB, "Job-array tasks %s.%u-%u:%u not found",
                         qacct->job, range->first, range->last, range->step);
    }
    return error_set(error, ROTA_ERROR_NO_JOB, "job %s %s not found",
                     value_is_number(qacct->job) ? "id" : "name", qacct->job);
}

static bool run(Qacct qacct, GError **error)
{
    if (qacct.tasks.len > 0 && !qacct.job) {
        return error_set(error, ROTA_ERROR_INVALID, "-t needs a job; name one with -j");
    }
    g_auto(GStrv) instance = g_strsplit(text_or(qacct.keys[KEY_QUEUE], "*"), "@", 2);
    if (instance[1] && instance[1][0] == '@') {
        return error_set(error, ROTA_ERROR_INVALID,
                         "a record names no host group; choose hosts with -h PATTERN");
    }
    if (qacct.keys[KEY_QUEUE]) {
        qacct.keys[KEY_QUEUE] = instance[0];
        qacct.keys[KEY_HOST] = text_or(instance[1], text_or(qacct.keys[KEY_HOST], ""));
    }

    JobQuery query = {.since_ms = MAX(0, qacct.after_ms)};
    if (qacct.job && job_id_parse(qacct.job, &qacct.job_id)) {
        query.jobs = (IdList){.len = 1, .val = &qacct.job_id};
    }
    if (text_is_set(qacct.keys[KEY_OWNER])) {
        query.users = (TextList){.len = 1, .val = (char **)&qacct.keys[KEY_OWNER]};
    }
    g_autoptr(Client) client = client_new();
    g_auto(Listing) runs = {0};
    if (!listing_fetch(&runs, client, PROC_HISTORY, &query, error)) {
        return false;
    }
    listing_filter(&runs, is_chosen, &qacct);

    if (qacct.job) {
        WIRE_EACH (row, &runs) {
            record_print(row);
        }
    }
    if (text_is_set(qacct.job)) {
        return runs.len > 0 || report_missing(&qacct, error);
    }
    print_sums(&qacct, &runs);
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Qacct qacct = {0};
    bool succeeded = command_parse(&command, argv, &qacct, NULL, &error) && run(qacct, &error);
    wire_clear_RangeList(&qacct.tasks);
    return command_finish(&command, succeeded, error);
}
