/* sstat.c - prints what the running steps of jobs have used so far, as Slurm does. */
#include "clients/slurm/status/commands/sacct_fields.h"
#include "clients/slurm/status/commands/sheet.h"
#include "clients/slurm/status/job_search.h"
#include "common/text.h"

#define DEFAULT_FIELDS                                                                             \
    "JobID," USAGE_FIELDS ",NTasks,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,"          \
    "ConsumedEnergy," DISK_FIELDS "," TRES_IN_FIELDS ",TRESUsageOutAve,TRESUsageOutMax,"           \
    "TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutMin,TRESUsageOutMinNode,"                 \
    "TRESUsageOutMinTask,TRESUsageOutTot"

typedef struct {
    JobSearch search;
    Sheet sheet;
    bool all_steps;
} Sstat;

#define AT(field) offsetof(Sstat, field)
static const Switch switches[] = {
    {"allsteps", 'a', NULL, take_flag, AT(all_steps), "all running steps, and not only the first"},
    {"fields", 0, "FIELD[%WIDTH],...", take_fields, AT(sheet.fields), "as --format"},
    {"format", 'o', "FIELD[%WIDTH],...", take_fields, AT(sheet.fields), "the columns, or ALL"},
    {"helpformat", 'e', NULL, take_flag, AT(sheet.list_fields), "list the fields"},
    {"jobs", 'j', "JOB[.STEP],...", take_jobs, AT(search), "the jobs or steps"},
    {"noconvert", 0, NULL, take_flag, AT(search.context.notation.unconverted), "sizes in KiB"},
    {"noheader", 'n', NULL, take_flag, AT(sheet.no_header), "leave out the titles"},
    {"parsable", 'p', NULL, take_flag, AT(sheet.ends_delimited), "put a | after each field"},
    {"parsable2", 'P', NULL, take_flag, AT(sheet.delimited), "put a | between the fields"},
    {"pidformat", 'i', NULL, NULL, 0, "use ps on the nodes that the field Nodelist names"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; use --allsteps to see more"},
};

static const Command command = {"sstat", DIALECT_SLURM, switches, G_N_ELEMENTS(switches),
                                "[JOB[.STEP],...]"};

/* They are sacct's, but for two. The caller frees them. */
static FieldTable choose_fields(void)
{
    static const Field own[] = {{"Nodelist", JOB_NODES, .width = 20}, {"Pids", .width = 20}};
    g_auto(GStrv) names = g_strsplit(DEFAULT_FIELDS ",ConsumedEnergyRaw,ReqCPUFreq", ",", -1);
    LIST_OF(Field) chosen = {0};
    for (size_t i = 0; i < sacct_fields.count; i++) {
        const Field *field = &sacct_fields.fields[i];
        if (g_strv_contains((const char *const *)names, field->name)) {
            *WIRE_PUSH(&chosen) = *field;
        } else if (g_str_equal(field->name, "NodeList") || g_str_equal(field->name, "Partition")) {
            *WIRE_PUSH(&chosen) = own[*field->name == 'P'];
        }
    }
    return (FieldTable){"job", job_write_fact, chosen.val, chosen.len};
}

/* With no step named Slurm shows the first numbered one, and so nothing for most jobs. Where there
 * is none, this shows the script. */
static void keep_first(Listing *steps)
{
    if (steps->len > 1) {
        steps->val[0] = steps->val[steps->val->view->running->step == 0];
        steps->len = 1;
    }
}

/* As in Slurm, what does not run is reported and is no failure. */
static void report_absent(const JobSearch *search)
{
    const Target *target = search->jobs.val;
    if (!search->known) {
        command_warn("sstat: error: couldn't get steps for job %u", target->job);
    } else if (target->step == 0) {
        command_warn("sstat: error: No steps running for job %u", target->job);
    } else {
        command_warn("sstat: error: StepId=%s not found running.", target_name(target).text);
    }
}

static bool print_target(Sstat *sstat, Client *client, GError **error)
{
    JobSearch *search = &sstat->search;
    if (!job_search_run(search, client, error)) {
        return false;
    }
    bool found = false;
    WIRE_EACH (job, &search->rows) {
        g_auto(Listing) steps = {0};
        job_search_add_steps(search, job, &steps);
        listing_filter(&steps, row_is_live, NULL);
        if (!sstat->all_steps) {
            keep_first(&steps);
        }
        WIRE_EACH (row, &steps) {
            /* The search owns its steps. */
            if (!step_measure((Step *)row_step(row), client, error)) {
                return false;
            }
            sheet_print_row(&sstat->sheet, row);
            found = true;
        }
    }
    if (!found) {
        report_absent(search);
    }
    return true;
}

static bool run(Sstat *sstat, const FieldTable *table, const TextList *operands, GError **error)
{
    JobSearch *search = &sstat->search;
    if (sstat->sheet.list_fields) {
        sheet_print_names(table);
        return true;
    }
    if (sstat->sheet.fields.len == 0) {
        take_fields(&sstat->sheet.fields, DEFAULT_FIELDS, NULL);
    }
    if (!job_search_take_operands(search, operands, error) ||
        !sheet_lay_out(&sstat->sheet, table, &search->context, error)) {
        return false;
    }
    if (search->jobs.len == 0) {
        return error_set(error, ROTA_ERROR_INVALID, "You didn't give me any jobs to stat.");
    }
    sheet_print_header(&sstat->sheet);

    /* One search for each target, so that each has its own answer. */
    g_autoptr(Client) client = client_new();
    __typeof__(search->jobs) targets = search->jobs;
    bool printed = true;
    for (guint i = 0; printed && i < targets.len; i++) {
        search->jobs.val = &targets.val[i];
        search->jobs.len = 1;
        printed = print_target(sstat, client, error);
    }
    search->jobs = targets;
    return printed;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(TextList) operands = {0};
    FieldTable table = choose_fields();
    Sstat sstat = {.search = {.steps = true, .ended = true}};
    bool succeeded = command_parse(&command, argv, &sstat, &operands, &error) &&
                     run(&sstat, &table, &operands, &error);
    job_search_clear(&sstat.search);
    sheet_clear(&sstat.sheet);
    g_free((Field *)table.fields);
    return command_finish(&command, succeeded, error);
}
