#include "clients/slurm/launch/srun/request.h"

#include "clients/dialect/submission.h"
#include "clients/slurm/launch/allocation.h"
#include "clients/slurm/launch/srun/gpus.h"
#include "clients/slurm/launch/srun/programs.h"
#include "common/hostlist.h"
#include "common/ranges.h"
#include "common/text.h"

#include <unistd.h>

WIRE_DEFINE_AUTO(StepRequest)

static bool find_job(Step *step, GError **error)
{
    if (!listing_fetch(&step->rows, step->client, PROC_LIST, &(JobQuery){.jobs = {1, &step->job}},
                       error)) {
        return false;
    }
    WIRE_EACH (row, &step->rows) {
        const Running *running = row->view->running;
        if (running && (running->alias ? running->alias : row->view->job) == step->job) {
            step->row = *row;
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_NO_JOB, "%s",
                     step->rows.len ? "Job is pending execution" : "Invalid job id specified");
}

/* Unless it says otherwise, a step spreads over all of its job's hosts that it may use. */
static void choose_hosts(const Step *step, Needs *needs)
{
    const ShareList *shares = &step->row.view->running->placement.shares;
    uint32_t tasks = needs->task_counts.len ? ranges_max(&needs->task_counts) : MAX_TASK;
    if (tasks < needs->min_hosts) {
        launch_say("Warning: can't run %u processes on %u nodes, setting nnodes to %u", tasks,
                   needs->min_hosts, tasks);
        needs->min_hosts = needs->max_hosts = tasks;
    }
    if (settings_find(&step->draft.settings, "relative")) {
        uint64_t first = step->wishes.first_host;
        for (guint i = 0; i < shares->len; i++) {
            if (i < first || (needs->max_hosts && i >= first + needs->max_hosts)) {
                text_list_add(&needs->excluded_hosts, shares->val[i].host);
            }
        }
    }
    if (needs->min_hosts == 0 && needs->task_counts.len == 0 && needs->required_hosts.len == 0) {
        WIRE_EACH (share, shares) {
            needs->min_hosts += !text_list_contains(&needs->excluded_hosts, share->host);
        }
    }
}

/* A TMPDIR that the script has chosen holds for its tasks too. The job's own is each host's. */
static void keep_own_scratch(Step *step, const char *folder)
{
    g_autofree char *name = g_path_get_basename(text_or(folder, "."));
    g_autofree char *jobs = g_strdup_printf("%u.", step->row.view->job);
    if (text_is_set(folder) && step->draft.export_all && g_getenv("ROTA_JOB_ID") &&
        !g_str_has_prefix(name, jobs)) {
        *WIRE_PUSH(&step->wishes.plan.variables) = g_strconcat("TMPDIR=", folder, NULL);
    }
}

static void fill_request(Step *step, StepRequest *request)
{
    const Settings *settings = &step->draft.settings;
    Plan *plan = &step->wishes.plan;
    JobSpec *spec = &request->spec;
    wire_copy(WIRE(JobSpec), &step->draft.spec, spec);
    wishes_shape(&step->wishes, settings, &spec->needs);
    choose_hosts(step, &spec->needs);
    request->gpus = gpus_for_step(step);
    spec->start_mode = START_TASKS;
    text_set(&spec->command, step->command[0]);
    if (!text_is_set(spec->name)) {
        g_free(spec->name);
        spec->name = g_path_get_basename(step->command[0]);
    }
    spec->attachment = g_new0(Attachment, 1);
    spec->attachment->address = g_strdup(listener_address(step->listener));
    /* Masks name the host's own processors. For the rest, it finds cores that no job is tied to. */
    if (plan->pinning.kind != PIN_NOTHING && plan->pinning.kind != PIN_MASKS) {
        spec->binding.strategy = BIND_LINEAR;
    }
    submission_export(&step->draft, step->environment, &request->environment);
    launch_shield(&request->environment, &plan->variables);
    keep_own_scratch(step, g_environ_getenv(step->environment, "TMPDIR"));

    const Setting *slots = settings_find(settings, "cpus-per-task");
    request->job = step->job;
    request->task = step->row.view->tasks.len ? step->row.view->tasks.val->first : 1;
    request->info = (StepInfo){g_strdup(spec->name), .runtime_s = MAX(spec->needs.runtime_s, 0),
                               .overlaps = settings_find(settings, "overlap") || plan->terminal};
    request->overcommits = settings_find(settings, "overcommit") != NULL;
    request->whole_shares = step->wishes.task_hosts.len > 0 ||
                            !(settings_find(settings, "exact") ||
                              settings_find(settings, "exclusive") || (slots && !slots->origin));
}

static bool start(Step *step, StepRequest *request, GError **error)
{
    client_make_token(request->token);
    const Settings *settings = &step->draft.settings;
    int patience_s = -1;
    launch_patience(settings, &patience_s, NULL);
    int64_t since_us = g_get_monotonic_time();
    for (bool has_waited = false;; has_waited = true) {
        g_autoptr(GError) refusal = NULL;
        if (client_call(step->client, PROC_START_STEP, request, &step->receipt, &refusal)) {
            if (has_waited) {
                launch_note(settings, "Step created for job %u", step->job);
            }
            return true;
        }
        bool is_busy = refusal->code == ROTA_ERROR_CONFLICT && !request->waits && patience_s != 0;
        if (is_busy && !has_waited) {
            launch_note(
                settings,
                "Job %u step creation temporarily disabled, retrying (Requested nodes are busy)",
                step->job);
        }
        request->waits = patience_s < 0;
        if (!is_busy || !(request->waits || launch_pause(since_us, patience_s))) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        }
    }
}

