/* seff.c - tells how much of its CPUs and memory a job used. */
#include "clients/slurm/status/job_search.h"
#include "common/text.h"
#include "common/usage.h"

static const Switch switches[] = {
    {"debug", 'd', NULL, NULL, 0, "use sacct --long for the figures behind these"},
};

static const Command command = {"seff", DIALECT_SLURM, switches, G_N_ELEMENTS(switches), "JOB,..."};

static const Field heading_fields[] = {
    {"Job ID: ", JOB_ALIAS, ""},
    {"\nArray Job ID: ", JOB_ARRAY_NUMBER},
    {"_", JOB_ARRAY_TASKS},
    {"\nCluster: ", NO_FACT, CLUSTER_NAME},
    {"\nUser/Group: ", JOB_USER, ""},
    {"/", JOB_GROUP, ""},
    {"\nState: ", JOB_STATE_BARE, ""},
};

static const FieldTable heading = {"job", job_write_fact, heading_fields,
                                   G_N_ELEMENTS(heading_fields)};

static Brief duration_of(int64_t seconds)
{
    g_autoptr(GString) text = g_string_new(NULL);
    write_duration(text, &(Notation){.full_durations = true}, seconds);
    return brief("%s", text->str);
}

static Brief size_of(int64_t bytes)
{
    const char *unit = bytes ? "KMGTPE" : "M";
    double amount = (double)bytes / 1024;
    for (; amount >= 1024 && unit[1]; unit++) {
        amount /= 1024;
    }
    return brief("%.2f %cB", amount, *unit);
}

static double percent_of(double part, int64_t whole)
{
    return whole > 0 ? 100 * part / (double)whole : 0;
}

static void print_efficiency(const JobContext *context, const JobRow *row)
{
    int64_t elapsed_s = job_number(context, row, JOB_ELAPSED_SECONDS);
    int64_t core_s = job_number(context, row, JOB_CPU_SECONDS);
    double used_s = (double)job_number(context, row, JOB_TOTAL_CPU) / G_USEC_PER_SEC;
    printf("CPU Utilized: %s\n", duration_of((int64_t)(used_s + 0.5)).text);
    printf("CPU Efficiency: %.2f%% of %s core-walltime\n", percent_of(used_s, core_s),
           duration_of(core_s).text);
    printf("Job Wall-clock time: %s\n", duration_of(elapsed_s).text);

    const GPtrArray *steps = steps_of(context->steps, row);
    int64_t peak = 0;
    bool is_estimate = false;
    for (guint i = 0; steps && i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        int64_t total = 0;
        const char *host = NULL;
        if (step_statistic(step, USED_MEMORY, STAT_TOTAL, &total, &host) && total > peak) {
            peak = total;
            is_estimate = step->running.step_info->tasks > 1;
        }
    }
    int64_t memory = job_number(context, row, JOB_MEMORY);
    printf("Memory Utilized: %s%s\n", size_of(peak).text,
           is_estimate ? " (estimated maximum)" : "");
    printf("Memory Efficiency: %.2f%% of %s\n", percent_of((double)peak, memory),
           size_of(memory).text);
}

/* Lines that Slurm's lacks come last, and only where they apply. */
static void print_more(const JobContext *context, const JobRow *row)
{
    Usage sum = {0};
    const GPtrArray *steps = steps_of(context->steps, row);
    for (guint i = 0; steps && i < steps->len; i++) {
        WIRE_EACH (run, &((const Step *)steps->pdata[i])->runs) {
            usage_add(&sum, &run->usage);
        }
    }
    if (usage_has_gpu(&sum)) {
        printf("GPU Utilized: %s\n", duration_of(sum.gpu_busy_us / G_USEC_PER_SEC).text);
        printf("GPU Memory Utilized: %s\n", size_of(sum.max_gpu_memory_bytes).text);
    }
    const Outcome *outcome = row->view->ending ? &row->view->ending->outcome : NULL;
    if (outcome && text_is_set(outcome->message) &&
        (outcome->cause == END_OUT_OF_MEMORY || outcome->cause == END_TIMEOUT)) {
        g_autofree char *shown = text_printable(outcome->message);
        printf("Cause: %s\n", shown);
    }
}

static bool print_job(const JobContext *context, const JobRow *row, Client *client, GError **error)
{
    const GPtrArray *steps = steps_of(context->steps, row);
    for (guint i = 0; steps && i < steps->len; i++) {
        if (!step_measure(steps->pdata[i], client, error)) {
            return false;
        }
    }
    fields_print(&heading, context, row, 0);
    if (row->view->ending) {
        printf(" (exit code %d)", (int)(job_number(context, row, JOB_WAIT_STATUS) / 256));
    }
    uint32_t nodes = row_host_count(row);
    if (row_slots(row) == 1) {
        puts("\nCores: 1");
    } else {
        printf("\nNodes: %u\nCores per node: %g\n", nodes, (double)row_slots(row) / MAX(1, nodes));
    }
    if (row->view->waiting) {
        puts("Efficiency not available for jobs in the PENDING state.");
        return true;
    }
    print_efficiency(context, row);
    print_more(context, row);
    if (!row->view->ending) {
        puts("WARNING: Efficiency statistics may be misleading for RUNNING jobs.");
    }
    return true;
}

static bool run(JobSearch *search, const TextList *operands, GError **error)
{
    g_autoptr(Client) client = client_new();
    if (!job_search_take_operands(search, operands, error)) {
        return false;
    }
    if (search->jobs.len == 0) {
        return error_set(error, ROTA_ERROR_INVALID, "name a job, as in seff 1234");
    }
    if (!job_search_run(search, client, error)) {
        return false;
    }
    WIRE_EACH (row, &search->rows) {
        fputs(row > search->rows.val ? "\n" : "", stdout);
        if (!print_job(&search->context, row, client, error)) {
            return false;
        }
    }
    return search->rows.len > 0 || complain(error, "Job not found.");
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(TextList) operands = {0};
    JobSearch search = {.ended = true, .steps = true};
    bool succeeded = command_parse(&command, argv, &search, &operands, &error) &&
                     run(&search, &operands, &error);
    job_search_clear(&search);
    return command_finish(&command, succeeded, error);
}
