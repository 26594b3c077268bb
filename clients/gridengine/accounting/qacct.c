/* qacct.c - prints and sums the records of ended jobs as Grid Engine does. */
#include "clients/dialect/gridengine/values.h"
#include "clients/dialect/values.h"
#include "clients/gridengine/accounting/record.h"
#include "clients/gridengine/status/survey.h"
#include "clients/report/job_row.h"
#include "common/pattern.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#include <grp.h>
#include <string.h>

/* What records are chosen and summed by, in the order of the columns. */
static const struct {
    Field field;
    const char *title;
} keys[] = {
    {FIELD_HOST, "HOST"},       {FIELD_QUEUE, "CLUSTER QUEUE"},
    {FIELD_GROUP, "GROUP"},     {FIELD_OWNER, "OWNER"},
    {FIELD_PROJECT, "PROJECT"}, {FIELD_DEPARTMENT, "DEPARTMENT"},
    {FIELD_ACCOUNT, "ACCOUNT"}, {FIELD_PE, "PE"},
    {FIELD_SLOTS, "SLOTS"},     {FIELD_RESERVATION, "AR   "},
};

static const struct {
    Field field;
    const char *title;
    int width;
} amounts[] = {
    {FIELD_WALLCLOCK, "WALLCLOCK", 13}, {FIELD_USER_TIME, "UTIME", 13},
    {FIELD_SYSTEM_TIME, "STIME", 13},   {FIELD_CPU, "CPU", 13},
    {FIELD_MEMORY, "MEMORY", 18},       {FIELD_IO, "IO", 18},
    {FIELD_IO_WAIT, "IOW", 18},
};

typedef struct {
    const char *wanted[FIELD_COUNT]; /* of a key: a pattern, or "" for only its column */
    const char *job;
    const char *file;
    RangeList tasks;
    int64_t after_ms;
    int64_t before_ms;
    int64_t span_ms;
    bool by_end;
    bool no_steps;
    Survey survey;

    uint32_t job_id;
    GHashTable *instances; /* those that -l or a host group leaves, as QUEUE@HOST; or NULL */
    GTree *sums;           /* its keys are the Sums */
    int widths[G_N_ELEMENTS(keys)];
    uint64_t count;
} Qacct;

static bool take_tasks(void *field, const char *value, GError **error)
{
    g_auto(GStrv) ranges = g_strsplit(value, ",", -1);
    for (char **range = ranges; *range; range++) {
        if (!value_parse_range(*range, 0, field, error)) {
            return false;
        }
    }
    return true;
}

static bool take_moment(void *field, const char *value, GError **error)
{
    return gridengine_parse_moment(value, field, error);
}

static bool take_days(void *field, const char *value, GError **error)
{
    uint32_t days = 0;
    bool valid = take_count(&days, value, error);
    *(int64_t *)field = days * (G_TIME_SPAN_DAY / 1000);
    return valid;
}

#define AT(field) offsetof(Qacct, field)
static const Switch switches[] = {
    {"A", 0, "[ACCOUNT]", take_text, AT(wanted[FIELD_ACCOUNT]), "sum by account, or choose one"},
    {"ar", 0, "[ID]", take_text, AT(wanted[FIELD_RESERVATION]),
     "sum by reservation, or choose one"},
    {"b", 0, "TIME", take_moment, AT(after_ms), "runs that started after [[CC]YY]MMDDhhmm[.SS]"},
    {"d", 0, "DAYS", take_days, AT(span_ms), "the last days, or those after -b or before -e"},
    {"D", 0, "[DEPARTMENT]", take_text, AT(wanted[FIELD_DEPARTMENT]),
     "sum by department, or choose one"},
    {"e", 0, "TIME", take_moment, AT(before_ms), "runs that started before this time"},
    {"E", 0, NULL, take_flag, AT(by_end), "-b, -d and -e go by the end of a run"},
    {"f", 0, "FILE", take_text, AT(file),
     "read an accounting file, or - for standard input, instead of the qmaster's history"},
    {"g", 0, "[GROUP]", take_text, AT(wanted[FIELD_GROUP]), "sum by Unix group, or choose one"},
    {"h", 0, "[HOST]", take_text, AT(wanted[FIELD_HOST]), "sum by host, or choose one"},
    {"j", 0, "[JOB]", take_text, AT(job), "print the records of an id or a name, or all"},
    {"l", 0, "RESOURCE=VALUE,...", take_list, AT(survey.requests),
     "runs in queues that offer this now"},
    {"m", 0, NULL, take_flag, AT(no_steps), "leave out the tasks of qrsh -inherit"},
    {"o", 0, "[OWNER]", take_text, AT(wanted[FIELD_OWNER]), "sum by owner, or choose one"},
    {"P", 0, "[PROJECT]", take_text, AT(wanted[FIELD_PROJECT]), "sum by project, or choose one"},
    {"pe", 0, "[PE]", take_text, AT(wanted[FIELD_PE]), "sum by PE, or choose one"},
    {"q", 0, "[QUEUE[@HOST]]", take_text, AT(wanted[FIELD_QUEUE]), "sum by queue, or choose one"},
    {"slots", 0, "[COUNT]", take_text, AT(wanted[FIELD_SLOTS]), "sum by size, or choose one"},
    {"t", 0, "FIRST[-LAST[:STEP]],...", take_tasks, AT(tasks), "with -j, only these tasks"},
    {"u", 0, "[OWNER]", take_text, AT(wanted[FIELD_OWNER]), "as -o"},
};

