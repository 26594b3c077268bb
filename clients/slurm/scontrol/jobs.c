/* jobs.c - scontrol's keywords that act on jobs. */
#include "clients/alter.h"
#include "clients/slurm/scontrol/job_targets.h"
#include "common/job_spec.h"

#include <unistd.h>

static bool runs_only_once(Client *client, uint32_t job)
{
    g_auto(Listing) rows = {0};
    JobQuery query = {.jobs = {.len = 1, .val = &job}};
    return listing_fetch(&rows, client, PROC_LIST, &query, NULL) && rows.len > 0 &&
           rows.val->view->running && !rows.val->spec->rerun;
}

/* Returns NULL if all went well. */
static const char *describe_verdict(Client *client, Action action, const Effect *effect,
                                    const Target *target)
{
    switch (effect->verdict) {
    case VERDICT_NO_JOB:
        return why_absent(client, target->job);
    case VERDICT_NO_TASK:
        return NO_JOB;
    case VERDICT_DENIED:
        return DENIED;
    case VERDICT_ALREADY:
        return action == ACTION_RESUME    ? "Job is not suspended"
               : action == ACTION_SUSPEND ? "Job is not running"
                                          : NULL;
    case VERDICT_WRONG_STATE:
        if (action == ACTION_REQUEUE && runs_only_once(client, target->job)) {
            return "Requested operation is presently disabled (the job can't be requeued)";
        }
        return action == ACTION_HOLD || action == ACTION_RELEASE ? FINISHED
                                                                 : "Job is pending execution";
    default:
        return NULL;
    }
}

static bool send_order(Client *client, const Control *order, GError **error)
{
    g_auto(EffectList) effects = {0};
    if (!jobs_control(client, order, &effects, error)) {
        return false;
    }
    bool succeeded = true;
    WIRE_EACH (effect, &effects) {
        const Target *target = &order->targets.val[effect->target];
        const char *problem = describe_verdict(client, order->action, effect, target);
        succeeded &= !problem || report_failure(problem, target);
    }
    return succeeded;
}

static bool control(const Call *call, Action action, uint32_t holds, GError **error)
{
    g_auto(JobSearch) found = {0};
    return read_targets(call, &found, error) &&
           send_order(call->client,
                      &(Control){action, {found.jobs.len, found.jobs.val}, .holds = holds}, error);
}

/* Root's hold is one that the owner can't release. */
bool hold_jobs(const Call *call, GError **error)
{
    return control(call, ACTION_HOLD, getuid() == 0 ? HOLD_OPERATOR : HOLD_USER, error);
}

bool hold_jobs_as_user(const Call *call, GError **error)
{
    return control(call, ACTION_HOLD, HOLD_USER, error);
}

/* What the owner's release leaves: a manager's hold, and the error state. */
static bool release_rest(Client *client, const JobRow *row, GError **error)
{
    const JobView *view = row->view;
    Target target = {view->job,
                     .tasks = job_spec_is_array(row->spec) ? view->tasks : (RangeList){0}};
    uint32_t holds = view->holds & ~HOLD_USER;
    return (!holds ||
            send_order(client, &(Control){ACTION_RELEASE, {1, &target}, .holds = holds}, error)) &&
           (!view->waiting || !view->waiting->error ||
            send_order(client, &(Control){ACTION_CLEAR_ERROR, {1, &target}}, error));
}

bool release_jobs(const Call *call, GError **error)
{
    /* Listed first, so that an error which follows the release is not cleared with it. */
    g_auto(JobSearch) found = {0};
    if (!read_targets(call, &found, error) || !job_search_run(&found, call->client, error)) {
        return false;
    }
    bool succeeded = control(call, ACTION_RELEASE, HOLD_USER, error);
    WIRE_EACH (row, &found.rows) {
        succeeded &= !*error && release_rest(call->client, row, error);
    }
    return succeeded;
}

bool suspend_jobs(const Call *call, GError **error)
{
    return control(call, ACTION_SUSPEND, 0, error);
}

bool resume_jobs(const Call *call, GError **error)
{
    return control(call, ACTION_RESUME, 0, error);
}

bool requeue_jobs(const Call *call, GError **error)
{
    return control(call, ACTION_REQUEUE, 0, error);
}

bool requeue_and_hold_jobs(const Call *call, GError **error)
{
    return control(call, ACTION_REQUEUE, HOLD_USER, error);
}

static bool save_script(const char *path, const Script *script, GError **error)
{
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(script->val, 1, script->len, file) == script->len;
    return (file && fclose(file) == 0 && written) || error_set_errno(error, "can't write %s", path);
}

bool write_batch_script(const Call *call, GError **error)
{
    g_auto(JobSearch) found = {0};
    if (!take_jobs(&found, call->words[0], NULL) || found.jobs.len != 1) {
        return complain(error, "job script retrieval failed: " NO_JOB);
    }
    uint32_t job = found.jobs.val->job;
    g_auto(Payload) payload = {0};
    g_autoptr(GError) cause = NULL;
    if (!client_call(call->client, PROC_GET_PAYLOAD, &job, &payload, &cause)) {
        return complain(error, "job script retrieval failed: %s",
                        cause->code == ROTA_ERROR_NO_JOB   ? NO_JOB
                        : cause->code == ROTA_ERROR_DENIED ? "Invalid user id"
                                                           : cause->message);
    }
    if (payload.script.len == 0) {
        return complain(error, "job script retrieval failed: the job has no script");
    }

    Brief usual = brief("slurm-%u.sh", job);
    const char *path = call->count > 1 ? call->words[1] : usual.text;
    if (g_str_equal(path, "-")) {
        return fwrite(payload.script.val, 1, payload.script.len, stdout) == payload.script.len;
    }
    if (!save_script(path, &payload.script, error)) {
        return false;
    }
    return call->quiet || printf("batch script for job %u written to %s\n", job, path) > 0;
}
