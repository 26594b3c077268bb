/* sreport.c - reports the cluster's use over a period as Slurm does. */
#include "clients/dialect/slurm/values.h"
#include "clients/slurm/shares/report.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>

enum { TOP_COUNT = 10, MINUTES = 1 };

static const Unit units[] = {
    {"seconds", 1, 1, false, "Seconds"},
    [MINUTES] = {"minutes", 1, 60, false, "Minutes"},
    {"hours", 1, 3600, false, "Hours"},
    {"percent", 1, 0, true, "Percentage of Total"},
    {"secper", 4, 1, true, "Seconds/Percentage of Total"},
    {"minper", 4, 60, true, "Minutes/Percentage of Total"},
    {"hourper", 5, 3600, true, "Hours/Percentage of Total"},
};

typedef enum { CLUSTER = 1, ACCOUNTS = 2, USERS = 4, TOP = 8, SIZES = 16, ANY = 31 } Kind;

typedef struct {
    const char *group;
    const char *name;
    size_t least;
    Tabulator *tabulate; /* NULL: refuse by name */
    const char *text;
    Kind kind;
    const char *title;
    const char *format;  /* the columns before the TRES, */
    const char *figures; /* and after it */
} ReportRow;

#define NO_KEYS "Rota has no workload characterization keys; use accounts"

static const ReportRow reports[] = {
    {"cluster", "Utilization", 2, tabulate_cluster, "allocated and idle time", CLUSTER,
     "Cluster Utilization", "Cluster", "Allocated,Down,PlannedDown,Idle,Planned,Reported"},
    {"cluster", "AccountUtilizationByUser", 1, tabulate_accounts, "each account, and its users",
     ACCOUNTS, "Cluster/Account/User Utilization", "Cluster,Account,Login,Proper", "Used"},
    {"cluster", "UserUtilizationByAccount", 2, tabulate_users, "each user in each account", USERS,
     "Cluster/User/Account Utilization", "Cluster,Login,Proper,Account", "Used"},
    {"user", "TopUsage", 1, tabulate_top_users, "the busiest users", TOP, NULL,
     "Cluster,Login,Proper,Account", "Used"},
    {"job", "SizesByAccount", 1, tabulate_sizes, "each account's time by job size", SIZES,
     "Job Sizes", "Cluster,Account%9"},
    {"cluster", "UserUtilizationByWckey", 2, NULL, NO_KEYS},
    {"cluster", "WCKeyUtilizationByUser", 1, NULL, NO_KEYS},
    {"job", "SizesByAccountAndWckey", 1, NULL, NO_KEYS},
    {"job", "SizesByWckey", 1, NULL, NO_KEYS},
    {"reservation", "Utilization", 1, NULL, "ended reservations are not kept; use sacct"},
};

static bool take_unit(void *field, const char *value, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (word_abbreviates(value, units[i].name, units[i].least)) {
            *(const Unit **)field = &units[i];
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_INVALID,
                     "unknown time format %s; write Seconds, Minutes, Hours, Percent, SecPer, "
                     "MinPer or HourPer",
                     value);
}

#define AT(field) offsetof(Sreport, field)
#define WANTED(by) AT(ledger.search.wanted[by])

/* The words that follow a report's name. */
static const struct {
    Switch row; /* its letter is the least number of letters that name it */
    Kind kinds;
} conditions[] = {
    {{"Accounts", 1, "ACCOUNT,...", take_list, AT(accounts), "these, and those below them"},
     ANY & ~CLUSTER},
    {{"AcctAsParent", 4, NULL, take_flag, AT(below_accounts), "a line for each just below those"},
     SIZES},
    {{"All_Clusters", 2, NULL, take_nothing, 0, "all clusters, of which there is one"}, ANY},
    {{"Clusters", 1, "CLUSTER", take_cluster, 0, "this cluster"}, ANY},
    {{"End", 1, "TIME", take_past_moment, AT(ledger.until_ms), "by default the last midnight"},
     ANY},
    {{"FlatView", 2, NULL, take_flag, AT(is_flat), "a line for each account that ran jobs"}, SIZES},
    {{"Format", 1, "FIELD[%WIDTH],...", take_fields, AT(sheet.fields), "the columns"}, ANY},
    {{"GID", 2, "GROUP,...", take_groups, WANTED(BY_GROUP), "only these Unix groups"}, SIZES},
    {{"Group", 1, NULL, take_flag, AT(by_user), "one line for all of a user's accounts"}, TOP},
    {{"Grouping", 2, "CPUS,...", take_list, AT(grouping), "where sizes part, or individual"},
     SIZES},
    {{"Jobs", 1, "JOB,...", take_jobs, AT(ledger.search), "only these jobs"}, SIZES},
    {{"Nodes", 1, "NODES", take_hosts, AT(ledger.search.hosts), "only jobs on these nodes"}, SIZES},
    {{"Partitions", 2, "NAME,...", take_list, WANTED(BY_PARTITION), "only these partitions"},
     SIZES},
    {{"PrintJobCount", 2, NULL, take_flag, AT(counts_jobs), "count jobs, and not time"}, SIZES},
    {{"Start", 1, "TIME", take_past_moment, AT(ledger.from_ms), "by default yesterday's start"},
     ANY},
    {{"TopCount", 2, "COUNT", take_count, AT(top_count), "so many users, and not 10"}, TOP},
    {{"Tree", 2, NULL, take_flag, AT(as_tree), "indent the accounts"}, ACCOUNTS},
    {{"Users", 1, "USER,...", take_users, AT(ledger.search.users), "only these users"},
     ANY & ~CLUSTER},
};

