/* qresub - submit copies of jobs that are in the queue, in Grid Engine's dialect. */
#include "clients/alter.h"
#include "clients/console.h"
#include "clients/gridengine/submit/holds.h"
#include "clients/gridengine/submit/receipt.h"
#include "clients/gridengine/submit/refusal.h"
#include "clients/gridengine/submit/targets.h"
#include "common/text.h"

#include <stdlib.h>
#include <unistd.h>

/* Grid Engine's. */
enum { EXIT_NO_COPY = 4, EXIT_BAD_VALUE = 7, EXIT_NOT_OPERATOR = 10 };

static const Option rows[] = {
    {"h", 0, "u|o|s|n", ON_ALTER, NULL, "hold the copy, for its user, the operator or the system"},
    {"help", 0, NULL, ON_ALTER, NULL, "print this help"},
    {0},
};
static const OptionTable options = {DIALECT_GRIDENGINE, rows};

static bool copy_spec(const JobRow *row, JobSpec *spec, GError **error)
{
    if (row->spec->attachment) {
        return error_set(error, ROTA_ERROR_INVALID, "job %u is interactive, and can't be copied",
                         row->view->job);
    }
    wire_copy(WIRE(JobSpec), row->spec, spec);
    return true;
}

static bool control(Client *client, uint32_t job, Action action, uint32_t holds, GError **error)
{
    g_auto(EffectList) effects = {0};
    const Control request = {action, {1, &(Target){job}}, .holds = holds};
    return jobs_control(client, &request, &effects, error);
}

/* A job is submitted with the user's hold or none, so that one stands in until the others are set.
 */
static bool add_holds(Client *client, uint32_t job, uint32_t holds, GError **error)
{
    if (!(holds & ~HOLD_USER)) {
        return true;
    }
    if (!control(client, job, ACTION_HOLD, holds, error)) {
        control(client, job, ACTION_CANCEL, 0, NULL);
        return false;
    }
    return holds & HOLD_USER || control(client, job, ACTION_RELEASE, HOLD_USER, error);
}

static int resubmit(Client *client, const JobRow *row, uint32_t holds)
{
    g_autoptr(GError) error = NULL;
    const JobView *view = row->view;
    g_auto(Submission) copy = {.submit_host = g_strdup(g_get_host_name())};
    g_auto(Receipt) receipt = {0};
    if (!client_call(client, PROC_GET_PAYLOAD, &view->job, &copy.payload, &error) &&
        error->code == ROTA_ERROR_DENIED) {
        console_say(stdout, "job rejected: %s@%s is not allowed to resubmit jobs of user %s",
                    g_get_user_name(), copy.submit_host, view->owner.user);
        return EXIT_NO_COPY;
    }
    if (!error && copy_spec(row, &copy.spec, &error)) {
        copy.spec.hold = holds != 0;
        client_make_token(copy.token);
        client_call(client, PROC_SUBMIT, &copy, &receipt, &error);
    }
    if (error || !add_holds(client, receipt.job, holds, &error)) {
        g_autofree char *reason = gridengine_refusal(error);
        console_say(stdout, "%s", reason);
        return receipt.job ? EXIT_NOT_OPERATOR : EXIT_NO_COPY;
    }

    if (view->owner.uid != getuid()) {
        console_say(stderr, "warning: job %u is %s's, but its copy runs as %s", view->job,
                    view->owner.user, g_get_user_name());
    }
    receipt_warn(&receipt);
    if (holds) {
        /* Grid Engine names the original, though it is the copy that is held. */
        printf("modified hold of job %u\n", view->job);
    }
    receipt_announce(receipt.job, &copy.spec);
    return EXIT_SUCCESS;
}

static int resubmit_target(Client *client, const Control *named, const Target *target,
                           uint32_t holds)
{
    g_autoptr(GError) error = NULL;
    g_auto(Listing) jobs = {0};
    if (!targets_list(client, named, target, &jobs, &error)) {
        console_say(stderr, "qresub: %s", error->message);
        return EXIT_FAILURE;
    }
    if (jobs.len == 0) {
        g_autofree char *name = targets_name(target);
        console_say(stdout, "job \"%s\" does not exist", name);
        return EXIT_NO_COPY;
    }
    int status = EXIT_SUCCESS;
    WIRE_EACH (row, &jobs) {
        int own = resubmit(client, row, holds);
        status = status ? status : own;
    }
    return status;
}

static int run(char **words)
{
    g_autoptr(GError) error = NULL;
    g_auto(Settings) settings = {0};
    g_auto(Control) named = {0};
    if (!targets_read(&(OptionPlace){&options, ON_ALTER}, words, &settings, &named, &error)) {
        console_say(stderr, "qresub: %s", error->message);
        return EXIT_FAILURE;
    }
    if (settings_find(&settings, "help")) {
        return console_help("qresub [options] JOB...", &options, ON_ALTER);
    }
    uint32_t holds = 0;
    uint32_t lifted = 0;
    if (!holds_read(&settings, &holds, &lifted, &error)) {
        console_say(stderr, "qresub: %s", error->message);
        return EXIT_BAD_VALUE;
    }

    if (!targets_check_whole(&named)) {
        return EXIT_NO_COPY;
    }
    g_autoptr(Client) client = client_new();
    int status = EXIT_SUCCESS;
    WIRE_EACH (target, &named.targets) {
        int own = resubmit_target(client, &named, target, holds & ~lifted);
        status = status ? status : own;
    }
    return status;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
