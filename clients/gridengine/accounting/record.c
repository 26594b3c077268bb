#include "clients/gridengine/accounting/record.h"

#include "clients/gridengine/status/access.h"
#include "clients/gridengine/status/job_words.h"
#include "common/job_spec.h"
#include "common/text.h"
#include "common/usage.h"

enum { SIGNAL_STATUS = 128, EXIT_REQUEUE = 99 };

/* Grid Engine's codes for `failed`, whose words are in record_text.c. */
static int setup_failure(SetupStep step)
{
    static const int codes[] = {
        [SETUP_NONE] = 1,     [SETUP_USER] = 1,    [SETUP_WORKDIR] = 28, [SETUP_INPUT] = 26,
        [SETUP_OUTPUT] = 26,  [SETUP_EXEC] = 27,   [SETUP_PROLOG] = 8,   [SETUP_PE_START] = 10,
        [SETUP_PE_STOP] = 13, [SETUP_EPILOG] = 15,
    };
    return codes[step < G_N_ELEMENTS(codes) ? step : SETUP_NONE];
}

SetupStep record_failed_step(int code)
{
    SetupStep step = SETUP_EPILOG;
    while (step > SETUP_NONE && setup_failure(step) != code) {
        step--;
    }
    return step;
}

static int failure(const Ending *ending)
{
    const Outcome *outcome = &ending->outcome;
    switch (outcome->cause) {
    case END_SETUP_FAILED:
    case END_HOST_FAULT:
    case END_QUEUE_FAULT:
        return setup_failure(outcome->failed_step);
    case END_TIMEOUT:
    case END_OUT_OF_MEMORY:
        return 37;
    case END_LOST:
        return 19;
    case END_REQUEUED:
        return 25;
    case END_PREEMPTED:
        return ending->waits_again ? 25 : 100;
    default:
        if (ending->waits_again) {
            return outcome->exit_status == EXIT_REQUEUE ? 25 : 30;
        }
        return outcome->signal ? 100 : 0;
    }
}

static bool has_started(const Outcome *outcome)
{
    return outcome->failed_step >= SETUP_PE_STOP ||
           (outcome->cause != END_SETUP_FAILED && outcome->cause != END_HOST_FAULT &&
            outcome->cause != END_QUEUE_FAULT);
}

static void append_option(GString *category, const char *option, const TextList *values)
{
    if (values->len > 0) {
        g_autofree char *joined = text_list_join(values, ",");
        g_string_append_printf(category, " %s %s", option, joined);
    }
}

static char *category_of(const JobSpec *spec)
{
    g_autoptr(GString) category = g_string_new(NULL);
    g_auto(TextList) hard = {0};
    g_auto(TextList) soft = {0};
    job_requests(spec, false, &hard);
    job_requests(spec, true, &soft);
    append_option(category, "-q", &spec->needs.queues);
    append_option(category, "-masterq", &spec->needs.lead_queues);
    append_option(category, "-l", &hard);
    append_option(category, "-soft -l", &soft);
    if (text_is_set(spec->needs.pe)) {
        g_autofree char *slots = job_slot_ranges(spec);
        g_string_append_printf(category, " -pe %s %s", spec->needs.pe, slots);
    }
    g_string_append(category, spec->needs.immediate ? " -I y" : "");
    if (spec->needs.reservation) {
        g_string_append_printf(category, " -ar %u", spec->needs.reservation);
    }
    return g_strdup(category->len > 0 ? category->str + 1 : "NONE");
}

static double whole(int64_t amount, int64_t unit)
{
    int64_t count = amount / unit;
    return (double)count;
}