static void print_more_help(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        if (i == 0 || (reports[i - 1].tabulate && !reports[i].tabulate)) {
            puts(i == 0 ? "\nReports:" : "\nReports that are refused:");
        }
        command_print_help(brief("%s %s", reports[i].group, reports[i].name).text, reports[i].text);
    }
    puts("\nConditions:");
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
        const Switch *row = &conditions[i].row;
        command_print_help(
            brief("%s%s%s", row->name, row->value ? "=" : "", text_or(row->value, "")).text,
            row->text);
    }
    puts("\nFields:");
    report_print_fields();
}

static const Switch switches[] = {
    {"all_clusters", 'a', NULL, take_nothing, 0, "all clusters, of which there is one"},
    {"cluster", 'M', "CLUSTER", take_cluster, 0, "this cluster"},
    {"federation", 0, NULL, NULL, 0, "Rota has no federations; ROTA_QMASTER names another cluster"},
    {"local", 0, NULL, take_nothing, 0, "only this cluster, as always"},
    {"noheader", 'n', NULL, take_flag, AT(sheet.no_header), "leave out the heading and the titles"},
    {"parsable", 'p', NULL, take_flag, AT(sheet.ends_delimited), "put a | after each field"},
    {"parsable2", 'P', NULL, take_flag, AT(sheet.delimited), "put a | between the fields"},
    {"quiet", 'Q', NULL, take_nothing, 0, "print no log lines, as always"},
    {"time-format", 't', "UNIT", take_unit, AT(unit),
     "Seconds, Minutes, Hours, Percent, SecPer, MinPer or HourPer"},
    {"tres", 'T', "TRES,...", take_list, AT(ledger.tres),
     "cpu, mem, node, billing, gres/NAME, license/NAME or ALL"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; sacct lists the jobs"},
};

static const Command command = {
    "sreport",      DIALECT_SLURM, switches, G_N_ELEMENTS(switches), "REPORT [CONDITION...]",
    print_more_help};

static const ReportRow *find_report(const TextList *words, GError **error)
{
    const char *group = NULL;
    for (const ReportRow *row = reports; words->len && row < reports + G_N_ELEMENTS(reports);
         row++) {
        if (!word_abbreviates(words->val[0], row->group, 1)) {
            continue;
        }
        group = row->group;
        if (words->len < 2 || !word_abbreviates(words->val[1], row->name, row->least)) {
            continue;
        }
        if (row->tabulate) {
            return row;
        }
        error_fill(error, ROTA_ERROR_INVALID, NULL, "%s %s is not supported: %s", group, row->name,
                   row->text);
        return NULL;
    }
    if (words->len == 0) {
        error_fill(error, ROTA_ERROR_INVALID, NULL,
                   "there is no interactive mode; name a report, such as cluster Utilization");
    } else if (!group) {
        (void)complain(error, "invalid keyword: %s", words->val[0]);
    } else if (words->len < 2) {
        (void)complain(error, "too few arguments for keyword:%s", group);
    } else {
        (void)complain(error, "Not valid report %s\nsreport --help lists them", words->val[1]);
    }
    return NULL;
}

static bool read_condition(Sreport *report, const ReportRow *kind, const char *word, GError **error)
{
    const char *equals = strchr(word, '=');
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
        const Switch *row = &conditions[i].row;
        if (conditions[i].kinds & kind->kind && !equals == !row->value &&
            word_abbreviates(word, row->name, (size_t)row->letter)) {
            return row->take((char *)report + row->offset, equals ? equals + 1 : NULL, error);
        }
    }
    return complain(error, " Unknown condition: %s\nman sreport lists those of %s %s", word,
                    kind->group, kind->name);
}

