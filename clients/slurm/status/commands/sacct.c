/* sacct.c - prints the accounts of jobs as Slurm does. */
#include "clients/dialect/slurm/values.h"
#include "clients/slurm/status/commands/json.h"
#include "clients/slurm/status/commands/sacct_fields.h"
#include "clients/slurm/status/commands/sheet.h"
#include "clients/slurm/status/job_state.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_FIELDS "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
#define BRIEF_FIELDS "JobID,State,ExitCode"
#define LONG_FIELDS                                                                                \
    "JobID,JobIDRaw,JobName,Partition," USAGE_FIELDS ",NTasks,AllocCPUS,Elapsed,State,ExitCode,"   \
    "AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy," DISK_FIELDS      \
    ",ReqTRES,AllocTRES," TRES_IN_FIELDS ",TRESUsageOutMax,TRESUsageOutMaxNode,"                   \
    "TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot"

/* With no `most` only `least` itself is in it, and with neither everything. */
typedef struct {
    int64_t least;
    int64_t most;
} Bounds;

typedef struct {
    JobSearch search;
    Sheet sheet;
    TextList states; /* taken out of the search, since they are those of the period */
    int64_t until_ms;
    Bounds cpus;
    Bounds nodes;
    Bounds limit_s;
    bool all_users;
    bool no_steps;
    bool truncate;
    bool json;
} Sacct;

static bool take_bounds(void *field, const char *value, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(value, "-", 2);
    uint32_t least = 0;
    uint32_t most = 0;
    if (!parts[0] || !take_count(&least, parts[0], NULL) ||
        (parts[1] && (!take_count(&most, parts[1], NULL) || most < least))) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is no range; write it like 4 or 2-8",
                         value);
    }
    *(Bounds *)field = (Bounds){least, most};
    return true;
}

static bool take_duration(void *field, const char *value, GError **error)
{
    int64_t *seconds = field;
    if (!slurm_parse_duration(value, seconds, error)) {
        return false;
    }
    *seconds = *seconds == UNLIMITED ? INT64_MAX : *seconds;
    return true;
}

static bool take_brief(void *field, G_GNUC_UNUSED const char *value, GError **error)
{
    return take_fields(field, BRIEF_FIELDS, error);
}

static bool take_long(void *field, G_GNUC_UNUSED const char *value, GError **error)
{
    return take_fields(field, LONG_FIELDS, error);
}

static bool take_unit(void *field, const char *value, GError **error)
{
    if (strlen(value) != 1 || !strchr("KMGTP", g_ascii_toupper(*value))) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is no unit; write K, M, G, T or P",
                         value);
    }
    *(char *)field = g_ascii_toupper(*value);
    return true;
}