static const Command command = {"qacct", DIALECT_GRIDENGINE, switches, G_N_ELEMENTS(switches),
                                "[FILE]"};

/* ---- Choosing ---- */

/* The caller frees the result. */
static char *key_text(const Record *record, Field field)
{
    return record->texts[field] ? g_strdup(record->texts[field])
                                : g_strdup_printf("%.0f", record->numbers[field]);
}

static bool has_keys(const Qacct *qacct, const Record *record)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *wanted = qacct->wanted[keys[i].field];
        g_autofree char *text = text_is_set(wanted) ? key_text(record, keys[i].field) : NULL;
        if (text &&
            !(keys[i].field == FIELD_HOST ? pattern_match_any_case : pattern_match)(wanted, text)) {
            return false;
        }
    }
    g_autofree char *instance =
        g_strconcat(record->texts[FIELD_QUEUE], "@", record->texts[FIELD_HOST], NULL);
    return !qacct->instances || g_hash_table_contains(qacct->instances, instance);
}

static bool is_chosen(const Qacct *qacct, const Record *record)
{
    const double *numbers = record->numbers;
    double time_ms = 1000 * numbers[qacct->by_end ? FIELD_ENDED : FIELD_STARTED];
    uint32_t task = (uint32_t)CLAMP(numbers[FIELD_TASK], 1, MAX_TASK);
    bool is_named = qacct->job_id
                        ? !qacct->file || numbers[FIELD_JOB] == qacct->job_id
                        : pattern_match(text_or(qacct->job, "*"), record->texts[FIELD_NAME]);
    return is_named && time_ms >= (double)qacct->after_ms &&
           (!qacct->before_ms || time_ms <= (double)qacct->before_ms) &&
           (qacct->tasks.len == 0 || ranges_contain(&qacct->tasks, task)) &&
           (!qacct->no_steps || g_str_equal(record->texts[FIELD_STEP], "NONE")) &&
           has_keys(qacct, record);
}

/* ---- Summing ---- */

typedef struct {
    char *keys[G_N_ELEMENTS(keys)]; /* NULL where there is no column */
    double amounts[G_N_ELEMENTS(amounts)];
} Sum;

static void free_sum(void *data)
{
    Sum *sum = data;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_free(sum->keys[i]);
    }
    g_free(sum);
}

static bool is_number(size_t key)
{
    return keys[key].field == FIELD_SLOTS || keys[key].field == FIELD_RESERVATION;
}

/* Grid Engine puts none after a number that was asked for. */
static const char *space_after(const Qacct *qacct, size_t key)
{
    return is_number(key) && text_is_set(qacct->wanted[keys[key].field]) ? "" : " ";
}

static int compare_sums(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    int order = 0;
    for (size_t i = 0; order == 0 && i < G_N_ELEMENTS(keys); i++) {
        const char *key = ((const Sum *)one)->keys[i];
        order = key ? (is_number(i) ? text_compare_naturally
                                    : strcmp)(key, ((const Sum *)other)->keys[i])
                    : 0;
    }
    return order;
}

static void take_record(const Record *record, void *data)
{
    Qacct *qacct = data;
    if (!is_chosen(qacct, record)) {
        return;
    }
    qacct->count++;
    if (qacct->job) {
        record_print(record);
    }
    Sum *fresh = g_new0(Sum, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (qacct->wanted[keys[i].field]) {
            fresh->keys[i] = key_text(record, keys[i].field);
            qacct->widths[i] = MAX(qacct->widths[i], (int)strlen(fresh->keys[i]));
        }
    }
    Sum *sum = g_tree_lookup(qacct->sums, fresh);
    if (sum) {
        free_sum(fresh);
    } else {
        g_tree_insert(qacct->sums, fresh, sum = fresh);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
        sum->amounts[i] += record->numbers[amounts[i].field];
    }
}

static void print_sum(const Qacct *qacct, const Sum *sum)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (sum->keys[i]) {
            print_cell(sum->keys[i], qacct->widths[i], is_number(i) ? CELL_RIGHT : CELL_LEFT);
            print_text(space_after(qacct, i));
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
        printf("%s%*.*f", i ? " " : "", amounts[i].width, i ? 3 : 0, sum->amounts[i]);
    }
    putchar('\n');
}

