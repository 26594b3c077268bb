/* job_updates.c - scontrol's keywords that change what a job asks for. */
#include "clients/alter.h"
#include "clients/dialect/slurm/refusal.h"
#include "clients/dialect/slurm/update.h"
#include "clients/slurm/scontrol/job_targets.h"
#include "common/job_spec.h"
#include "common/text.h"

#define STARTED "Job is no longer pending execution"

typedef struct {
    const Target *target;
    const Listing *rows; /* of the target's tasks */
    const TextList *assignments;
    bool drops_qos;
} JobUpdate;

static bool find_rows(Client *client, const Target *target, JobSearch *search, GError **error)
{
    wire_copy(WIRE(Target), target, WIRE_PUSH(&search->jobs));
    return job_search_run(search, client, error) &&
           (search->rows.len > 0 ||
            report_failure(search->known ? NO_JOB : why_absent(client, target->job), target));
}

/* Whether it differs in what only a start takes up. */
static bool would_move(const Needs *before, const Needs *after)
{
    Needs same = *after;
    same.runtime_s = before->runtime_s;
    same.class_name = before->class_name;
    return !wire_equal(WIRE(Needs), before, &same);
}

static bool apply_assignments(Alteration *change, const JobView *first, void *data, GError **error)
{
    const JobUpdate *update = data;
    g_auto(JobSpec) before = {0};
    wire_copy(WIRE(JobSpec), &change->spec, &before);
    change->strict = true;
    const JobView *view = update->target->tasks.len ? update->rows->val->view : first;
    WIRE_EACH (assignment, update->assignments) {
        if (!slurm_update_apply(&change->spec, view, *assignment, error)) {
            return false;
        }
    }
    if (update->drops_qos) {
        text_set(&change->spec.needs.class_name, "");
    }
    bool waits = update->rows->val[update->rows->len - 1].view->waiting;
    if (!waits && would_move(&before.needs, &change->spec.needs)) {
        return complain(error, STARTED);
    }

    /* The throttle is the whole array's, whichever of its tasks is named. */
    bool only_throttles = before.task_limit != change->spec.task_limit;
    before.task_limit = change->spec.task_limit;
    if (!only_throttles || !wire_equal(WIRE(JobSpec), &before, &change->spec)) {
        wire_copy(WIRE(RangeList),
                  update->target->job == view->job ? &update->target->tasks : &view->tasks,
                  &change->tasks);
    }
    return true;
}

static bool report_refusal(const GError *error, const Target *target)
{
    if (error->domain == complaint_quark()) {
        return report_failure(error->message, target);
    }
    const char *words = error->code == ROTA_ERROR_NO_JOB ? FINISHED : slurm_refusal(error, NULL);
    command_warn("scontrol: error: job %u: %s", target->job, error->message);
    return words && report_failure(words, target);
}

static bool update_job(const Call *call, const Target *target, const TextList *assignments,
                       GError **error)
{
    g_auto(JobSearch) search = {0};
    if (!find_rows(call->client, target, &search, error)) {
        return false;
    }
    JobUpdate update = {target, &search.rows, assignments};
    g_auto(Receipt) receipt = {0};
    g_autoptr(GError) cause = NULL;
    if (!job_alter(call->client, target->job, apply_assignments, &update, &receipt, &cause) &&
        slurm_lacks_usual_qos(cause)) {
        g_clear_error(&cause);
        update.drops_qos = true;
        job_alter(call->client, target->job, apply_assignments, &update, &receipt, &cause);
    }
    if (text_is_set(receipt.warning) && !call->quiet) {
        command_warn("scontrol: warning: job %u: %s", target->job, receipt.warning);
    }
    return !cause || report_refusal(cause, target);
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
        succeeded &= !*error && update_job(call, target, &assignments, error);
    }
    return succeeded;
}

/* ---- top ---- */

static bool lower_priority(Alteration *change, G_GNUC_UNUSED const JobView *view, void *amount,
                           G_GNUC_UNUSED GError **error)
{
    change->spec.priority = MAX(change->spec.priority - *(int32_t *)amount, JOB_MIN_PRIORITY);
    return true;
}

static bool lower_job(Client *client, uint32_t job, int32_t amount)
{
    g_auto(Receipt) receipt = {0};
    g_autoptr(GError) error = NULL;
    return job_alter(client, job, lower_priority, &amount, &receipt, &error) ||
           error->code == ROTA_ERROR_NO_JOB || report_refusal(error, &(Target){job});
}

/* The owner's other jobs all step down alike, so they keep their order and nobody else loses. */
static bool put_on_top(Client *client, const Target *target, GError **error)
{
    g_auto(JobSearch) chosen = {0};
    if (!find_rows(client, target, &chosen, error)) {
        return false;
    }
    const JobRow *top = &chosen.rows.val[chosen.rows.len - 1];
    if (!top->view->waiting || top->view->holds) {
        return report_failure(top->view->waiting ? "Job is in held state, pending scheduler release"
                                                 : STARTED,
                              target);
    }
    g_auto(JobSearch) others = {0};
    text_list_add(&others.users, top->view->owner.user);
    if (!lower_job(client, top->view->job, 0) || !job_search_run(&others, client, error)) {
        return false;
    }
    int32_t amount = 0;
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint32_t last = 0;
    WIRE_EACH (row, &others.rows) {
        if (row->view->waiting && row->view->job != top->view->job && row->view->job != last) {
            last = row->view->job;
            g_array_append_val(jobs, last);
            amount = MAX(amount, row->spec->priority - top->spec->priority + 1);
        }
    }
    bool succeeded = true;
    for (guint i = 0; succeeded && amount > 0 && i < jobs->len; i++) {
        succeeded = lower_job(client, g_array_index(jobs, uint32_t, i), amount);
    }
    return succeeded;
}

bool put_jobs_on_top(const Call *call, GError **error)
{
    g_auto(JobSearch) found = {0};
    bool succeeded = read_targets(call, &found, error);
    for (guint i = found.jobs.len; i > 0; i--) {
        succeeded &= !*error && put_on_top(call->client, &found.jobs.val[i - 1], error);
    }
    return succeeded;
}