static void report_refusal(const Step *step, const StepRequest *request, const GError *error)
{
    static const struct {
        ErrorCode code;
        const char *subject;
        const char *words;
    } wordings[] = {
        {ROTA_ERROR_IMPOSSIBLE, "slots", "More processors requested than permitted"},
        {ROTA_ERROR_IMPOSSIBLE, "memory", "Memory required by task is not available"},
        {ROTA_ERROR_IMPOSSIBLE, "gpus", "Invalid generic resource (gres) specification"},
        {ROTA_ERROR_NO_HOST, NULL, "Requested node configuration is not available"},
        {ROTA_ERROR_CONFLICT, NULL, "Requested nodes are busy"},
        {ROTA_ERROR_DENIED, NULL, "Access/permission denied"},
        {ROTA_ERROR_WRONG_STATE, NULL, "Job/step already completing or completed"},
    };
    if (g_str_equal(error_subject(error), "hosts") && error->code == ROTA_ERROR_IMPOSSIBLE) {
        launch_say("error: Only allocated %u nodes asked for %u",
                   step->row.view->running->placement.shares.len, request->spec.needs.min_hosts);
        return;
    }
    const char *words = error->message;
    for (size_t i = 0; i < G_N_ELEMENTS(wordings); i++) {
        if (error->code == (int)wordings[i].code &&
            (!wordings[i].subject || g_str_equal(wordings[i].subject, error_subject(error)))) {
            words = wordings[i].words;
            launch_fail(error);
        }
    }
    launch_say("error: Unable to create step for job %u: %s", step->job, words);
}

bool request_step(Step *step)
{
    g_autoptr(GError) error = NULL;
    step->client = client_new();
    step->site = site_load();
    if (!find_job(step, &error)) {
        launch_say("error: Unable to confirm allocation for job %u: %s", step->job, error->message);
        if (error->code == ROTA_ERROR_NO_JOB && step->rows.len == 0) {
            launch_say("Check SLURM_JOB_ID environment variable. Expired or invalid job %u",
                       step->job);
        }
        return false;
    }
    step->listener = listener_new(step->site, &error);
    if (!step->listener) {
        launch_fail(error);
        return false;
    }
    g_auto(StepRequest) request = {0};
    fill_request(step, &request);
    if (!start(step, &request, &error)) {
        report_refusal(step, &request, error);
    }
    return error == NULL;
}
