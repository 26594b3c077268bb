/* How a job ended, or how it stands while it runs, and how much of its request it used. */
#include "clients/console.h"
#include "clients/rota/why/why.h"
#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"
#include "common/usage.h"

#include <string.h>

static char *describe_exit(const Outcome *outcome)
{
    if (outcome->signal != 0) {
        return g_strdup_printf("it was killed by signal %d (%s), which Rota did not send by itself",
                               outcome->signal, text_or(sigdescr_np(outcome->signal), "unknown"));
    }
    return outcome->exit_status == 0
               ? g_strdup("it succeeded")
               : g_strdup_printf("it failed with exit status %d", outcome->exit_status);
}

static char *describe_end(const JobRow *row)
{
    static const char *const causes[] = {
        [END_CANCELLED] = "it was deleted",
        [END_SETUP_FAILED] = "it could not be started",
        [END_HOST_FAULT] = "its host could not start it",
        [END_LOST] = "it was lost with its host",
        [END_REQUEUED] = "it was stopped to run again",
        [END_QUEUE_FAULT] = "a hook of its queue failed",
        [END_TOO_LATE] = "it never started",
        [END_OUT_OF_MEMORY] = "it was killed",
    };
    const Ending *ending = row->view->ending;
    EndCause cause = ending->outcome.cause;
    if (cause == END_EXITED) {
        return describe_exit(&ending->outcome);
    }
    if (cause == END_TIMEOUT) {
        return g_strdup_printf("it was stopped at a time limit (it had %s=%s)",
                               why_time_option(row), units_time(row->view->terms.runtime_s).text);
    }
    if (cause == END_PREEMPTED) {
        return g_strdup_printf("it was preempted by job %u, whose class may take its class's place",
                               ending->preempted_by);
    }
    return g_strconcat(cause < G_N_ELEMENTS(causes) ? causes[cause] : "it ended",
                       text_is_set(ending->cancelled_by) ? " by " : NULL, ending->cancelled_by,
                       NULL);
}

static Brief describe_part(double used, double asked)
{
    return asked > 0 ? brief(" (%.0f%%)", 100 * used / asked) : (Brief){0};
}

static void tell_time(FILE *out, const JobRow *row)
{
    int64_t elapsed_s = row_elapsed_s(row, units_now_ms());
    int64_t limit_s = row->view->terms.runtime_s;
    why_say(out, "Time:", "%s%s%s%s", units_time(elapsed_s).text,
            limit_s == UNLIMITED ? ", with no limit" : " of ",
            limit_s == UNLIMITED ? "" : units_time(limit_s).text,
            describe_part((double)elapsed_s, (double)limit_s).text);
}

static void tell_use(FILE *out, const JobRow *row)
{
    const JobView *view = row->view;
    const Usage *usage = &view->ending->outcome.usage;
    const Share *first = view->running->placement.shares.val;
    double cpu_s = (double)(usage->user_us + usage->system_us) / 1e6;
    double held_s = (double)(view->ending->outcome.end_ms - view->running->start_ms) / 1000;
    tell_time(out, row);
    why_say(out, "CPU:", "%s on %u slot%s%s", units_time((int64_t)cpu_s).text, first->slots,
            first->slots == 1 ? "" : "s", describe_part(cpu_s, held_s * first->slots).text);
    int64_t peak = usage_peak_bytes(usage);
    why_say(out, "Memory:", "%" G_GINT64_FORMAT "M at its peak%s%s%s", (peak + (1 << 19)) >> 20,
            first->memory > 0 ? ", of " : ", with no limit",
            first->memory > 0 ? units_memory(first->memory).text : "",
            describe_part((double)peak, (double)first->memory).text);
    if (view->running->placement.shares.len > 1) {
        why_say(out, "", "these are of its first host; \"%s %u\" has its steps too",
                why_is_slurms(row) ? "sacct -j" : "qacct -j", view->job);
    }
}

void why_tell_ended(FILE *out, const JobRow *row)
{
    const JobView *view = row->view;
    const Outcome *outcome = &view->ending->outcome;
    g_autofree char *name = why_name(row);
    g_autofree char *how = describe_end(row);
    console_say(out, "%s %s at %s%s%s.", name,
                view->ending->waits_again ? "last ran until" : "ended",
                brief_time(TIME_ISO, outcome->end_ms).text, view->running ? " on " : "",
                row_first_host(row));
    why_say(out, "How:", "%s%s%s", how, text_is_set(outcome->message) ? ": " : "",
            outcome->message);
    if (view->running) {
        why_say(out, "Waited:", "%s",
                units_time(MAX(view->running->start_ms - view->submit_ms, 0) / 1000).text);
        tell_use(out, row);
    }
    if (outcome->cause == END_TIMEOUT || outcome->cause == END_OUT_OF_MEMORY) {
        const char *memory = why_is_slurms(row) ? "--mem" : "-l h_data";
        why_say(out, "Next time:", "ask for more with %s",
                outcome->cause == END_TIMEOUT ? why_time_option(row) : memory);
    }
}

void why_tell_running(FILE *out, const JobRow *row)
{
    static const char *const suspenders[] = {
        "its owner or a manager has suspended it",
        "its queue is suspended, by hand, by its calendar or as a subordinate",
        "its host is over its queue's suspend threshold",
        "it has given its slots to a job of a class that preempts its own, and goes on when they "
        "are free"};
    const JobView *view = row->view;
    g_autofree char *name = why_name(row);
    console_say(out, "%s %s on %s, where it started at %s.", name,
                view->state == TASK_STOPPING    ? "is being stopped"
                : view->state == TASK_SUSPENDED ? "is suspended"
                                                : "runs",
                row_first_host(row), brief_time(TIME_ISO, view->running->start_ms).text);
    for (size_t i = 0; i < G_N_ELEMENTS(suspenders); i++) {
        if (view->running->suspenders >> i & 1) {
            why_say(out, "Why:", "%s", suspenders[i]);
        }
    }
    tell_time(out, row);
}
