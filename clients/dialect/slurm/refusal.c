#include "clients/dialect/slurm/refusal.h"

#include "clients/console.h"
#include "clients/dialect/slurm/limits.h"
#include "common/hostlist.h"
#include "common/job_spec.h"
#include "common/text.h"

#define BAD_ACCOUNT "Invalid account or account/partition combination specified"
#define BAD_TIME "Requested time limit is invalid (missing or exceeds some limit)"
#define OVER_POLICY                                                                                \
    "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"

bool slurm_lacks_usual_qos(const GError *error)
{
    return g_error_matches(error, ROTA_ERROR, ROTA_ERROR_NO_CLASS) &&
           g_str_equal(error_subject(error), "normal");
}

bool slurm_submit(Client *client, Submission *submission, Receipt *receipt, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (client_call(client, PROC_SUBMIT, submission, receipt, &cause)) {
        return true;
    }
    if (slurm_lacks_usual_qos(cause)) {
        text_set(&submission->spec.needs.class_name, "");
        return client_call(client, PROC_SUBMIT, submission, receipt, error);
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* The first row whose patterns match the error's subject and message wins. */
static const struct {
    ErrorCode code;
    const char *subject;
    const char *message;
    const char *words;
} refusals[] = {
    {ROTA_ERROR_NO_QUEUE, "*", "*", "Invalid partition name specified"},
    {ROTA_ERROR_NO_CLASS, "*", "*", "Invalid qos specification"},
    {ROTA_ERROR_NO_HOST, "*", "*", "Invalid node name specified"},
    {ROTA_ERROR_NO_PROJECT, "*", "*", BAD_ACCOUNT},
    {ROTA_ERROR_NO_RESERVATION, "*", "*", "Requested reservation is invalid"},
    {ROTA_ERROR_BAD_REQUEST, "h_rt", "*", BAD_TIME},
    {ROTA_ERROR_BAD_REQUEST, "*", "*", "Invalid generic resource (gres) specification"},
    {ROTA_ERROR_NO_RESOURCE, "*", "*", "Invalid generic resource (gres) specification"},
    {ROTA_ERROR_NOT_ADMITTED, "*", "a run time *", OVER_POLICY},
    {ROTA_ERROR_NOT_ADMITTED, "*", "*", "Invalid qos specification"},
    {ROTA_ERROR_OVER_LIMIT, "*", "*", OVER_POLICY},
    {ROTA_ERROR_LIMIT, "max-jobs*", "*", OVER_POLICY},
    {ROTA_ERROR_LIMIT, "max-array-tasks", "*", "Invalid job array specification"},
    {ROTA_ERROR_IMPOSSIBLE, "constraint", "*", "Invalid feature specification"},
    {ROTA_ERROR_IMPOSSIBLE, "access", "*", "User's group not permitted to use this partition"},
    {ROTA_ERROR_IMPOSSIBLE, "h_rt", "*", BAD_TIME},
    {ROTA_ERROR_IMPOSSIBLE, "*", "*", "Requested node configuration is not available"},
    {ROTA_ERROR_BAD_DEPENDENCY, "*", "*", "Job dependency problem"},
    {ROTA_ERROR_WRONG_STATE, "queue", "*", "Required partition not available (inactive or drain)"},
    {ROTA_ERROR_DENIED, "reservation", "*", "Access denied to requested reservation"},
    {ROTA_ERROR_DENIED, "*", "* no access to project *", BAD_ACCOUNT},
    {ROTA_ERROR_DENIED, "*", "*", "Access/permission denied"},
    {ROTA_ERROR_UNREACHABLE, "*", "*", "Unable to contact slurm controller (connect failure)"},
};

static bool is_about_license(const GError *error, const JobSpec *spec)
{
    for (guint i = 0; spec && i < spec->needs.requests.len; i++) {
        const Request *request = &spec->needs.requests.val[i];
        if (request->scope == SCOPE_JOB && g_str_equal(request->name, error_subject(error))) {
            return true;
        }
    }
    return false;
}

const char *slurm_refusal(const GError *error, const JobSpec *spec)
{
    if (is_about_license(error, spec)) {
        return "Invalid license specification";
    }
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        if (g_error_matches(error, ROTA_ERROR, (int)refusals[i].code) &&
            g_pattern_match_simple(refusals[i].subject, error_subject(error)) &&
            g_pattern_match_simple(refusals[i].message, error->message)) {
            return refusals[i].words;
        }
    }
    return NULL;
}

static const char *limit_passed(const GError *error)
{
    if (error->code == ROTA_ERROR_OVER_LIMIT) {
        return slurm_limit_name(error_subject(error));
    }
    return error->code == ROTA_ERROR_NOT_ADMITTED ? slurm_limit_name("class max-runtime")
                                                  : "AssocMaxSubmitJobLimit";
}

void slurm_report_refusal(const char *command, const char *failure, const GError *error,
                          const JobSpec *spec)
{
    const char *words = slurm_refusal(error, spec);
    const char *subject = error_subject(error);
    if (error->code == ROTA_ERROR_NOT_ADMITTED && text_is_set(subject)) {
        bool needless = subject[0] == '!';
        console_say(stderr, "%s: error: %s (%s --qos=%s it would be admitted)", command,
                    error->message, needless ? "without" : "with", subject + needless);
    } else if (words) {
        console_say(stderr, "%s: error: %s", command, error->message);
    }
    if (g_strcmp0(words, OVER_POLICY) == 0) {
        console_say(stderr, "%s: error: %s", command, limit_passed(error));
    }
    console_say(stderr, "%s%s", failure, text_or(words, error->message));
}

void slurm_report_forecast(const char *command, const Receipt *receipt)
{
    g_auto(TextList) hosts = {0};
    WIRE_EACH (share, &receipt->placement.shares) {
        text_list_add(&hosts, share->host);
    }
    g_autofree char *nodes = hostlist_fold(&hosts);
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(receipt->start_ms / 1000);
    g_autofree char *moment = receipt->start_ms ? g_date_time_format(start, "%FT%T") : NULL;
    console_say(stderr, "%s: Job %u to start at %s using %u processors on nodes %s in partition %s",
                command, receipt->job, text_or(moment, "Unknown"),
                placement_slots(&receipt->placement), nodes, receipt->placement.queue);
}
