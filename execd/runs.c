#include "execd/runs.h"

#include "common/folder.h"
#include "common/units.h"
#include "execd/cgroup/home.h"
#include "execd/gear/gpu_access.h"
#include "execd/gear/gpu_meter.h"
#include "execd/gear/holdings.h"
#include "execd/health.h"
#include "execd/measure.h"
#include "execd/renewal.h"
#include "execd/spares.h"
#include "execd/spawn.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* After a longer run a new shepherd costs nothing to speak of. It is also sure to be free of what
 * an administrator has done to that run meanwhile, as with renice or taskset. */
enum { SHORT_RUN_MS = 10000 };

struct Runs {
    uv_loop_t *loop;
    const RunSettings *settings;
    GHashTable *by_id; /* RunId -> Run */
    Spawner *spawner;
    Spares *spares;
    Holdings *holdings;
    GpuMeter *gpu_meter;
    ReportFunc report;
    void *report_data;
    bool (*check)(void *data);
    void *check_data;
};

typedef struct {
    Runs *runs;
    Report report;
    char *folder;
    uv_poll_t *watch; /* on `control`; NULL once the run has ended */
    int control;
    int line; /* to a shepherd that may stay, or -1 */
    uid_t user;
    uint64_t start_ms; /* by the loop's clock */
    bool clearing_up;  /* its first shepherd was killed */
    Holding *holding;
    bool may_have_gpus;
    bool awaits_check;
} Run;

static guint hash_id(const void *key)
{
    const RunId *id = key;
    return id->job * 65599 + id->attempt;
}

static gboolean equal_ids(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(RunId)) == 0;
}

static void stop_watching(Run *run)
{
    if (run->watch) {
        uv_close((uv_handle_t *)g_steal_pointer(&run->watch), (uv_close_cb)g_free);
        close(run->control);
    }
}

static void hang_up(Run *run)
{
    if (run->line >= 0) {
        close(run->line);
        run->line = -1;
    }
}

static void run_free(void *data)
{
    Run *run = data;
    stop_watching(run);
    hang_up(run);
    wire_clear(WIRE(Report), &run->report);
    g_free(run->folder);
    g_free(run);
}

static Run *add_run(Runs *runs, const RunId *id)
{
    g_autofree char *name = run_folder_name(id);
    Run *run = g_new(Run, 1);
    *run = (Run){.runs = runs,
                 .report.run = *id,
                 .line = -1,
                 .folder = g_build_filename(runs->settings->folder, name, NULL)};
    g_hash_table_insert(runs->by_id, &run->report.run, run);
    return run;
}

/* ---- How a run ends ---- */

static void tell(const Run *run)
{
    if (run->runs->report && !run->watch && !run->awaits_check) {
        run->runs->report(&run->report, run->runs->report_data);
    }
}

static void end(Run *run, const Outcome *outcome)
{
    wire_copy(WIRE(Outcome), outcome, &run->report.outcome);
    if (outcome->cause != END_EXITED || outcome->left_processes ||
        uv_now(run->runs->loop) - run->start_ms > SHORT_RUN_MS) {
        hang_up(run);
    }
    holdings_release(run->runs->holdings, g_steal_pointer(&run->holding));
    if (run->may_have_gpus) {
        gpu_meter_stop(run->runs->gpu_meter, run->folder);
        gpu_meter_read(run->folder, &run->report.outcome.usage);
    }
    tell(run);
}

void runs_check_with(Runs *runs, bool (*check)(void *data), void *data)
{
    runs->check = check;
    runs->check_data = data;
}

void runs_judge(Runs *runs, const char *ailment)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, runs->by_id);
    for (Run *run; g_hash_table_iter_next(&each, NULL, (void **)&run);) {
        if (!run->awaits_check) {
            continue;
        }
        if (ailment) {
            health_blame(&run->report.outcome, runs->settings->host, ailment);
        }
        run->awaits_check = false;
        tell(run);
    }
}

/* For a run that no shepherd has the last word on. */
static void give_up(Run *run, EndCause cause, const char *message)
{
    g_warning("job %u, task %u: %s", run->report.run.job, run->report.run.task, message);
    end(run, &(Outcome){.cause = cause, .message = (char *)message, .end_ms = units_now_ms()});
}

static void conclude(Run *run);

static void on_shepherd_gone(uv_poll_t *watch, G_GNUC_UNUSED int status, G_GNUC_UNUSED int events)
{
    Run *run = watch->data;
    stop_watching(run);
    conclude(run);
}

