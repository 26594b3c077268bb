/* What a waiting job waits for, and what would change that. */
#include "clients/console.h"
#include "clients/rota/why/why.h"
#include "common/text.h"
#include "common/units.h"

static void tell_holders(FILE *out, const Diagnosis *diagnosis)
{
    WIRE_EACH (holder, &diagnosis->holders) {
        Brief runs = holder->runs > 1 ? brief(" in %u tasks", holder->runs) : (Brief){0};
        why_say(out, holder == diagnosis->holders.val ? "Held by:" : "",
                "job %u of %s has %s%s%s%s, %s%s", holder->job, holder->user, diagnosis->resource,
                text_is_set(holder->amount) ? "=" : "", holder->amount, runs.text,
                holder->end_ms ? "at most until " : "with no time limit",
                holder->end_ms ? why_time(holder->end_ms).text : "");
    }
    if (diagnosis->other_holders > 0) {
        why_say(out, "", "and %u more jobs or tasks, which end no sooner",
                diagnosis->other_holders);
    }
    if (diagnosis->yields_to != 0) {
        why_say(out, "Kept for:", "job %u%s%s", diagnosis->yields_to,
                diagnosis->yields_until_ms ? ", which is to start by " : "",
                diagnosis->yields_until_ms ? why_time(diagnosis->yields_until_ms).text : "");
    }
}

static void tell_start(FILE *out, const JobRow *row, const Diagnosis *diagnosis)
{
    const Waiting *waiting = row->view->waiting;
    if (diagnosis->ahead > 0) {
        why_say(out, "Ahead:",
                "%" G_GUINT64_FORMAT " waiting for the same hosts; \"%s\" shows the order",
                diagnosis->ahead, why_is_slurms(row) ? "sprio" : "qstat -pri -u '*'");
    }
    if (waiting->start_ms != 0) {
        why_say(out, "Start:", "expected %s, if jobs run to their limits",
                why_time(waiting->start_ms).text);
    } else if (waiting->cause == WAIT_IMPOSSIBLE || waiting->cause == WAIT_NOT_ADMITTED) {
        why_say(out, "Start:", "never, unless the job or the cluster is changed");
    } else {
        why_say(out,
                "Start:", "unknown: no running job's time limit tells when there will be room");
    }
    if (diagnosis->promised_ms != 0) {
        why_say(out, "", "reserved for it by %s", why_time(diagnosis->promised_ms).text);
    }
}

static char *describe_change(const JobRow *row, const Advice *advice)
{
    bool slurm = why_is_slurms(row);
    switch (advice->remedy) {
    case REMEDY_RUNTIME:
        return g_strdup_printf("with %s=%s", why_time_option(row), advice->value);
    case REMEDY_SLOTS:
        return g_strdup_printf("with %s %s%s", advice->value, slurm ? "CPU" : "slot",
                               g_str_equal(advice->value, "1") ? "" : "s");
    case REMEDY_LESS:
        return g_strdup_printf("with %s%s=%s", slurm ? "" : "-l ", advice->name, advice->value);
    case REMEDY_WITHOUT:
        return g_strdup_printf("without its request for %s", advice->name);
    case REMEDY_CLASS:
        return g_strdup_printf("with %s%s", slurm ? "--qos=" : "-l ", advice->name);
    case REMEDY_QUEUE:
        return g_strdup_printf("with %s%s", slurm ? "--partition=" : "-q ", advice->name);
    default:
        return g_strdup("without its choice of hosts and features");
    }
}

static bool tell_diagnosis(FILE *out, Client *client, const JobRow *row, GError **error)
{
    g_auto(Diagnosis) diagnosis = {0};
    if (!client_call(client, PROC_DIAGNOSE, &row->view->job, &diagnosis, error)) {
        return false;
    }
    tell_holders(out, &diagnosis);
    WIRE_EACH (count, &diagnosis.hosts) {
        why_say(out, count == diagnosis.hosts.val ? "Hosts:" : "", "%u %s", count->hosts,
                count->verdict);
    }
    tell_start(out, row, &diagnosis);
    WIRE_EACH (advice, &diagnosis.advice) {
        g_autofree char *change = describe_change(row, advice);
        why_say(out, advice == diagnosis.advice.val ? "Sooner:" : "", "%s %s%s", change,
                advice->start_ms ? "there would be room by " : "it would start now",
                advice->start_ms ? why_time(advice->start_ms).text : "");
    }
    if (diagnosis.advice.len == 0 && row->view->waiting->cause != WAIT_NONE) {
        why_say(out, "Sooner:", "no one change to its requests would make room for it sooner");
    }
    return true;
}

/* The causes that are the job's own, with the command of each dialect that lifts them. */
static bool tell_remedy(FILE *out, const JobRow *row)
{
    static const struct {
        WaitCause cause;
        const char *commands[2];
    } remedies[] = {
        {WAIT_HELD, {"qrls {}", "scontrol release {}"}},
        {WAIT_ERROR,
         {"mend that, and then: qmod -cj {}", "mend that, and then: scontrol release {}"}},
        {WAIT_BEGIN_TIME,
         {"qalter -a $(date +%Y%m%d%H%M) {}", "scontrol update JobId={} StartTime=now"}},
        {WAIT_TASK_LIMIT,
         {"qalter -tc COUNT {}", "scontrol update JobId={} ArrayTaskThrottle=COUNT"}},
        {WAIT_DEPENDENCY, {"qalter -hold_jid NONE {}", "scontrol update JobId={} Dependency="}},
        {WAIT_DEPENDENCY_NEVER,
         {"qalter -hold_jid NONE {}", "scontrol update JobId={} Dependency="}},
    };
    const JobView *view = row->view;
    for (size_t i = 0; i < G_N_ELEMENTS(remedies); i++) {
        if (remedies[i].cause != view->waiting->cause) {
            continue;
        }
        bool is_managers = view->waiting->cause == WAIT_HELD && (view->holds & ~HOLD_USER);
        g_autoptr(GString) command =
            g_string_new(is_managers ? "ask a manager to release job {}"
                                     : remedies[i].commands[why_is_slurms(row)]);
        g_string_replace(command, "{}", brief("%u", view->job).text, 1);
        why_say(out, "Sooner:", "%s", command->str);
        return true;
    }
    return false;
}

bool why_tell_waiting(FILE *out, Client *client, const JobRow *row, GError **error)
{
    const JobView *view = row->view;
    g_autofree char *name = why_name(row);
    console_say(out, "%s waits. It was submitted %s ago%s.", name,
                units_time(MAX(units_now_ms() - view->submit_ms, 0) / 1000).text,
                view->restarts > 0 ? ", and has run before" : "");
    why_say(out, "Why:", "%s%s", view->waiting->error ? "it is in the error state: " : "",
            view->waiting->reason);
    return tell_remedy(out, row) || tell_diagnosis(out, client, row, error);
}
