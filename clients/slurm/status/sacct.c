/* sacct.c - prints the accounts of jobs as Slurm does. */
#include "clients/dialect/slurm/values.h"
#include "clients/slurm/status/job_search.h"
#include "clients/slurm/status/sacct_fields.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_FIELDS "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
#define BRIEF_FIELDS "JobID,State,ExitCode"
#define LONG_FIELDS                                                                                \
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,"     \
    "MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,"  \
    "MinCPUTask,AveCPU,NTasks,AllocCPUS,Elapsed,State,ExitCode,AveCPUFreq,ReqCPUFreqMin,"          \
    "ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,"               \
    "MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,"     \
    "ReqTRES,AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,"       \
    "TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,"         \
    "TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot"

typedef struct {
    JobSearch search;
    TextList fields;
    int64_t until_ms;
    const char *delimiter;
    bool all_users;
    bool no_steps;
    bool no_header;
    bool delimited;
    bool ends_delimited;
    bool list_fields;
} Sacct;

static bool take_fields(void *field, const char *value, G_GNUC_UNUSED GError **error)
{
    text_list_add_split(field, value, ", ");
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

/* In the accounts, a bare time of day is today's even if it has passed. */
static bool take_moment(void *field, const char *value, GError **error)
{
    value = g_ascii_strcasecmp(value, "midnight") == 0 ? "00:00"
            : g_ascii_strcasecmp(value, "noon") == 0   ? "12:00"
                                                       : value;
    bool is_clock = g_regex_match_simple("^\\d+:\\d+(:\\d+)?$", value, G_REGEX_RAW, 0);
    g_autofree char *dated =
        g_strconcat(is_clock ? brief_time("%Y-%m-%dT", units_now_ms()).text : "", value, NULL);
    return slurm_parse_moment(dated, field, error);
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
    {"associations", 'x', "ID,...", NULL, 0, "Rota has no associations; use --accounts"},
    {"batch-script", 'B', NULL, NULL, 0, "use scontrol write batch_script before the job ends"},
    {"brief", 'b', NULL, take_brief, AT(fields), "the id, the state and the exit code"},
    {"clusters", 'M', "CLUSTER", take_cluster, 0, "this cluster"},
    {"completion", 'c', NULL, NULL, 0, "there is one history, which sacct reads without it"},
    {"constraints", 'C', "FEATURE,...", NULL, 0, "print the field Constraints, and filter on it"},
    {"delimiter", 0, "TEXT", take_text, AT(delimiter), "with -p or -P, this and not |"},
    {"duplicates", 'D', NULL, take_flag, AT(search.superseded), "also runs that were requeued"},
    {"endtime", 'E', "TIME", take_moment, AT(until_ms), "only jobs submitted by this time"},
    {"env-vars", 0, NULL, NULL, 0, "use qstat -j before the job ends"},
    {"federation", 0, NULL, NULL, 0, "Rota has no federations"},
    {"fields", 0, "FIELD[%WIDTH],...", take_fields, AT(fields), "as --format"},
    {"file", 'f', "FILE", NULL, 0, "the records come from the qmaster, and not from a file"},
    {"flags", 'F', "FLAG,...", NULL, 0, "Rota has one scheduler, and records no flags"},
    {"format", 'o', "FIELD[%WIDTH],...", take_fields, AT(fields), "the columns, or ALL"},
    {"gid", 'g', "GROUP,...", take_groups, WANTED(BY_GROUP), "only these Unix groups"},
    {"group", 0, "GROUP,...", take_groups, WANTED(BY_GROUP), "as --gid"},
    {"helpformat", 'e', NULL, take_flag, AT(list_fields), "list the fields"},
    {"jobs", 'j', "JOB,...", take_jobs, AT(search), "only these jobs or tasks, of any age"},
    {"json", 0, NULL, NULL, 0, "use --parsable2 with --delimiter"},
    {"local", 0, NULL, take_nothing, 0, "only this cluster, as always"},
    {"long", 'l', NULL, take_long, AT(fields), "many columns"},
    {"name", 0, "NAME,...", take_list, WANTED(BY_NAME), "only jobs of these names"},
    {"ncpus", 'I', "COUNT", NULL, 0, "print the field NCPUS, and filter on it"},
    {"nnodes", 'i', "COUNT", NULL, 0, "print the field NNodes, and filter on it"},
    {"noconvert", 0, NULL, take_flag, AT(search.context.notation.unconverted), "keep K and M"},
    {"nodelist", 'N', "NODES", take_hosts, AT(search.hosts), "only jobs on these nodes"},
    {"noheader", 'n', NULL, take_flag, AT(no_header), "leave out the titles"},
    {"parsable", 'p', NULL, take_flag, AT(ends_delimited), "put a | after each field"},
    {"parsable2", 'P', NULL, take_flag, AT(delimited), "put a | between the fields"},
    {"partition", 'r', "NAME,...", take_list, WANTED(BY_PARTITION), "only these partitions"},
    {"qos", 'q', "CLASS,...", take_list, WANTED(BY_QOS), "only these classes"},
    {"reason", 'R', "REASON,...", NULL, 0, "print the field Reason, and filter on it"},
    {"starttime", 'S', "TIME", take_moment, AT(search.since_ms), "leave out what ended before"},
    {"state", 's', "STATE,...", take_states, AT(search), "only jobs that are in these states"},
    {"timelimit-max", 'K', "TIME", NULL, 0, "print the field TimelimitRaw, and filter on it"},
    {"timelimit-min", 'k', "TIME", NULL, 0, "print the field TimelimitRaw, and filter on it"},
    {"truncate", 'T', NULL, NULL, 0, "times are shown as they were"},
    {"uid", 'u', "USER,...", take_users, AT(search.users), "these users' jobs, and not yours"},
    {"units", 0, "K|M|G|T|P", take_unit, AT(search.context.notation.unit), "the unit of sizes"},
    {"user", 0, "USER,...", take_users, AT(search.users), "as --uid"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; --long shows more of a job"},
    {"wckeys", 'W', "KEY,...", NULL, 0, "Rota has no such keys; use --accounts"},
    {"whole-hetjob", 0, "[yes|no]", NULL, 0, "Rota has no heterogeneous jobs"},
    {"yaml", 0, NULL, NULL, 0, "use --parsable2 with --delimiter"},
};

static const Command command = {"sacct", DIALECT_SLURM, switches, G_N_ELEMENTS(switches)};

/* Reads NAME[%[-]WIDTH]. The start of a name will do. */
static bool add_column(Layout *layout, char *text, GError **error)
{
    const char *name = strsep(&text, "%");
    bool all = g_ascii_strcasecmp(name, "all") == 0;
    for (size_t i = 0; i < sacct_fields.count && *name; i++) {
        const Field *field = &sacct_fields.fields[i];
        if (!all && g_ascii_strncasecmp(field->name, name, strlen(name)) != 0) {
            continue;
        }
        int64_t width = text ? MAX(-INT64_MAX, g_ascii_strtoll(text, NULL, 10)) : 0;
        width = width ? width : field->width;
        if (!layout_add(layout, field, ABS(width), width < 0 ? CELL_LEFT : CELL_RIGHT, "", error)) {
            return false;
        }
        if (!all) {
            return true;
        }
    }
    return all || error_set(error, ROTA_ERROR_INVALID, "Invalid field requested: \"%s\"", name);
}

/* Prints the titles if there is no row. */
static void print_line(const Sacct *sacct, Layout *layout, const JobRow *row)
{
    FieldFlags blank = sacct->search.context.as_step ? FIELD_OF_JOB : FIELD_OF_STEP;
    WIRE_EACH (column, layout) {
        const Field *field = column->field;
        const char *text = !row                   ? field->name
                           : field->flags & blank ? ""
                                                  : layout_text(layout, field, row);
        if (!sacct->delimited) {
            print_column(text, column->width, column->style | (row ? CELL_CUT_PLUS : CELL_CUT));
            continue;
        }
        print_text(text);
        if (sacct->ends_delimited || column < layout->val + layout->len - 1) {
            fputs(sacct->delimiter, stdout);
        }
    }
    putchar('\n');
}

static void print_header(const Sacct *sacct, Layout *layout)
{
    print_line(sacct, layout, NULL);
    if (!sacct->delimited) {
        WIRE_EACH (column, layout) {
            print_repeated('-', column->width);
            putchar(' ');
        }
        putchar('\n');
    }
}

/* Unless it is named, a job is in the accounts only from when it may start. */
static bool is_in_period(const JobRow *row, const void *settings)
{
    const Sacct *sacct = settings;
    const JobView *view = row->view;
    bool kept_back = view->waiting && (view->holds || view->waiting->blocked ||
                                       view->waiting->cause == WAIT_BEGIN_TIME);
    bool by_end = view->ending && sacct->search.wanted[BY_STATE].len > 0;
    int64_t time_ms = by_end ? view->ending->outcome.end_ms : view->submit_ms;
    return (!kept_back || sacct->search.jobs.len > 0) &&
           (!sacct->until_ms || time_ms / 1000 <= sacct->until_ms / 1000);
}

static bool apply_defaults(Sacct *sacct, GError **error)
{
    JobSearch *search = &sacct->search;
    search->ended = true;
    search->context.notation.full_durations = true;
    sacct->delimited |= sacct->ends_delimited;
    if (sacct->fields.len == 0) {
        take_fields(&sacct->fields, text_or(g_getenv("SACCT_FORMAT"), DEFAULT_FIELDS), NULL);
    }
    if (sacct->all_users) {
        wire_clear_TextList(&search->users);
    } else if (search->jobs.len + search->users.len == 0 && getuid() != 0) {
        text_list_add(&search->users, g_get_user_name());
    }
    return search->since_ms || search->jobs.len > 0 ||
           take_moment(&search->since_ms, search->wanted[BY_STATE].len ? "now" : "00:00", error);
}

static void print_field_names(void)
{
    for (size_t i = 0; i < sacct_fields.count; i++) {
        printf("%-19s%c", sacct_fields.fields[i].name,
               i % 4 == 3 || i + 1 == sacct_fields.count ? '\n' : ' ');
    }
}

static bool run(Sacct *sacct, GError **error)
{
    if (sacct->list_fields) {
        print_field_names();
        return true;
    }
    JobSearch *search = &sacct->search;
    g_auto(Layout) layout = {.table = &sacct_fields, .context = &search->context};
    if (!apply_defaults(sacct, error)) {
        return false;
    }
    WIRE_EACH (field, &sacct->fields) {
        if (!add_column(&layout, *field, error)) {
            return false;
        }
    }

    g_autoptr(Client) client = client_new();
    Listing *rows = &search->rows;
    if (!job_search_run(search, client, error) ||
        !layout_sort(&layout, "JobID,Start", rows->val, rows->len, sizeof(JobRow), error)) {
        return false;
    }
    listing_filter(rows, is_in_period, sacct);
    if (!sacct->no_header) {
        print_header(sacct, &layout);
    }
    WIRE_EACH (row, rows) {
        print_line(sacct, &layout, row);
        if (row->view->running && !sacct->no_steps) {
            search->context.as_step = true;
            print_line(sacct, &layout, row);
            search->context.as_step = false;
        }
    }
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Sacct sacct = {.delimiter = "|"};
    bool succeeded = command_parse(&command, argv, &sacct, NULL, &error) && run(&sacct, &error);
    job_search_clear(&sacct.search);
    wire_clear_TextList(&sacct.fields);
    return command_finish(&command, succeeded, error);
}