static int64_t midnight_ms(int days_ago)
{
    time_t now = time(NULL);
    struct tm day;
    localtime_r(&now, &day);
    day = (struct tm){.tm_year = day.tm_year,
                      .tm_mon = day.tm_mon,
                      .tm_mday = day.tm_mday - days_ago,
                      .tm_isdst = -1};
    return (int64_t)mktime(&day) * 1000;
}

/* An end such as 23:59:59, as the heading writes it, takes in that second. */
static bool settle_period(Ledger *ledger, GError **error)
{
    ledger->from_ms = ledger->from_ms ? ledger->from_ms / 1000 * 1000 : midnight_ms(1);
    if (!ledger->until_ms) {
        ledger->until_ms = ledger->from_ms < midnight_ms(0) ? midnight_ms(0) : units_now_ms();
    } else if (g_str_equal(brief_time("%M:%S", ledger->until_ms).text, "59:59")) {
        ledger->until_ms = ledger->until_ms / 1000 * 1000 + 1000;
    }
    return ledger->from_ms < ledger->until_ms ||
           error_set(error, ROTA_ERROR_INVALID, "the start (%s) is not before the end (%s)",
                     brief_time(TIME_ISO, ledger->from_ms).text,
                     brief_time(TIME_ISO, ledger->until_ms).text);
}

static char *heading_of(const Sreport *report, const ReportRow *kind)
{
    const Ledger *ledger = &report->ledger;
    GString *text =
        g_string_new(text_or(kind->title, brief("Top %u Users", report->top_count).text));
    g_string_append_printf(text, " %s - %s", brief_time(TIME_ISO, ledger->from_ms).text,
                           brief_time(TIME_ISO, ledger->until_ms - 1).text);
    if (kind->kind != CLUSTER) {
        g_string_append_printf(text, " (%" PRId64 " secs)",
                               (ledger->until_ms - ledger->from_ms) / 1000);
    }
    if (kind->kind == SIZES && report->names_tres) {
        g_string_append_printf(text, "\nTRES type is %s", ledger->tres.val[0]);
    }
    if (report->counts_jobs) {
        g_string_append(text, "\nUnits are in number of jobs ran\n");
    } else {
        g_string_append_printf(text, "\n%s reported in %s%s\n",
                               kind->kind == SIZES ? "Time" : "Usage",
                               kind->kind == SIZES || !report->unit->seconds ? ""
                               : report->names_tres                          ? "TRES "
                                                                             : "CPU ",
                               report->unit->title);
    }
    return g_string_free(text, FALSE);
}

static void choose_columns(Sreport *report, const ReportRow *kind)
{
    TextList *fields = &report->sheet.fields;
    if (fields->len > 0) {
        return;
    }
    take_fields(fields, kind->format, NULL);
    take_fields(fields, kind->figures && report->names_tres ? "TresName" : "", NULL);
    take_fields(fields, kind->figures, NULL);
    take_fields(fields, kind->kind & (CLUSTER | SIZES) || report->names_tres ? "" : "Energy", NULL);
}

static bool run(Sreport *report, const TextList *words, GError **error)
{
    const ReportRow *kind = find_report(words, error);
    if (!kind) {
        return false;
    }
    for (guint i = 2; i < words->len; i++) {
        if (!read_condition(report, kind, words->val[i], error)) {
            return false;
        }
    }
    Ledger *ledger = &report->ledger;
    take_list(&ledger->tres, ledger->tres.len ? "" : g_getenv("SREPORT_TRES"), NULL);
    report->names_tres = ledger->tres.len > 0;
    ledger->by_size = kind->kind == SIZES;
    choose_columns(report, kind);
    if (!settle_period(ledger, error) || !ledger_read(ledger, error) ||
        !kind->tabulate(report, error)) {
        return false;
    }
    g_autofree char *heading = heading_of(report, kind);
    return report_print(report, heading, error);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(TextList) words = {0};
    Sreport report = {.unit = &units[MINUTES], .top_count = TOP_COUNT};
    bool succeeded =
        command_parse(&command, argv, &report, &words, &error) && run(&report, &words, &error);
    report_clear(&report);
    return command_finish(&command, succeeded, error);
}
