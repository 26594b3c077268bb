#include "clients/slurm/launch/allocation.h"

#include "clients/dialect/slurm/refusal.h"
#include "clients/dialect/submission.h"
#include "clients/gridengine/jsv/jsv.h"
#include "clients/listing.h"
#include "common/text.h"

#include <errno.h>
#include <unistd.h>

#define FAILED "Unable to allocate resources"

static bool has_any_prefix(const char *entry, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(entry, *prefixes)) {
        prefixes++;
    }
    return *prefixes != NULL;
}

void launch_shield(Environment *environment, TextList *moved)
{
    static const char *const shielded[] = {"LD_", "PMIX_MCA_", "HWLOC_", NULL};
    GString *kept = g_string_new(NULL);
    for (guint at = 0; at < environment->len; at += strlen(environment->val + at) + 1) {
        const char *entry = environment->val + at;
        if (!has_any_prefix(entry, shielded)) {
            g_string_append_len(kept, entry, (gssize)strlen(entry) + 1);
        } else if (moved) {
            text_list_add(moved, entry);
        }
    }
    g_free(environment->val);
    environment->len = kept->len;
    environment->val = g_string_free(kept, FALSE);
}

/* ---- Submitting ---- */

static bool make_submission(Draft *draft, const char *name, char **command, Submission *submission,
                            GError **error)
{
    static char *const idle[] = {"/bin/sleep", "infinity", NULL};
    JobSpec *spec = &draft->spec;
    char *const *words = command ? command : idle;
    spec->name = spec->name ? spec->name : g_strdup(name);
    spec->start_mode = command ? START_TASKS : START_COMMAND;
    spec->command = g_strdup(words[0]);
    for (char *const *word = words + 1; *word; word++) {
        text_list_add(&spec->arguments, *word);
    }
    spec->rerun = false;
    text_set(&spec->output.path, "/dev/null");
    const Submitter submitter = {DIALECT_SLURM, .environment = environ};
    if (!submission_finish(draft, &submitter, submission, error) ||
        !jsv_verify_submission(&draft->settings, submission, &draft->warnings, error)) {
        return false;
    }
    launch_shield(&submission->payload.environment, NULL);
    return true;
}

static bool is_waiting(Client *client, uint32_t job)
{
    g_auto(Listing) rows = {0};
    return listing_fetch(&rows, client, PROC_LIST, &(JobQuery){.jobs = {1, &job}}, NULL) &&
           rows.len > 0 && rows.val->view->state == TASK_WAITING;
}

/* Cancels the job unless it starts in time. A negative patience has no end. */
static bool await_start(Client *client, uint32_t job, int patience_s, GError **error)
{
    int64_t since_us = g_get_monotonic_time();
    bool waits = patience_s >= 0;
    while (waits && launch_pause(since_us, patience_s)) {
        waits = is_waiting(client, job);
    }
    g_auto(JobEnd) end = {0};
    if (!waits) {
        return client_call(client, PROC_WAIT_START, &job, &end, error) &&
               (end.started || error_set(error, ROTA_ERROR_WRONG_STATE, "%s",
                                         text_or(end.reason, "it was cancelled")));
    }
    g_auto(EffectList) effects = {0};
    client_call(client, PROC_CONTROL, &(Control){ACTION_CANCEL, .targets = {1, &(Target){job}}},
                &effects, NULL);
    return error_set(error, ROTA_ERROR_CONFLICT, "Requested nodes are busy");
}

/* ---- Holding ---- */

static void take_variables(Frame *frame, void *data)
{
    /* These describe the process that holds the job, or a step that this command runs in. */
    static const char *const foreign[] = {
        "SLURM_CPUS_ON_NODE=", "SLURM_GTIDS=",    "SLURM_LOCALID=", "SLURM_NODEID=",
        "SLURM_PROCID=",       "SLURM_TASK_PID=", "SLURM_STEP",     NULL};
    Allocation *allocation = data;
    if (frame->kind != FRAME_VARIABLES || allocation->environment) {
        return;
    }
    bool is_nested = g_getenv("SLURM_JOB_ID") != NULL;
    g_autoptr(GStrvBuilder) entries = g_strv_builder_new();
    WIRE_EACH (entry, &frame->Frame_u.variables) {
        if (!has_any_prefix(*entry, foreign)) {
            g_strv_builder_add(entries, *entry);
        }
    }
    for (char **entry = environ; *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "=") + 1);
        bool is_replaced = is_nested && g_str_has_prefix(name, "SLURM_");
        WIRE_EACH (own, &frame->Frame_u.variables) {
            is_replaced |= g_str_has_prefix(*own, name);
        }
        if (!is_replaced) {
            g_strv_builder_add(entries, *entry);
        }
    }
    allocation->environment = g_strv_builder_end(entries);
}

