#include "tests/bench/load/hosts.h"

#include "common/units.h"

enum { LOAD_INTERVAL_MS = 10000, LONGEST_PAUSE_MS = 1000, GIBIBYTES_PER_SLOT = 4 };

typedef struct {
    Hosts *hosts;
    char *name;
    Connection *connection;
    bool is_up;
    uv_timer_t timer; /* the next dial, or while connected the next load report */
    GQueue runs;
    uint32_t busy_slots;
} Host;

typedef struct {
    RunId id;
    uint32_t slots;
    Host *host;
    GList on_host;
} Run;

struct Hosts {
    const Site *site;
    Hardware hardware;
    GRand *dice;
    GPtrArray *running;
    HostCounts counts;
    Host each[];
};

static void note_refusal(G_GNUC_UNUSED const void *result, const GError *refusal, void *hosts)
{
    if (refusal) {
        g_warning("the qmaster refused a host: %s", refusal->message);
        ((Hosts *)hosts)->counts.faults++;
    }
}

/* ---- Runs ---- */

static void start_run(Host *host, const Launch *launch)
{
    Hosts *hosts = host->hosts;
    Run *run = g_new(Run, 1);
    *run = (Run){launch->run, launch->placement.shares.val[0].slots, host, {run}};
    g_queue_push_tail_link(&host->runs, &run->on_host);
    g_ptr_array_add(hosts->running, run);
    host->busy_slots += run->slots;
    hosts->counts.faults += host->busy_slots > hosts->hardware.slots;
    hosts->counts.busy_slots += run->slots;
    hosts->counts.running++;
    hosts->counts.started++;
}

static void on_report_answered(const void *result, const GError *refusal, void *data)
{
    Run *run = data;
    Hosts *hosts = run->host->hosts;
    note_refusal(result, refusal, hosts);
    hosts->counts.reporting--;
    hosts->counts.finished++;
    g_queue_unlink(&run->host->runs, &run->on_host);
    g_free(run);
}

static void report(Run *run)
{
    const Report report = {
        run->id, {END_EXITED, .end_ms = units_now_ms(), .usage = {900000, 20000, 64 << 20}}};
    connection_call(run->host->connection, PROC_REPORT, &report, on_report_answered, run, NULL);
}

void hosts_end_run(Hosts *hosts)
{
    Run *run = g_ptr_array_steal_index_fast(
        hosts->running, g_rand_int_range(hosts->dice, 0, (int)hosts->running->len));
    run->host->busy_slots -= run->slots;
    hosts->counts.busy_slots -= run->slots;
    hosts->counts.running--;
    hosts->counts.reporting++;
    run->slots = 0;
    if (run->host->is_up) {
        report(run);
    }
}

/* ---- The connection ---- */

static Load measure(const Host *host)
{
    double load = host->busy_slots;
    return (Load){{load, load, load}, host->hosts->hardware.memory / 2};
}

static void send_load(uv_timer_t *timer)
{
    const Host *host = timer->data;
    const Load load = measure(host);
    connection_call(host->connection, PROC_LOAD, &load, note_refusal, host->hosts, NULL);
}

static void on_registered(const void *result, const GError *refusal, void *data)
{
    Host *host = data;
    Hosts *hosts = host->hosts;
    note_refusal(result, refusal, hosts);
    host->is_up = true;
    hosts->counts.up++;
    uv_timer_start(&host->timer, send_load, g_rand_int_range(hosts->dice, 0, LOAD_INTERVAL_MS),
                   LOAD_INTERVAL_MS);
    for (const GList *link = host->runs.head; link; link = link->next) {
        if (((Run *)link->data)->slots == 0) {
            report(link->data);
        }
    }
}

static void on_opened(Connection *connection, void *data)
{
    Host *host = data;
    Registration registration = {host->name, "first", host->hosts->hardware, measure(host)};
    for (const GList *link = host->runs.head; link; link = link->next) {
        *WIRE_PUSH(&registration.runs) = ((const Run *)link->data)->id;
    }
    connection_call(connection, PROC_REGISTER, &registration, on_registered, host, NULL);
    g_free(registration.runs.val);
}

static bool permits(G_GNUC_UNUSED Connection *connection, uint32_t procedure,
                    G_GNUC_UNUSED void *data, GError **error)
{
    return procedure == PROC_START || procedure == PROC_SET_GOAL || procedure == PROC_CONFIGURE ||
           error_set(error, ROTA_ERROR_DENIED, "a simulated host does not serve procedure %u",
                     procedure);
}

static bool is_running(const Host *host, RunId id)
{
    for (const GList *link = host->runs.head; link; link = link->next) {
        const Run *run = link->data;
        if (run->id.job == id.job && run->id.attempt == id.attempt) {
            return run->slots > 0;
        }
    }
    return false;
}

static void on_called(Call *call, void *data)
{
    Host *host = data;
    const RunGoal *goal = call->arguments;
    if (call->procedure == PROC_START) {
        start_run(host, call->arguments);
    } else if (call->procedure == PROC_SET_GOAL && goal->stop && is_running(host, goal->run)) {
        g_warning("the qmaster has disowned job %u", goal->run.job);
        host->hosts->counts.faults++;
    }
    call_answer(call, NULL);
}

static void dial(uv_timer_t *timer);

static void on_closed(G_GNUC_UNUSED Connection *connection, G_GNUC_UNUSED const GError *why,
                      void *data)
{
    Host *host = data;
    host->hosts->counts.up -= host->is_up;
    host->is_up = false;
    host->connection = NULL;
    uv_timer_start(&host->timer, dial,
                   g_rand_int_range(host->hosts->dice, LONGEST_PAUSE_MS / 2, LONGEST_PAUSE_MS), 0);
}

static void dial(uv_timer_t *timer)
{
    static const ConnectionHandlers handlers = {on_opened, permits, on_called, on_closed};
    Host *host = timer->data;
    const Site *site = host->hosts->site;
    host->connection = connection_dial(timer->loop, site->qmasters[0], site, &handlers, host);
}

Hosts *hosts_new(uv_loop_t *loop, const Site *site, guint count, guint slots)
{
    Hosts *hosts = g_malloc0(sizeof *hosts + count * sizeof(Host));
    *hosts = (Hosts){site,
                     {"x86_64", "Linux", 2, slots, slots, slots,
                      (int64_t)slots * GIBIBYTES_PER_SLOT << 30, .containment = CONTAIN_CGROUP_V2},
                     g_rand_new_with_seed(1),
                     g_ptr_array_new()};
    for (guint i = 0; i < count; i++) {
        Host *host = &hosts->each[i];
        *host = (Host){hosts, g_strdup_printf("sim%u", i + 1)};
        uv_timer_init(loop, &host->timer);
        host->timer.data = host;
        dial(&host->timer);
    }
    return hosts;
}

const HostCounts *hosts_counts(const Hosts *hosts)
{
    return &hosts->counts;
}
