#include "clients/gridengine/status/record.h"

#include "common/job_spec.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

enum { BLOCK_BYTES = 512, SIGNAL_STATUS = 128, EXIT_REQUEUE = 99 };

int64_t record_io_bytes(const Usage *usage)
{
    return (usage->blocks_in + usage->blocks_out) * BLOCK_BYTES;
}

static void print_line(const char *label, const char *text)
{
    printf("%-12s ", label);
    print_text(text);
    putchar('\n');
}

static void print_padded(const char *label, const char *text)
{
    printf("%-12s ", label);
    print_cell(text, 20, CELL_LEFT);
    putchar('\n');
}

static void print_number(const char *label, int64_t number)
{
    print_padded(label, brief("%" PRId64, number).text);
}

static void print_seconds(const char *label, int64_t microseconds)
{
    print_line(label, brief("%.3fs", (double)microseconds / G_USEC_PER_SEC).text);
}

static void print_bytes(const char *label, int64_t bytes)
{
    print_line(label, brief("%sB", memory_in_words(bytes, 3).text).text);
}

static const char *setup_failure(SetupStep step)
{
    switch (step) {
    case SETUP_WORKDIR:
        return "28  : changing into working directory";
    case SETUP_INPUT:
    case SETUP_OUTPUT:
        return "26  : opening input/output file";
    case SETUP_EXEC:
        return "27  : searching requested shell";
    default:
        return "1   : assumedly before job";
    }
}

static const char *failure(const Ending *ending)
{
    const Outcome *outcome = &ending->outcome;
    switch (outcome->cause) {
    case END_SETUP_FAILED:
    case END_HOST_FAULT:
        return setup_failure(outcome->failed_step);
    case END_TIMEOUT:
        return "37  : qmaster enforced h_rt, h_cpu, or h_vmem limit";
    case END_LOST:
        return "19  : before writing exit_status";
    case END_REQUEUED:
        return "25  : rescheduling";
    default:
        if (ending->waits_again) {
            return outcome->exit_status == EXIT_REQUEUE ? "25  : rescheduling"
                                                        : "30  : application error returned";
        }
        return outcome->signal ? "100 : assumedly after job" : "0    ";
    }
}

static void print_identity(const JobRow *row)
{
    const JobView *view = row->view;
    print_padded("qname", view->running->placement.queue);
    print_padded("hostname", row_first_host(row));
    print_padded("group", view->owner.group);
    print_padded("owner", view->owner.user);
    print_padded("project", text_or(row->spec->project, "NONE"));
    print_padded("department", RECORD_DEPARTMENT);
    print_padded("jobname", row->spec->name);
    print_number("jobnumber", view->job);
    if (job_spec_is_array(row->spec) && view->tasks.len > 0) {
        print_number("taskid", view->tasks.val->first);
    } else {
        print_line("taskid", "undefined");
    }
    print_padded("account", text_or(row->spec->account, "sge"));
    print_number("priority", row->spec->priority);
}

static void print_run(const JobRow *row)
{
    const JobView *view = row->view;
    const Outcome *outcome = &view->ending->outcome;
    bool started = outcome->cause != END_SETUP_FAILED && outcome->cause != END_HOST_FAULT;
    print_line("qsub_time", brief_time(TIME_IN_WORDS, view->submit_ms).text);
    print_line("start_time",
               started ? brief_time(TIME_IN_WORDS, view->running->start_ms).text : "-/-");
    print_line("end_time", started ? brief_time(TIME_IN_WORDS, outcome->end_ms).text : "-/-");
    print_padded("granted_pe", text_or(view->running->placement.pe, "NONE"));
    print_number("slots", (int64_t)row_slots(row));
    print_line("failed", failure(view->ending));
    if (outcome->signal) {
        printf("exit_status  %-20d (%s)\n", SIGNAL_STATUS + outcome->signal,
               strsignal(outcome->signal));
    } else {
        print_number("exit_status", outcome->exit_status);
    }
    print_line("ru_wallclock", brief("%" PRId64 "s", row_elapsed_s(row, 0)).text);
}

/* Linux keeps the fields that are 0 here at 0. */
static void print_usage(const Usage *usage)
{
    print_seconds("ru_utime", usage->user_us);
    print_seconds("ru_stime", usage->system_us);
    print_bytes("ru_maxrss", usage->max_rss_bytes);
    print_bytes("ru_ixrss", 0);
    print_bytes("ru_ismrss", 0);
    print_bytes("ru_idrss", 0);
    print_bytes("ru_isrss", 0);
    print_number("ru_minflt", usage->minor_faults);
    print_number("ru_majflt", usage->major_faults);
    print_number("ru_nswap", 0);
    print_number("ru_inblock", usage->blocks_in);
    print_number("ru_oublock", usage->blocks_out);
    print_number("ru_msgsnd", 0);
    print_number("ru_msgrcv", 0);
    print_number("ru_nsignals", 0);
    print_number("ru_nvcsw", usage->voluntary_switches);
    print_number("ru_nivcsw", usage->involuntary_switches);
    print_seconds("cpu", usage->user_us + usage->system_us);
    print_line("mem", "0.000Bs");
    print_bytes("io", record_io_bytes(usage));
    print_seconds("iow", 0);
    print_bytes("maxvmem", usage->max_rss_bytes);
}

static void append_option(GString *category, const char *option, const TextList *values)
{
    if (values->len > 0) {
        g_autofree char *joined = text_list_join(values, ",");
        g_string_append_printf(category, " %s %s", option, joined);
    }
}

static void print_category(const JobSpec *spec)
{
    g_autoptr(GString) category = g_string_new(NULL);
    g_auto(TextList) requests = {0};
    job_requests(spec, false, &requests);
    append_option(category, "-q", &spec->needs.queues);
    append_option(category, "-l", &requests);
    if (text_is_set(spec->needs.pe)) {
        g_autofree char *slots = job_slot_ranges(spec);
        g_string_append_printf(category, " -pe %s %s", spec->needs.pe, slots);
    }
    print_line("category", category->len > 0 ? category->str + 1 : "NONE");
}

void record_print(const JobRow *row)
{
    print_rule('=', 62);
    print_identity(row);
    print_run(row);
    print_usage(&row->view->ending->outcome.usage);
    print_line("arid", "undefined");
    print_line("ar_sub_time", "undefined");
    print_category(row->spec);
}