bool allocation_is_held(Allocation *allocation)
{
    if (allocation->link.channel) {
        link_pump(&allocation->link, take_variables, allocation);
    }
    return allocation->link.channel != NULL;
}

static bool take_turn(Allocation *allocation)
{
    struct pollfd source = link_source(&allocation->link);
    return source.fd >= 0 && (poll(&source, 1, -1) < 0 || allocation_is_held(allocation));
}

static bool hold(Allocation *allocation, GError **error)
{
    if (!attach_await(allocation->attach, error)) {
        return false;
    }
    link_open(&allocation->link, attach_take(allocation->attach));
    link_send(&allocation->link, &(Frame){FRAME_HOLD});
    while (!allocation->environment && take_turn(allocation)) {
    }
    if (!allocation->environment) {
        allocation_release(allocation, 0);
    }
    return allocation->environment ||
           error_set(error, ROTA_ERROR_SYSTEM, "%s",
                     text_or(allocation->link.outcome.message, "the job ended as it started"));
}

static bool await(Allocation *allocation, Client *client, const Settings *settings, GError **error)
{
    uint32_t job = allocation->job;
    if (allocation->attach && !attach_follow(allocation->attach, (RunId){job}, error)) {
        return false;
    }
    int patience_s = -1;
    launch_patience(settings, &patience_s, NULL);
    allocation->has_waited = is_waiting(client, job);
    if (allocation->has_waited && patience_s != 0) {
        if (g_str_equal(program_invocation_short_name, "salloc")) {
            launch_note(settings, "Pending job allocation %u", job);
        }
        launch_note(settings, "job %u queued and waiting for resources", job);
    }
    bool asks = allocation->has_waited && (patience_s >= 0 || !allocation->attach);
    if ((asks && !await_start(client, job, patience_s, error)) ||
        (allocation->attach && !hold(allocation, error))) {
        return false;
    }
    if (allocation->has_waited) {
        launch_note(settings, "job %u has been allocated resources", job);
    }
    return true;
}

bool allocation_make(Allocation *allocation, Draft *draft, const char *name, char **command)
{
    g_autoptr(GError) error = NULL;
    g_auto(Submission) submission = {0};
    if (!make_submission(draft, name, command, &submission, &error) ||
        (command && !(allocation->attach = attach_new(&submission.spec, false, &error)))) {
        launch_fail(error);
        return false;
    }
    g_autofree char *warning = g_strconcat(program_invocation_short_name, ": Warning: ", NULL);
    console_warn(warning, &draft->warnings);

    g_autoptr(Client) client = client_new();
    g_auto(Receipt) receipt = {0};
    if (!slurm_submit(client, &submission, &receipt, &error)) {
        g_autofree char *failure =
            g_strconcat(program_invocation_short_name, ": error: " FAILED ": ", NULL);
        slurm_report_refusal(program_invocation_short_name, failure, error, &submission.spec);
        return false;
    }
    if (text_is_set(receipt.warning)) {
        launch_say("Warning: %s", receipt.warning);
    }
    if (submission.dry_run) {
        slurm_report_forecast(program_invocation_short_name, &receipt);
        return true;
    }
    allocation->job = receipt.job;
    if (await(allocation, client, &draft->settings, &error)) {
        return true;
    }
    if (error->code == ROTA_ERROR_WRONG_STATE) {
        launch_say("Job allocation %u has been revoked.", allocation->job);
    }
    launch_say("error: " FAILED ": %s", error->message);
    return false;
}

void allocation_release(Allocation *allocation, int status)
{
    Link *link = &allocation->link;
    link_send(link, &(Frame){FRAME_RELEASE, {.number = status}});
    while (take_turn(allocation)) {
    }
    attach_finish(allocation->attach, link->ended ? &link->outcome : NULL);
}

void allocation_clear(Allocation *allocation)
{
    link_clear(&allocation->link);
    attach_free(allocation->attach);
    g_strfreev(allocation->environment);
}
