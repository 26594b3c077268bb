/* jobs.c - scontrol's keywords that act on jobs. */
#include "clients/alter.h"
#include "clients/dialect/slurm/update.h"
#include "clients/slurm/scontrol/keywords.h"
#include "clients/slurm/status/job_search.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"

#include <unistd.h>

#define NO_JOB "Invalid job id specified"
#define FINISHED "Job has already finished"
#define DENIED "Access/permission denied"

static bool report_failure(const char *problem, const Target *target)
{
    g_autofree char *tasks = ranges_format(&target->tasks);
    command_warn("%s for job %u%s%s", problem, target->job, *tasks ? "_" : "", tasks);
    return false;
}

/* Tells a job that has ended from one that never was. */
static const char *why_absent(Client *client, uint32_t job)
{
    g_auto(Listing) rows = {0};
    JobQuery query = {.jobs = {.len = 1, .val = &job}};
    return listing_fetch(&rows, client, PROC_HISTORY, &query, NULL) && rows.len > 0 ? FINISHED
                                                                                    : NO_JOB;
}

static bool runs_only_once(Client *client, uint32_t job)
{
    g_auto(Listing) rows = {0};
    JobQuery query = {.jobs = {.len = 1, .val = &job}};
    return listing_fetch(&rows, client, PROC_LIST, &query, NULL) && rows.len > 0 &&
           rows.val->view->running && !rows.val->spec->rerun;
}

/* Adds the unfinished jobs of a name: the caller's, or for root anyone's. */
static bool add_named(JobSearch *found, Client *client, const char *name, GError **error)
{
    g_auto(JobSearch) search = {0};
    text_list_add(&search.wanted[BY_NAME], name);
    if (getuid() != 0) {
        text_list_add(&search.users, g_get_user_name());
    }
    if (!job_search_run(&search, client, error)) {
        return false;
    }
    WIRE_EACH (row, &search.rows) {
        if (row == search.rows.val || row[-1].view->job != row->view->job) {
            WIRE_PUSH(&found->jobs)->job = row->view->job;
        }
    }
    return search.rows.len > 0 ||
           error_set(error, ROTA_ERROR_NO_JOB, "you have no job named \"%s\"", name);
}

static bool read_targets(const Call *call, JobSearch *found, GError **error)
{
    for (guint i = 0; i < call->count; i++) {
        const char *word = call->words[i];
        const char *name = text_or(word_value(word, "Name", 4), word_value(word, "JobName", 4));
        if (!(name ? add_named(found, call->client, name, error)
                   : take_jobs(found, text_or(word_value(word, "JobId", 3), word), error))) {
            return false;
        }
    }
    return found->jobs.len > 0 || complain(error, NO_JOB);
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

typedef struct {
    const Target *target;
    const TextList *assignments;
} JobUpdate;

static bool apply_assignments(Alteration *change, const JobView *view, void *data, GError **error)
{
    const JobUpdate *update = data;
    if (update->target->tasks.len > 0 || update->target->job != view->job) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "an array's tasks can only be changed together, as JobId=%u", view->job);
    }
    change->strict = true;
    WIRE_EACH (assignment, update->assignments) {
        if (!slurm_update_apply(&change->spec, view, *assignment, error)) {
            return false;
        }
    }
    return true;
}

static bool update_job(const Call *call, const Target *target, const TextList *assignments)
{
    JobUpdate update = {target, assignments};
    g_auto(Receipt) receipt = {0};
    g_autoptr(GError) error = NULL;
    if (!job_alter(call->client, target->job, apply_assignments, &update, &receipt, &error)) {
        if (error->code == ROTA_ERROR_NO_JOB) {
            return report_failure(why_absent(call->client, target->job), target);
        }
        if (error->code == ROTA_ERROR_DENIED) {
            report_failure(DENIED, target);
        }
        command_warn("scontrol: error: job %u: %s", target->job, error->message);
        return false;
    }
    if (text_is_set(receipt.warning) && !call->quiet) {
        command_warn("scontrol: warning: job %u: %s", target->job, receipt.warning);
    }
    return true;
}

/* With no JobId, JobName chooses the jobs instead of renaming them. */
bool update_jobs(const Call *call, GError **error)
{
    const char *ids = call_value(call, "JobId", 3);
    g_auto(JobSearch) found = {0};
    g_auto(TextList) assignments = {0};
    for (guint i = 0; i < call->count; i++) {
        if (!word_value(call->words[i], ids ? "JobId" : "JobName", 3)) {
            text_list_add(&assignments, call->words[i]);
        }
    }
    if (assignments.len == 0) {
        return complain(error, "No changes specified");
    }
    if (!(ids ? take_jobs(&found, ids, error)
              : add_named(&found, call->client, call_value(call, "JobName", 4), error))) {
        return false;
    }
    bool succeeded = found.jobs.len > 0 || complain(error, NO_JOB);
    WIRE_EACH (target, &found.jobs) {
        succeeded &= update_job(call, target, &assignments);
    }
    return succeeded;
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
                        : cause->code == ROTA_ERROR_DENIED ? DENIED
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
