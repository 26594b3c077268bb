/* qsub - submit a job in Grid Engine's dialect. */
#include "clients/console.h"
#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/script.h"
#include "clients/dialect/submission.h"
#include "clients/dialect/values.h"
#include "clients/gridengine/submit/refusal.h"
#include "clients/gridengine/submit/sync.h"
#include "common/job_spec.h"
#include "common/text.h"

#include <stdlib.h>
#include <unistd.h>

/* Grid Engine's. */
enum { EXIT_USAGE = 2, EXIT_BAD_VALUE = 7, EXIT_NO_SCRIPT = 14 };

static int fail(int status, const char *prefix, const GError *error)
{
    console_say(stderr, "%s%s", prefix, error->message);
    return status;
}

static int refuse(const GError *error, const JobSpec *spec)
{
    g_autofree char *reason = gridengine_refusal(error, spec);
    console_say(stderr, "Unable to run job: %s", reason);
    console_say(stderr, "Exiting.");
    return EXIT_FAILURE;
}

static void announce(uint32_t job, const JobSpec *spec, bool terse)
{
    const Range *tasks = job_spec_is_array(spec) ? spec->tasks.val : NULL;
    g_autoptr(GString) id = g_string_new(NULL);
    g_string_printf(id, "%u", job);
    for (guint i = 0; i < spec->tasks.len; i++) {
        g_string_append_printf(id, "%c%u-%u:%u", i ? ',' : '.', tasks[i].first, tasks[i].last,
                               tasks[i].step);
    }
    if (terse) {
        puts(id->str);
    } else {
        console_say(stdout, "Your job%s %s (\"%s\") has been submitted", tasks ? "-array" : "",
                    id->str, spec->name);
    }
}

static int send_job(Client *client, const Draft *draft, const Submission *submission)
{
    g_autoptr(GError) error = NULL;
    g_auto(Receipt) receipt = {0};
    if (!client_call(client, PROC_SUBMIT, submission, &receipt, &error)) {
        return refuse(error, &submission->spec);
    }
    if (text_is_set(receipt.warning) &&
        g_strcmp0(settings_value(&draft->settings, "w"), "n") != 0) {
        console_say(stderr, "warning: %s", receipt.warning);
    }
    if (draft->dry_run) {
        puts("verification: found suitable queue(s)");
        return EXIT_SUCCESS;
    }
    announce(receipt.job, &submission->spec, settings_find(&draft->settings, "terse"));
    return draft->wait ? gridengine_sync(client, receipt.job) : EXIT_SUCCESS;
}

/* Only the configuration can tell that a -l overrides an #SBATCH line under another name. */
static bool needs_config(const Draft *draft)
{
    const Setting *request = settings_find(&draft->settings, "l");
    return draft->spec.dialect == DIALECT_SLURM && request && !request->origin;
}

static int submit(Draft *draft, const Submitter *submitter, Settings *line)
{
    g_autoptr(GError) error = NULL;
    if (!submission_start(draft, submitter, line, &error)) {
        return fail(EXIT_USAGE, "qsub: ", error);
    }
    g_autoptr(Client) client = client_new();
    g_auto(Config) config = {0};
    if (needs_config(draft)) {
        if (!client_call(client, PROC_GET_CONFIG, &(ConfigQuery){true}, &config, &error)) {
            return refuse(error, NULL);
        }
        draft->config = &config.objects;
    }
    if (!draft_apply(draft, &error)) {
        return g_str_equal(error_subject(error), "l") ? refuse(error, NULL)
                                                      : fail(EXIT_BAD_VALUE, "qsub: ", error);
    }

    g_auto(Submission) submission = {0};
    if (!submission_finish(draft, submitter, &submission, &error)) {
        return refuse(error, NULL);
    }
    console_warn("qsub: warning: ", &draft->warnings);
    return send_job(client, draft, &submission);
}

/* -b, -shell and -C decide how the script is read, so they are looked up before it is. */
static const char *early_value(const Settings *defaults, const Settings *line, const char *name)
{
    const Setting *setting = settings_find(line, name);
    const Setting *clear = settings_find(line, "clear");
    if (!setting && !clear) {
        setting = settings_find(defaults, name);
        clear = settings_find(defaults, "clear");
    }
    return setting && (!clear || setting > clear) ? setting->value : NULL;
}

static bool is_yes(const char *value, bool otherwise)
{
    bool_t yes = otherwise;
    return value && value_parse_yes_no(value, &yes, NULL) ? yes : otherwise;
}

static int submit_command(Draft *draft, char **words, Settings *line)
{
    if (!words[0] || words[0][strspn(words[0], " ")] == '\0') {
        console_say(stderr, "qsub: command required for a binary job");
        return EXIT_USAGE;
    }
    const char *start = words[0] + strspn(words[0], " ");
    g_autofree char *program = g_strndup(start, strcspn(start, " \t\n;"));
    g_autofree char *name = g_path_get_basename(program);
    Submitter submitter = {
        .dialect = DIALECT_GRIDENGINE,
        .name = name,
        .command = words[0],
        .arguments = words + 1,
        .without_shell = !is_yes(early_value(&draft->settings, line, "shell"), true),
        .environment = environ,
    };
    return submit(draft, &submitter, line);
}

static int submit_script(Draft *draft, char **words, Settings *line)
{
    const char *path = words[0] && !g_str_equal(words[0], "-") ? words[0] : NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *script = script_read(path, &error);
    if (script && script[strspn(script, " \t\n")] == '\0') {
        error_fill(&error, ROTA_ERROR_INVALID, NULL, "no input read from %s",
                   text_or(path, "stdin"));
    }
    if (error) {
        return fail(EXIT_NO_SCRIPT, "Unable to read script file because of error: ", error);
    }
    g_autofree char *name = g_path_get_basename(text_or(path, "STDIN"));
    Submitter submitter = {
        .dialect = DIALECT_GRIDENGINE,
        .name = name,
        .command = text_or(path, "STDIN"),
        .arguments = words + (words[0] != NULL),
        .script = script,
        .prefix = early_value(&draft->settings, line, "C"),
        .environment = environ,
    };
    return submit(draft, &submitter, line);
}

static int run(char **words)
{
    g_autoptr(GError) error = NULL;
    g_auto(Settings) line = {0};
    if (!options_read(&(OptionPlace){&gridengine_options, ON_LINE}, &words, &line, &error)) {
        return fail(EXIT_USAGE, "qsub: ", error);
    }
    if (settings_find(&line, "help")) {
        return console_help("qsub [options] [SCRIPT|- [ARGUMENT...]]", &gridengine_options,
                            ON_LINE);
    }

    g_autofree char *folder = console_folder(&error);
    g_auto(Draft) draft = {.folder = folder};
    if (!folder || !submission_read_request_files(environ, &draft.settings, &error)) {
        return fail(EXIT_USAGE, "qsub: ", error);
    }
    return is_yes(early_value(&draft.settings, &line, "b"), false)
               ? submit_command(&draft, words, &line)
               : submit_script(&draft, words, &line);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