#define AT(field) offsetof(Sacct, field)
#define WANTED(by) AT(search.wanted[by])
static const Switch switches[] = {
    {"accounts", 'A', "ACCOUNT,...", take_list, WANTED(BY_ACCOUNT), "only these accounts"},
    {"allclusters", 'L', NULL, take_nothing, 0, "all clusters, of which there is one"},
    {"allocations", 'X', NULL, take_flag, AT(no_steps), "leave out the steps"},
    {"allusers", 'a', NULL, take_flag, AT(all_users), "everyone's jobs, and not only yours"},
    {"associations", 'x', "ID,...", NULL, 0, "associations have no ids; use --accounts and --user"},
    {"batch-script", 'B', NULL, NULL, 0, "use scontrol write batch_script before the job ends"},
    {"brief", 'b', NULL, take_brief, AT(sheet.fields), "the id, the state and the exit code"},
    {"clusters", 'M', "CLUSTER", take_cluster, 0, "this cluster"},
    {"completion", 'c', NULL, NULL, 0, "there is one history, which sacct reads without it"},
    {"constraints", 'C', "FEATURE,...", take_list, WANTED(BY_FEATURE),
     "only jobs that ask for one of these features"},
    {"delimiter", 0, "TEXT", take_text, AT(sheet.delimiter), "with -p or -P, this and not |"},
    {"duplicates", 'D', NULL, take_flag, AT(search.superseded), "also runs that were requeued"},
    {"endtime", 'E', "TIME", take_past_moment, AT(until_ms), "only jobs submitted by this time"},
    {"env-vars", 0, NULL, NULL, 0, "use qstat -j before the job ends"},
    {"federation", 0, NULL, NULL, 0, "Rota has no federations; ROTA_QMASTER names another cluster"},
    {"fields", 0, "FIELD[%WIDTH],...", take_fields, AT(sheet.fields), "as --format"},
    {"file", 'f', "FILE", NULL, 0, "the records come from the qmaster; use qacct -f for a file"},
    {"flags", 'F', "FLAG,...", NULL, 0,
     "Rota has one scheduler, and records no flags; leave it out"},
    {"format", 'o', "FIELD[%WIDTH],...", take_fields, AT(sheet.fields), "the columns, or ALL"},
    {"gid", 'g', "GROUP,...", take_groups, WANTED(BY_GROUP), "only these Unix groups"},
    {"group", 0, "GROUP,...", take_groups, WANTED(BY_GROUP), "as --gid"},
    {"helpformat", 'e', NULL, take_flag, AT(sheet.list_fields), "list the fields"},
    {"jobs", 'j', "JOB[.STEP],...", take_jobs, AT(search),
     "only these jobs, tasks or steps, of any age"},
    {"json", 0, NULL, take_flag, AT(json), "all about each job and its steps, as JSON"},
    {"local", 0, NULL, take_nothing, 0, "only this cluster, as always"},
    {"long", 'l', NULL, take_long, AT(sheet.fields), "many columns"},
    {"name", 0, "NAME,...", take_list, WANTED(BY_NAME), "only jobs of these names"},
    {"ncpus", 'I', "LEAST[-MOST]", take_bounds, AT(cpus), "only jobs with so many CPUs"},
    {"nnodes", 'i', "LEAST[-MOST]", take_bounds, AT(nodes), "only jobs with so many nodes"},
    {"noconvert", 0, NULL, take_flag, AT(search.context.notation.unconverted), "keep K and M"},
    {"nodelist", 'N', "NODES", take_hosts, AT(search.hosts), "only jobs on these nodes"},
    {"noheader", 'n', NULL, take_flag, AT(sheet.no_header), "leave out the titles"},
    {"parsable", 'p', NULL, take_flag, AT(sheet.ends_delimited), "put a | after each field"},
    {"parsable2", 'P', NULL, take_flag, AT(sheet.delimited), "put a | between the fields"},
    {"partition", 'r', "NAME,...", take_list, WANTED(BY_PARTITION), "only these partitions"},
    {"qos", 'q', "CLASS,...", take_list, WANTED(BY_QOS), "only these classes"},
    {"reason", 'R', "REASON,...", take_list, WANTED(BY_REASON), "only jobs with these reasons"},
    {"starttime", 'S', "TIME", take_past_moment, AT(search.since_ms),
     "leave out what ended before"},
    {"state", 's', "STATE,...", take_states, AT(search),
     "only jobs that were in these states in the period"},
    {"timelimit-max", 'K', "TIME", take_duration, AT(limit_s.most),
     "only jobs whose limit is at most this"},
    {"timelimit-min", 'k', "TIME", take_duration, AT(limit_s.least),
     "only jobs whose limit is this; with -K, at least this"},
    {"truncate", 'T', NULL, take_flag, AT(truncate), "move starts and ends into the period"},
    {"uid", 'u', "USER,...", take_users, AT(search.users), "these users' jobs, and not yours"},
    {"units", 0, "K|M|G|T|P", take_unit, AT(search.context.notation.unit), "the unit of sizes"},
    {"use-local-uid", 0, NULL, take_nothing, 0,
     "the ids that the job was submitted with, as always"},
    {"user", 0, "USER,...", take_users, AT(search.users), "as --uid"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; --long shows more of a job"},
    {"wckeys", 'W', "KEY,...", NULL, 0, "Rota has no such keys; use --accounts"},
    {"whole-hetjob", 0, "[yes|no]", NULL, 0, "Rota has no heterogeneous jobs; use --jobs"},
    {"yaml", 0, NULL, NULL, 0, "use --json, which any reader of YAML takes"},
};

static const Command command = {"sacct", DIALECT_SLURM, switches, G_N_ELEMENTS(switches)};

static bool is_within(const Sacct *sacct, const JobRow *row, JobFact fact, Bounds bounds)
{
    if (!bounds.least && !bounds.most) {
        return true;
    }
    int64_t number = job_number(&sacct->search.context, row, fact);
    return number >= bounds.least && number <= MAX(bounds.least, bounds.most);
}

/* Times count in whole seconds, as they are shown. */
static bool meets_period(const Sacct *sacct, int64_t first_ms, int64_t last_ms)
{
    return last_ms / 1000 >= sacct->search.since_ms / 1000 &&
           (!sacct->until_ms || first_ms / 1000 <= sacct->until_ms / 1000);
}

/* With no period but the present, a job counts only by the state that it is in. */
static bool was_in_state(const Sacct *sacct, const JobRow *row)
{
    const JobView *view = row->view;
    const TextList *states = &sacct->states;
    int64_t end_ms = view->ending ? view->ending->outcome.end_ms : INT64_MAX;
    int64_t start_ms = view->running ? view->running->start_ms : end_ms;
    int64_t entered_ms = view->ending ? end_ms : view->running ? start_ms : view->submit_ms;
    if (text_list_contains(states, job_state(row)->name) &&
        meets_period(sacct, entered_ms, end_ms)) {
        return true;
    }
    return sacct->until_ms && ((text_list_contains(states, "PENDING") &&
                                meets_period(sacct, view->submit_ms, start_ms)) ||
                               (text_list_contains(states, "RUNNING") && view->running &&
                                meets_period(sacct, start_ms, end_ms)));
}

/* Unless it is named, a job is in the accounts only from when it may start. */
static bool is_chosen(const JobRow *row, const void *settings)
{
    const Sacct *sacct = settings;
    const JobView *view = row->view;
    bool kept_back = view->waiting && (view->holds || view->waiting->blocked ||
                                       view->waiting->cause == WAIT_BEGIN_TIME);
    return (!kept_back || sacct->search.jobs.len > 0) &&
           (sacct->states.len > 0 ? was_in_state(sacct, row)
                                  : meets_period(sacct, view->submit_ms, INT64_MAX)) &&
           is_within(sacct, row, JOB_CPUS, sacct->cpus) &&
           is_within(sacct, row, JOB_NODE_COUNT, sacct->nodes) &&
           is_within(sacct, row, JOB_TIME_LIMIT, sacct->limit_s);
}

static bool apply_defaults(Sacct *sacct, GError **error)
{
    JobSearch *search = &sacct->search;
    search->ended = search->steps = true;
    search->context.notation.full_durations = true;
    sacct->states = search->wanted[BY_STATE];
    search->wanted[BY_STATE] = (TextList){0};
    if (sacct->sheet.fields.len == 0) {
        take_fields(&sacct->sheet.fields, text_or(g_getenv("SACCT_FORMAT"), DEFAULT_FIELDS), NULL);
    }
    if (sacct->all_users) {
        wire_clear_TextList(&search->users);
    } else if (search->jobs.len + search->users.len == 0 && getuid() != 0) {
        text_list_add(&search->users, g_get_user_name());
    }
    if (search->since_ms && sacct->until_ms && search->since_ms > sacct->until_ms) {
        return error_set(error, ROTA_ERROR_INVALID, "Start time (%s) is after end time (%s).",
                         brief_time(TIME_ISO, search->since_ms).text,
                         brief_time(TIME_ISO, sacct->until_ms).text);
    }
    if (!search->since_ms && search->jobs.len == 0 &&
        !take_past_moment(&search->since_ms, sacct->states.len ? "now" : "00:00", error)) {
        return false;
    }
    if (sacct->truncate) {
        search->context.from_ms = search->since_ms;
        search->context.until_ms = sacct->until_ms ? sacct->until_ms : INT64_MAX;
    }
    return true;
}

static void print_job(Sacct *sacct, const JobRow *row)
{
    const JobSearch *search = &sacct->search;
    g_auto(Listing) steps = {0};
    bool whole = sacct->no_steps || job_search_add_steps(search, row, &steps);
    if (sacct->json) {
        json_add(json_of_accounted_job(&search->context, row, &steps), row == search->rows.val);
        return;
    }
    if (whole) {
        sheet_print_row(&sacct->sheet, row);
    }
    WIRE_EACH (step, &steps) {
        sheet_print_row(&sacct->sheet, step);
    }
}

static bool run(Sacct *sacct, GError **error)
{
    if (sacct->sheet.list_fields) {
        sheet_print_names(&sacct_fields);
        return true;
    }
    JobSearch *search = &sacct->search;
    g_autoptr(Client) client = client_new();
    Listing *rows = &search->rows;
    if (!apply_defaults(sacct, error) ||
        !sheet_lay_out(&sacct->sheet, &sacct_fields, &search->context, error) ||
        !job_search_run(search, client, error) ||
        !layout_sort(&sacct->sheet.layout, "JobID,Start", rows->val, rows->len, sizeof(JobRow),
                     error)) {
        return false;
    }
    listing_filter(rows, is_chosen, sacct);
    if (sacct->json) {
        json_begin("jobs", true);
    } else {
        sheet_print_header(&sacct->sheet);
    }
    WIRE_EACH (row, rows) {
        print_job(sacct, row);
    }
    if (sacct->json) {
        json_end();
    }
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Sacct sacct = {0};
    bool succeeded = command_parse(&command, argv, &sacct, NULL, &error) && run(&sacct, &error);
    job_search_clear(&sacct.search);
    sheet_clear(&sacct.sheet);
    wire_clear_TextList(&sacct.states);
    return command_finish(&command, succeeded, error);
}