static void fill_usage(const Usage *usage, double *numbers)
{
    numbers[FIELD_USER_TIME] = (double)usage->user_us / G_USEC_PER_SEC;
    numbers[FIELD_SYSTEM_TIME] = (double)usage->system_us / G_USEC_PER_SEC;
    numbers[FIELD_CPU] = numbers[FIELD_USER_TIME] + numbers[FIELD_SYSTEM_TIME];
    numbers[FIELD_MAX_RSS] = whole(usage->max_rss_bytes, 1024);
    numbers[FIELD_MAX_MEMORY] = (double)usage_peak_bytes(usage);
    numbers[FIELD_MINOR_FAULTS] = (double)usage->minor_faults;
    numbers[FIELD_MAJOR_FAULTS] = (double)usage->major_faults;
    numbers[FIELD_BLOCKS_IN] = (double)usage->blocks_in;
    numbers[FIELD_BLOCKS_OUT] = (double)usage->blocks_out;
    numbers[FIELD_IO] = usage_io_gigabytes(usage);
    numbers[FIELD_VOLUNTARY_SWITCHES] = (double)usage->voluntary_switches;
    numbers[FIELD_INVOLUNTARY_SWITCHES] = (double)usage->involuntary_switches;
}

static void fill_numbers(const JobRow *row, double *numbers)
{
    const JobView *view = row->view;
    const Outcome *outcome = &view->ending->outcome;
    numbers[FIELD_JOB] = view->job;
    numbers[FIELD_TASK] = job_spec_is_array(row->spec) ? view->tasks.val->first : 0;
    numbers[FIELD_PRIORITY] = row->spec->priority;
    numbers[FIELD_SLOTS] = (double)row_slots(row);
    numbers[FIELD_RESERVATION] = row->spec->needs.reservation;
    numbers[FIELD_SUBMITTED] = whole(view->submit_ms, 1000);
    if (has_started(outcome)) {
        numbers[FIELD_STARTED] = whole(view->running->start_ms, 1000);
        numbers[FIELD_ENDED] = whole(outcome->end_ms, 1000);
        numbers[FIELD_WALLCLOCK] = (double)row_elapsed_s(row, 0);
    }
    numbers[FIELD_FAILED] = failure(view->ending);
    numbers[FIELD_EXIT_STATUS] =
        outcome->signal ? SIGNAL_STATUS + outcome->signal : outcome->exit_status;
    fill_usage(&outcome->usage, numbers);
}

static void hand_over(const JobRow *row, const char *department, RecordReader *reader, void *data)
{
    const Running *run = row->view->running;
    g_autofree char *category = category_of(row->spec);
    g_autofree char *step =
        run->step ? g_strdup_printf("%u.%s", run->step, row_first_host(row)) : NULL;
    Record record = {{
        [FIELD_QUEUE] = run->placement.queue,
        [FIELD_HOST] = row_first_host(row),
        [FIELD_GROUP] = row->view->owner.group,
        [FIELD_OWNER] = row->view->owner.user,
        [FIELD_NAME] = row->spec->name,
        [FIELD_ACCOUNT] = text_or(row->spec->account, "sge"),
        [FIELD_PROJECT] = text_or(row->spec->project, "NONE"),
        [FIELD_DEPARTMENT] = department,
        [FIELD_PE] = text_or(run->placement.pe, "NONE"),
        [FIELD_CATEGORY] = category,
        [FIELD_STEP] = text_or(step, "NONE"),
    }};
    record.outcome = &row->view->ending->outcome;
    fill_numbers(row, record.numbers);
    reader(&record, data);
}

bool records_from_page(const JobPage *page, const Config *config, RecordReader *reader, void *data,
                       GError **error)
{
    g_autoptr(GHashTable) departments = g_hash_table_new(g_str_hash, g_str_equal);
    WIRE_EACH (view, &page->rows) {
        if (view->spec >= page->specs.len) {
            return error_set(error, ROTA_ERROR_INVALID, "the qmaster's history is malformed");
        }
        if (!view->running || !view->ending || view->tasks.len == 0) {
            continue;
        }
        const char *department = g_hash_table_lookup(departments, view->owner.user);
        if (!department) {
            department = user_department(config, view->owner.user);
            g_hash_table_insert(departments, view->owner.user, (char *)department);
        }
        hand_over(&(JobRow){view, &page->specs.val[view->spec]}, department, reader, data);
    }
    return true;
}