static bool watch_shepherd(Run *run, int control)
{
    if (control < 0) {
        return false;
    }
    run->control = control;
    run->watch = g_new(uv_poll_t, 1);
    uv_poll_init(run->runs->loop, run->watch, control);
    run->watch->data = run;
    uv_poll_start(run->watch, UV_DISCONNECT, on_shepherd_gone);
    return true;
}

static bool start_shepherd(Run *run, const Assignment *assignment, GError **error)
{
    bool is_plain = assignment && run_is_plain(&assignment->launch);
    if (is_plain) {
        run->start_ms = uv_now(run->runs->loop);
        run->user = assignment->launch.owner.uid;
        run->line = spares_take(run->runs->spares, run->user, run->folder);
    }
    return watch_shepherd(run, spawn_shepherd(run->runs->spawner, run->folder, assignment,
                                              is_plain ? &run->line : NULL, error));
}

/* The run has no shepherd any more. */
static void conclude(Run *run)
{
    g_auto(RunRecord) record = {0};
    g_autoptr(GError) error = NULL;
    RecordState state = run_folder_read_record(run->folder, &record);
    if (state == RECORD_MISSING && g_file_test(run->folder, G_FILE_TEST_IS_DIR)) {
        give_up(run, END_HOST_FAULT, "the shepherd ended before it could start the job");
    } else if (state != RECORD_READ) {
        give_up(run, END_LOST, "the job's record on its host can't be read");
    } else if (record.outcome) {
        const Runs *runs = run->runs;
        run->awaits_check =
            runs->check && health_may_be_to_blame(&record) && runs->check(runs->check_data);
        end(run, record.outcome);
    } else if (run->clearing_up) {
        give_up(run, END_LOST, "its shepherd died, and so did the one that was to clear up");
    } else {
        run->clearing_up = true;
        if (!start_shepherd(run, NULL, &error)) {
            give_up(run, END_LOST, error->message);
        }
    }
}

static void drop(Run *run)
{
    g_autoptr(GError) error = NULL;
    if (run->line >= 0 && spares_put(run->runs->spares, run->user, run->folder, run->line)) {
        run->line = -1;
    } else if (!folder_remove(run->folder, &error) && errno != ENOENT) {
        g_warning("%s", error->message);
    }
    g_hash_table_remove(run->runs->by_id, &run->report.run);
}

void runs_forget(Runs *runs, const RunId *id)
{
    Run *run = g_hash_table_lookup(runs->by_id, id);
    if (run && !run->watch) {
        drop(run);
    }
}

/* ---- The table ---- */

/* An order waits in the FIFO for a shepherd that is still starting. */
static bool send_order(const Run *run, OrderKind kind, int64_t value, GError **error)
{
    if (!run || !run->watch) {
        return true;
    }
    g_autoptr(GBytes) order = wire_encode(WIRE(Order), &(Order){kind, value});
    return run_file_write(run->control, g_bytes_get_data(order, NULL), ORDER_SIZE) ||
           errno == EPIPE || error_set_errno(error, "the job's shepherd takes no orders");
}

static void on_moved(void *run)
{
    send_order(run, ORDER_MOVE, 0, NULL);
}

static void adopt(Run *run)
{
    run->may_have_gpus = true;
    if (watch_shepherd(run, spawn_find_shepherd(run->folder))) {
        run->holding = holdings_adopt(run->runs->holdings, run->report.run.job, run->folder, run);
        gpu_meter_adopt(run->runs->gpu_meter, run->folder);
        return;
    }
    g_auto(RunRecord) record = {0};
    if (run_folder_read_record(run->folder, &record) == RECORD_MISSING) {
        drop(run); /* it never started, and the qmaster sends it again */
    } else {
        conclude(run);
    }
}

Runs *runs_new(uv_loop_t *loop, const RunSettings *settings, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(settings->folder, 0, error);
    if (!folder) {
        return NULL;
    }
    Runs *runs = g_new(Runs, 1);
    *runs = (Runs){loop,
                   settings,
                   g_hash_table_new_full(hash_id, equal_ids, NULL, run_free),
                   spawner_new(settings->shepherd),
                   spares_new(loop, settings->folder),
                   holdings_new(settings->topology, settings->shares_cpus, on_moved),
                   gpu_meter_new(loop)};
    for (const char *name; (name = g_dir_read_name(folder));) {
        RunId id;
        if (run_folder_parse_name(name, &id)) {
            adopt(add_run(runs, &id));
        }
    }
    return runs;
}

