/* sbatch - submit a job in Slurm's dialect. */
#include "clients/console.h"
#include "clients/dialect/directives.h"
#include "clients/dialect/script.h"
#include "clients/dialect/slurm/options.h"
#include "clients/dialect/slurm/refusal.h"
#include "clients/dialect/submission.h"
#include "clients/gridengine/jsv/jsv.h"
#include "clients/slurm/status/notation.h"
#include "clients/slurm/submit/login.h"
#include "clients/waiting.h"
#include "common/job_spec.h"
#include "common/site.h"
#include "common/text.h"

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

static int send_job(const Draft *draft, Submission *submission)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    g_auto(Receipt) receipt = {0};
    if (!slurm_submit(client, submission, &receipt, &error)) {
        slurm_report_refusal("sbatch", draft->dry_run ? "allocation failure: " : FAILED, error,
                             &submission->spec);
        return EXIT_FAILURE;
    }
    if (text_is_set(receipt.warning)) {
        console_say(stderr, "sbatch: Warning: %s", receipt.warning);
    }
    if (draft->dry_run) {
        slurm_report_forecast("sbatch", &receipt);
        return EXIT_SUCCESS;
    }
    bool parsable = settings_find(&draft->settings, "parsable");
    const char *cluster = parsable ? ";" CLUSTER_NAME : " on cluster " CLUSTER_NAME;
    if (!settings_find(&draft->settings, "quiet")) {
        printf("%s%u%s\n", parsable ? "" : "Submitted batch job ", receipt.job,
               settings_find(&draft->settings, "clusters") ? cluster : "");
    }
    return draft->wait ? await(client, receipt.job) : EXIT_SUCCESS;
}

/* What the job exports goes on top of this. */
static bool add_login_variables(Submission *submission, GError **error)
{
    g_auto(GStrv) variables = login_environment(error);
    if (variables) {
        submission_export(&(Draft){.export_all = true}, variables,
                          &submission->payload.environment);
    }
    return variables != NULL;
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
    if ((settings_find(&draft.settings, "get-user-env") &&
         !add_login_variables(&submission, &error)) ||
        !submission_finish(&draft, submitter, &submission, &error) ||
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
