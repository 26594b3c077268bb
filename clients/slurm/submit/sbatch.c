/* sbatch - submit a job in Slurm's dialect. */
#include "clients/console.h"
#include "clients/dialect/directives.h"
#include "clients/dialect/script.h"
#include "clients/dialect/slurm/options.h"
#include "clients/dialect/submission.h"
#include "clients/gridengine/jsv/jsv.h"
#include "clients/waiting.h"
#include "common/job_spec.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERROR "sbatch: error: "
#define FAILED ERROR "Batch job submission failed: "

enum { EXIT_USAGE = 255 };

static int fail(const GError *error)
{
    console_say(stderr, ERROR "%s", error->message);
    return EXIT_FAILURE;
}

static int fail_usage(const GError *error)
{
    console_say(stderr, "sbatch: %s", error->message);
    console_say(stderr, "Try \"sbatch --help\" for more information");
    return EXIT_USAGE;
}

/* Rota's own cause comes first, and then the line that Slurm's users and tools know. */
static int fail_option(const GError *error)
{
    const char *option = error_subject(error);
    fail(error);
    if (error->code == ROTA_ERROR_DENIED) {
        return EXIT_FAILURE;
    }
    if (g_str_equal(option, "dependency") || g_str_equal(option, "array")) {
        console_say(stderr, FAILED "%s",
                    option[0] == 'd' ? "Job dependency problem"
                                     : "Invalid job array specification");
        return EXIT_FAILURE;
    }
    console_say(stderr, ERROR "Invalid --%s specification", option);
    return EXIT_USAGE;
}

static bool is_license(const JobSpec *spec, const char *name)
{
    WIRE_EACH (request, &spec->needs.requests) {
        if (request->scope == SCOPE_JOB && g_str_equal(request->name, name)) {
            return true;
        }
    }
    return false;
}

static const char *slurm_wording(const GError *error, const JobSpec *spec)
{
    const char *subject = error_subject(error);
    switch (error->code) {
    case ROTA_ERROR_NO_QUEUE:
        return "Invalid partition name specified";
    case ROTA_ERROR_NO_CLASS:
        return "Invalid qos specification";
    case ROTA_ERROR_NO_HOST:
        return "Invalid node name specified";
    case ROTA_ERROR_NO_RESOURCE:
    case ROTA_ERROR_BAD_REQUEST:
        return is_license(spec, subject) ? "Invalid license specification"
                                         : "Invalid generic resource (gres) specification";
    case ROTA_ERROR_NOT_ADMITTED:
        return "Job violates accounting/QOS policy (job submit limit, user's size and/or time "
               "limits)";
    case ROTA_ERROR_IMPOSSIBLE:
        return g_str_equal(subject, "constraint") ? "Invalid feature specification"
                                                  : "Requested node configuration is not available";
    case ROTA_ERROR_BAD_DEPENDENCY:
        return "Job dependency problem";
    case ROTA_ERROR_DENIED:
        return "Access/permission denied";
    case ROTA_ERROR_UNREACHABLE:
        return "Unable to contact slurm controller (connect failure)";
    default:
        return NULL;
    }
}

static int refuse(const GError *error, const JobSpec *spec)
{
    const char *wording = slurm_wording(error, spec);
    if (error->code == ROTA_ERROR_NOT_ADMITTED && text_is_set(error_subject(error))) {
        bool needless = error_subject(error)[0] == '!';
        console_say(stderr, ERROR "%s (%s --qos=%s it would be admitted)", error->message,
                    needless ? "without" : "with", error_subject(error) + needless);
    } else if (wording) {
        fail(error);
    }
    console_say(stderr, FAILED "%s", text_or(wording, error->message));
    return EXIT_FAILURE;
}

static int await(Client *client, uint32_t job)
{
    fflush(stdout);
    g_autoptr(GError) error = NULL;
    g_auto(Listing) ends = {0};
    if (!job_await(client, job, &ends, &error)) {
        return fail(error);
    }
    int status = EXIT_SUCCESS;
    WIRE_EACH (row, &ends) {
        const Outcome *outcome = &row->view->ending->outcome;
        status = MAX(status, job_exit_status(outcome));
        if (outcome->cause == END_SETUP_FAILED) {
            console_say(stderr, ERROR "job %u could not start: %s", job, outcome->message);
        }
    }
    return status;
}

