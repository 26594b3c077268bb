/* /metrics: the qmaster's statistics in Prometheus's text format. */
#include "clients/web/routes.h"
#include "common/host_condition.h"
#include "common/spread.h"

typedef struct {
    GString *text;
    const char *name; /* of the present family */
} Page;

static void family(Page *page, const char *name, const char *type, const char *help)
{
    page->name = name;
    g_string_append_printf(page->text, "# HELP rota_%s %s\n# TYPE rota_%s %s\n", name, help, name,
                           type);
}

/* `labels` is names and values in turn, up to a NULL. The configuration's names need no escapes. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void add_line(const Page *page, const char *suffix, const char *const *labels, double value)
{
    g_string_append_printf(page->text, "rota_%s%s", page->name, suffix);
    for (guint i = 0; labels && labels[i]; i += 2) {
        g_string_append_printf(page->text, "%c%s=\"%s\"%s", i ? ',' : '{', labels[i], labels[i + 1],
                               labels[i + 2] ? "" : "}");
    }
    g_string_append_printf(page->text, " %.15g\n", value);
}

static void sample(const Page *page, const char *const *labels, uint64_t value)
{
    add_line(page, "", labels, (double)value);
}

static void histogram(const Page *page, const char *label, const char *value, const Spread *spread)
{
    uint64_t count = 0;
    for (guint i = 0; i < SPREAD_BUCKETS; i++) {
        count += spread->counts[i];
        const Brief bound =
            i + 1 < SPREAD_BUCKETS ? brief("%g", spread_bounds_s[i]) : brief("+Inf");
        add_line(page, "_bucket", LABELS("le", bound.text, label, value), (double)count);
    }
    add_line(page, "_sum", LABELS(label, value), spread->sum_s);
    add_line(page, "_count", LABELS(label, value), (double)count);
}

static void add_jobs(Page *page, const Statistics *statistics)
{
    const Counts *counts = &statistics->counts;
    family(page, "jobs", "gauge", "Jobs in the queue. An array is one.");
    sample(page, NULL, statistics->jobs);
    family(page, "running_tasks", "gauge", "Tasks that have started and not ended.");
    sample(page, NULL, statistics->running_tasks);
    family(page, "jobs_submitted_total", "counter", "Jobs that were submitted.");
    sample(page, NULL, counts->submitted);
    family(page, "tasks_started_total", "counter", "Starts of tasks.");
    sample(page, NULL, counts->started);
    family(page, "tasks_ended_total", "counter", "Tasks that have ended for good.");
    sample(page, LABELS("result", "succeeded"), counts->succeeded);
    sample(page, LABELS("result", "failed"), counts->failed);
    sample(page, LABELS("result", "cancelled"), counts->cancelled);
}

static void add_classes(Page *page, const Statistics *statistics)
{
    family(page, "waiting_tasks", "gauge",
           "Tasks that wait for room (ready), or for a release, a time or a job (blocked).");
    WIRE_EACH (class, &statistics->classes) {
        sample(page, LABELS("class", class->name, "state", "ready"), class->ready_tasks);
        sample(page, LABELS("class", class->name, "state", "blocked"), class->blocked_tasks);
    }
    family(page, "class_slots_used", "gauge", "Slots that running tasks hold.");
    WIRE_EACH (class, &statistics->classes) {
        sample(page, LABELS("class", class->name), class->slots);
    }
    family(page, "oldest_wait_seconds", "gauge", "The age of the oldest job that waits for room.");
    WIRE_EACH (class, &statistics->classes) {
        sample(page, LABELS("class", class->name),
               class->oldest_ms ? MAX(statistics->now_ms - class->oldest_ms, 0) / 1000 : 0);
    }
    family(page, "wait_seconds", "histogram",
           "From a job's submission, or its begin time, to the start of each of its tasks.");
    WIRE_EACH (class, &statistics->classes) {
        histogram(page, "class", class->name, &class->waits);
    }
}

static void add_queues(Page *page, const Statistics *statistics)
{
    family(page, "queue_slots", "gauge", "A queue's slots on the hosts that are up.");
    WIRE_EACH (queue, &statistics->queues) {
        sample(page, LABELS("queue", queue->name), queue->slots);
    }
    family(page, "queue_slots_used", "gauge", "Those of them that jobs and reservations hold.");
    WIRE_EACH (queue, &statistics->queues) {
        sample(page, LABELS("queue", queue->name), queue->slots_used);
    }
    family(page, "queue_waiting_tasks", "gauge",
           "Tasks that wait for room and may run in a queue.");
    WIRE_EACH (queue, &statistics->queues) {
        sample(page, LABELS("queue", queue->name), queue->ready_tasks);
    }
}

static void add_hosts(Page *page, const Statistics *statistics)
{
    family(page, "hosts", "gauge", "Hosts by their state.");
    for (HostCondition each = 0; each < HOST_CONDITIONS; each++) {
        sample(page, LABELS("state", host_condition_name(each)), statistics->hosts[each]);
    }
    family(page, "slots", "gauge", "The slots of the hosts that are up.");
    sample(page, NULL, statistics->slots);
    family(page, "host_group_protected", "gauge", "1 while a group starts no dynamic hosts.");
    WIRE_EACH (fleet, &statistics->fleets) {
        sample(page, LABELS("group", fleet->record.group), fleet->record.protected_ms != 0);
    }
    family(page, "host_group_failures", "gauge", "Dynamic hosts in a row that failed to come up.");
    WIRE_EACH (fleet, &statistics->fleets) {
        sample(page, LABELS("group", fleet->record.group), fleet->record.failures);
    }
}

static void add_calls(Page *page, CallFiguresList *procedures)
{
    WIRE_EACH (procedure, procedures) {
        g_autofree char *name = procedure->name;
        procedure->name = g_ascii_strdown(name, -1);
    }
    family(page, "rpc_calls_total", "counter", "Calls to the qmaster.");
    WIRE_EACH (procedure, procedures) {
        sample(page, LABELS("procedure", procedure->name), procedure->count);
    }
    family(page, "rpc_refusals_total", "counter", "Those of them that it refused at once.");
    WIRE_EACH (procedure, procedures) {
        sample(page, LABELS("procedure", procedure->name), procedure->refused);
    }
    family(page, "rpc_seconds_total", "counter", "Their time on its event loop.");
    WIRE_EACH (procedure, procedures) {
        add_line(page, "", LABELS("procedure", procedure->name), procedure->sum_s);
    }
}

static void add_qmaster(Page *page, const Statistics *statistics)
{
    family(page, "scheduler_pass_seconds", "histogram", "The scheduler's passes that tried a job.");
    histogram(page, NULL, NULL, &statistics->counts.passes);
    family(page, "scheduler_tries_total", "counter", "Tries to place a job.");
    sample(page, NULL, statistics->counts.tries);
    family(page, "commit_seconds", "histogram",
           "From the close of a batch of changes until it is on disk, or on two qmasters' disks.");
    histogram(page, NULL, NULL, &statistics->counts.commits);
    family(page, "connections", "gauge", "Connections to the qmaster.");
    sample(page, NULL, statistics->connections);
    family(page, "counters_start_time_seconds", "gauge",
           "When the qmaster began to serve, or sdiag last reset its counters.");
    sample(page, NULL, statistics->since_ms / 1000);
}

bool get_metrics(Exchange *exchange, GError **error)
{
    g_auto(Statistics) statistics = {0};
    if (!client_call(exchange->client, PROC_GET_STATISTICS, NULL, &statistics, error)) {
        return false;
    }
    Page page = {g_string_new(NULL)};
    add_jobs(&page, &statistics);
    add_classes(&page, &statistics);
    add_queues(&page, &statistics);
    add_hosts(&page, &statistics);
    add_calls(&page, &statistics.procedures);
    add_qmaster(&page, &statistics);
    return exchange_reply_text(exchange, "text/plain; version=0.0.4; charset=utf-8", page.text);
}