static void print_sums(Qacct *qacct)
{
    int width = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (qacct->wanted[keys[i].field]) {
            qacct->widths[i] = MAX(qacct->widths[i], (int)strlen(keys[i].title));
            width += printf("%-*s%s", qacct->widths[i], keys[i].title, space_after(qacct, i));
        }
    }
    bool is_total = width == 0;
    if (is_total) {
        puts("Total System Usage");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
        width += printf("%s%*s", i ? " " : "", amounts[i].width, amounts[i].title);
    }
    putchar('\n');
    print_rule('=', width);
    for (GTreeNode *node = g_tree_node_first(qacct->sums); node; node = g_tree_node_next(node)) {
        print_sum(qacct, g_tree_node_key(node));
    }
    if (is_total && qacct->count == 0) {
        print_sum(qacct, &(Sum){0});
    }
}

/* ---- The command ---- */

static bool read_history(Qacct *qacct, Client *client, GError **error)
{
    JobQuery query = {.since_ms = MAX(0, qacct->after_ms), .steps = !qacct->no_steps};
    if (qacct->job_id) {
        query.jobs = (IdList){.len = 1, .val = &qacct->job_id};
    }
    if (text_is_set(qacct->wanted[FIELD_OWNER])) {
        query.users = (TextList){.len = 1, .val = (char **)&qacct->wanted[FIELD_OWNER]};
    }
    g_auto(Config) config = {0};
    if (!client_call(client, PROC_GET_CONFIG, &(ConfigQuery){.kinds = {1, &(char *){"userset"}}},
                     &config, error)) {
        return false;
    }
    do {
        g_auto(JobPage) page = {0};
        if (!client_call(client, PROC_HISTORY, &query, &page, error) ||
            !records_from_page(&page, &config, take_record, qacct, error)) {
            return false;
        }
        query.cursor = page.cursor;
    } while (query.cursor != 0);
    return true;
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

/* A record holds neither resources nor host groups, so those are taken as they are now. */
static bool choose_instances(Qacct *qacct, Client *client, GError **error)
{
    Survey *survey = &qacct->survey;
    if (!survey_is_narrowed(survey)) {
        return true;
    }
    qacct->instances = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool fetched = survey_fetch(survey, client, error);
    WIRE_EACH (instance, &survey->chosen) {
        g_hash_table_add(qacct->instances,
                         g_strconcat(instance->queue->name, "@", instance->host->name, NULL));
    }
    return fetched;
}

static bool settle_options(Qacct *qacct, const TextList *files, GError **error)
{
    if (qacct->tasks.len > 0 && !qacct->job) {
        return error_set(error, ROTA_ERROR_INVALID, "-t needs a job; name one with -j");
    }
    if (files->len + (qacct->file != NULL) > 1) {
        return error_set(error, ROTA_ERROR_INVALID, "it reads one file; join several with cat");
    }
    if (qacct->span_ms && qacct->after_ms && qacct->before_ms) {
        return error_set(error, ROTA_ERROR_INVALID, "give at most two of -b, -d and -e");
    }
    qacct->file = files->len > 0 ? files->val[0] : qacct->file;
    if (qacct->span_ms && qacct->after_ms) {
        qacct->before_ms = qacct->after_ms + qacct->span_ms;
    } else if (qacct->span_ms) {
        qacct->after_ms = (qacct->before_ms ? qacct->before_ms : units_now_ms()) - qacct->span_ms;
    }
    if (qacct->job) {
        job_id_parse(qacct->job, &qacct->job_id);
    }
    const char *group = qacct->wanted[FIELD_GROUP];
    const struct group *entry =
        group && value_is_number(group) ? getgrgid(g_ascii_strtoull(group, NULL, 10)) : NULL;
    qacct->wanted[FIELD_GROUP] = entry ? g_intern_string(entry->gr_name) : group;
    return true;
}

static bool run(Qacct *qacct, GError **error)
{
    const char **wanted = qacct->wanted;
    g_auto(GStrv) instance = g_strsplit(text_or(wanted[FIELD_QUEUE], ""), "@", 2);
    if (instance[0]) {
        bool names_group = instance[1] && instance[1][0] == '@';
        if (names_group) {
            text_list_add(&qacct->survey.queues, wanted[FIELD_QUEUE]);
        }
        wanted[FIELD_QUEUE] = instance[0];
        wanted[FIELD_HOST] =
            text_or(names_group ? NULL : instance[1], text_or(wanted[FIELD_HOST], ""));
    }
    g_autoptr(Client) client = client_new();
    if (!choose_instances(qacct, client, error) ||
        !(qacct->file ? records_from_file(qacct->file, take_record, qacct, error)
                      : read_history(qacct, client, error))) {
        return false;
    }
    if (text_is_set(qacct->job)) {
        return qacct->count > 0 || report_missing(qacct, error);
    }
    print_sums(qacct);
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(TextList) files = {0};
    Qacct qacct = {.sums = g_tree_new_full(compare_sums, NULL, free_sum, NULL)};
    bool succeeded = command_parse(&command, argv, &qacct, &files, &error) &&
                     settle_options(&qacct, &files, &error) && run(&qacct, &error);
    wire_clear_RangeList(&qacct.tasks);
    survey_clear(&qacct.survey);
    g_clear_pointer(&qacct.instances, g_hash_table_unref);
    g_tree_unref(qacct.sums);
    return command_finish(&command, succeeded, error);
}