static int send_job(const Draft *draft, const Submission *submission)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    g_auto(Receipt) receipt = {0};
    if (!client_call(client, PROC_SUBMIT, submission, &receipt, &error)) {
        return refuse(error, &submission->spec);
    }
    if (text_is_set(receipt.warning)) {
        console_say(stderr, "sbatch: Warning: %s", receipt.warning);
    }
    if (draft->dry_run) {
        console_say(stderr, "sbatch: Job would be accepted, using %" PRIu64 " processors",
                    needs_least_slots(&submission->spec.needs));
        return EXIT_SUCCESS;
    }
    if (!settings_find(&draft->settings, "quiet")) {
        printf("%s%u\n", settings_find(&draft->settings, "parsable") ? "" : "Submitted batch job ",
               receipt.job);
    }
    return draft->wait ? await(client, receipt.job) : EXIT_SUCCESS;
}

static void list_settings(const Settings *settings)
{
    console_say(stderr, "sbatch: defined options");
    WIRE_EACH (setting, settings) {
        console_say(stderr, "sbatch: %-20s: %s (%s)", setting->option->name,
                    text_or(setting->value, "set"), text_or(setting->origin, "command line"));
    }
    console_say(stderr, "sbatch: end of defined options");
}

static int submit(const Submitter *submitter, Settings *overrides)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = console_folder(&error);
    if (!folder) {
        return fail(error);
    }
    g_auto(Draft) draft = {.folder = folder};
    if (!submission_start(&draft, submitter, overrides, &error)) {
        return fail_usage(error);
    }
    if (settings_find(&draft.settings, "verbose")) {
        list_settings(&draft.settings);
    }
    if (!draft_apply(&draft, &error)) {
        return fail_option(error);
    }
    if (submitter->command) {
        g_free(draft.spec.command);
        draft.spec.command = g_canonicalize_filename(submitter->command, folder);
    }

    g_auto(Submission) submission = {0};
    if (!submission_finish(&draft, submitter, &submission, &error) ||
        !jsv_verify_submission(&draft.settings, &submission, &draft.warnings, &error)) {
        return fail(error);
    }
    console_warn("sbatch: Warning: ", &draft.warnings);
    return send_job(&draft, &submission);
}

static bool check_script(const char *script, GError **error)
{
    if (script[strspn(script, " \t\n")] == '\0') {
        return error_set(error, ROTA_ERROR_INVALID, "Batch script is empty!");
    }
    return g_str_has_prefix(script, "#!") ||
           directives_dialect(script, DIALECT_SLURM) == DIALECT_GRIDENGINE ||
           error_set(error, ROTA_ERROR_INVALID,
                     "This does not look like a batch script. Its first line must be #! and an "
                     "interpreter, such as #!/bin/sh");
}

static int submit_script(char **words, Settings *overrides)
{
    g_autofree char *found = words[0] && !strchr(words[0], '/') && access(words[0], F_OK) != 0
                                 ? g_find_program_in_path(words[0])
                                 : NULL;
    const char *path = found ? found : words[0];
    g_autoptr(GError) error = NULL;
    g_autofree char *script = script_read(path, &error);
    if (!script || !check_script(script, &error)) {
        return fail(error);
    }
    g_autofree char *name = g_path_get_basename(text_or(path, "sbatch"));
    Submitter submitter = {.dialect = DIALECT_SLURM,
                           .name = name,
                           .command = path,
                           .arguments = words + (path != NULL),
                           .script = script,
                           .environment = environ};
    return submit(&submitter, overrides);
}

static int submit_wrapped(const char *command, char **words, Settings *overrides)
{
    if (words[0]) {
        console_say(stderr, ERROR "Script arguments not permitted with --wrap option");
        return EXIT_FAILURE;
    }
    g_autofree char *script = g_strconcat("#!/bin/sh\n", command, "\n", NULL);
    Submitter submitter = {.dialect = DIALECT_SLURM,
                           .name = "wrap",
                           .arguments = words,
                           .script = script,
                           .prefix = "",
                           .environment = environ};
    return submit(&submitter, overrides);
}

static int run(char **words)
{
    g_autoptr(GError) error = NULL;
    g_auto(Settings) settings = {0};
    options_read_variables(&slurm_options, environ, &settings);
    settings_begin_source(&settings);
    if (!options_read(&(OptionPlace){&slurm_options, ON_LINE}, &words, &settings, &error)) {
        return fail_usage(error);
    }
    if (settings_find(&settings, "help") || settings_find(&settings, "usage")) {
        return console_help("sbatch [options] [SCRIPT [ARGUMENT...]]", &slurm_options, ON_LINE);
    }
    if (settings_find(&settings, "version")) {
        puts(SLURM_VERSION_LINE);
        return EXIT_SUCCESS;
    }
    const char *command = settings_value(&settings, "wrap");
    return command ? submit_wrapped(command, words, &settings) : submit_script(words, &settings);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