void runs_free(Runs *runs)
{
    g_hash_table_unref(runs->by_id);
    spawner_free(runs->spawner);
    spares_free(runs->spares);
    holdings_free(runs->holdings);
    gpu_meter_free(runs->gpu_meter);
    g_free(runs);
}

void runs_report_to(Runs *runs, ReportFunc report, void *data)
{
    runs->report = report;
    runs->report_data = data;
    GHashTableIter each;
    g_hash_table_iter_init(&each, runs->by_id);
    for (Run *run; report && g_hash_table_iter_next(&each, NULL, (void **)&run);) {
        tell(run);
    }
}

void runs_list(const Runs *runs, Registration *registration)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, runs->by_id);
    for (RunId *id; g_hash_table_iter_next(&each, (void **)&id, NULL);) {
        *WIRE_PUSH(&registration->runs) = *id;
    }
}

/* ---- What the qmaster asks ---- */

/* Only root may keep a cgroup off devices. A launch with no share is the shepherd's to refuse. */
static bool equip(Run *run, Assignment *assignment, GError **error)
{
    if (assignment->launch.placement.shares.len == 0) {
        return true;
    }
    run->holding = holdings_take(run->runs->holdings, assignment, run->folder, run);
    return gpu_access_plan(assignment, cgroup_is_used(&assignment->cgroup) && geteuid() == 0,
                           error);
}

/* A shell or rota-tasks could not even start in the few bytes that some ask for. */
static int64_t workable_memory(int64_t bytes)
{
    const int64_t least = 32 << 20;
    return bytes > 0 ? MAX(bytes, least) : 0;
}

void runs_start(Runs *runs, const Launch *launch)
{
    if (g_hash_table_contains(runs->by_id, &launch->run)) {
        return;
    }
    Run *run = add_run(runs, &launch->run);
    const RunSettings *settings = runs->settings;
    Assignment assignment = {*launch, (char *)settings->host, settings->variables,
                             (char *)settings->programs};
    g_auto(Cgroup) cgroup = cgroup_home_name_run(&settings->home, settings->folder, launch);
    assignment.cgroup = cgroup;
    assignment.start_by_ms = renewal_end_ms(settings->folder, &launch->terms);
    assignment.limits.job_memory = workable_memory(launch->confinement.job_memory);
    assignment.limits.memory = workable_memory(launch->confinement.step_memory);
    g_autoptr(GError) error = NULL;
    if (!equip(run, &assignment, &error) || !start_shepherd(run, &assignment, &error)) {
        give_up(run, END_HOST_FAULT, error->message);
    } else {
        holding_save(run->holding);
    }
    if (run->watch && assignment.visible_gpus.len > 0) {
        run->may_have_gpus = true;
        gpu_meter_start(runs->gpu_meter, run->folder);
    }
    wire_clear(WIRE(CoreList), &assignment.cores);
    wire_clear(WIRE(CgroupLimits), &assignment.limits);
    wire_clear(WIRE(TextList), &assignment.visible_gpus);
}

bool runs_set_goal(Runs *runs, const RunGoal *goal, GError **error)
{
    Run *run = g_hash_table_lookup(runs->by_id, &goal->run);
    if (!run && goal->stop) {
        /* The qmaster waits for a report, and a start that comes late must find the run over. */
        end(add_run(runs, &goal->run),
            &(Outcome){.cause = END_CANCELLED, .signal = SIGKILL, .end_ms = units_now_ms()});
        return true;
    }
    if (goal->stop) {
        return send_order(run, ORDER_STOP, goal->preempted, error);
    }
    holdings_suspend(runs->holdings, run ? run->holding : NULL, goal->suspended);
    return send_order(run, ORDER_SUSPEND, goal->suspended, error) &&
           (goal->runtime_s == 0 || send_order(run, ORDER_SET_RUNTIME, goal->runtime_s, error));
}

bool runs_signal(Runs *runs, const RunSignal *signal, GError **error)
{
    return send_order(g_hash_table_lookup(runs->by_id, &signal->run),
                      signal->script_only ? ORDER_SIGNAL_SCRIPT : ORDER_SIGNAL_ALL, signal->signal,
                      error);
}

void runs_measure(const Runs *runs, Call *call)
{
    measure_run(runs->loop, runs->settings->folder, call);
}
