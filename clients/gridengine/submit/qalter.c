/* qalter - change submitted jobs, in Grid Engine's dialect. */
#include "clients/alter.h"
#include "clients/console.h"
#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/submission.h"
#include "clients/gridengine/submit/defaults.h"
#include "clients/gridengine/submit/holds.h"
#include "clients/gridengine/submit/receipt.h"
#include "clients/gridengine/submit/refusal.h"
#include "clients/gridengine/submit/targets.h"
#include "common/job_spec.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Grid Engine's. */
enum { EXIT_USAGE = 2, EXIT_NOT_FOR_TASKS = 4, EXIT_BAD_VALUE = 7 };

/* What the answer calls the options' subjects, in its order. */
static const struct {
    const char *options; /* each between spaces */
    const char *subject;
    bool soft;
} subjects[] = {
    {" R ", "reservation behaviour"},
    {" a ", "start time"},
    {" A ", "account"},
    {" cwd wd ", "working directory"},
    {" dl ", "deadline time"},
    {" e ", "stderr path list"},
    {" i ", "stdin path list"},
    {" j ", "output merge behaviour"},
    {" l ", "hard resource list"},
    {" l ", "soft resource list", true},
    {" m ", "mail options"},
    {" M ", "mail list"},
    {" N ", "job name"},
    {" hold_jid ", "job id hold list"},
    {" hold_jid_ad ", "job id array hold list"},
    {" notify ", "notify behaviour"},
    {" binding ", "binding"},
    {" o ", "stdout path list"},
    {" P ", "project"},
    {" pe ", "parallel environment"},
    {" pe ", "slot range"},
    {" q ", "hard queue list"},
    {" q ", "soft queue list", true},
    {" masterq ", "master hard queue list"},
    {" r ", "restart behaviour"},
    {" S ", "shell list"},
    {" v V ", "environment"},
    {" ac dc sc ", "context"},
    {" tc ", "task concurrency"},
};

/* Those that it names with their new value. */
static const char *const numbers[][2] = {{"p", "scheduling priority"},
                                         {"js", "job share"},
                                         {"ot", "override tickets"},
                                         {"ar", "job advance reservation"}};

typedef struct {
    Client *client;
    const Settings *settings;
    char **arguments; /* the script's new ones, or NULL */
    const char *folder;
    Config config;
} Alterer;

static bool is_given(const Settings *settings, size_t subject)
{
    WIRE_EACH (setting, settings) {
        g_autofree char *name = g_strconcat(" ", setting->option->name, " ", NULL);
        bool soft = setting->soft && strstr(" l q ", name);
        if (strstr(subjects[subject].options, name) && soft == subjects[subject].soft) {
            return true;
        }
    }
    return false;
}

static bool changes_spec(const Settings *settings)
{
    WIRE_EACH (setting, settings) {
        if (setting->option->apply || setting->option->uses & REFUSED) {
            return true;
        }
    }
    return false;
}

static void report_changes(const Alterer *alterer, uint32_t job)
{
    const Settings *settings = alterer->settings;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        const char *value = settings_value(settings, numbers[i][0]);
        if (value) {
            console_say(stdout, "%s@%s sets %s of job %u to %s", g_get_user_name(),
                        g_get_host_name(), numbers[i][1], job, value);
        }
    }
    if (alterer->arguments) {
        printf("modified script arguments of job %u\n", job);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++) {
        if (is_given(settings, i)) {
            printf("modified %s of job %u\n", subjects[i].subject, job);
        }
    }
}

static bool change_environment(const Alterer *alterer, const Draft *draft, Alteration *change,
                               GError **error)
{
    g_auto(Payload) payload = {0};
    if (!client_call(alterer->client, PROC_GET_PAYLOAD, &change->job, &payload, error)) {
        return false;
    }
    submission_export(draft, environ, &payload.environment);
    change->environment = g_memdup2(&payload.environment, sizeof payload.environment);
    payload.environment = (Environment){0};
    return job_payload_check(&(Payload){.environment = *change->environment}, error);
}

static bool edit(Alteration *change, G_GNUC_UNUSED const JobView *view, void *data, GError **error)
{
    const Alterer *alterer = data;
    g_auto(Draft) draft = {.purpose = DRAFT_ALTER,
                           .folder = alterer->folder,
                           .config = &alterer->config.objects,
                           .spec = change->spec};
    change->spec = (JobSpec){0};
    WIRE_EACH (setting, alterer->settings) {
        settings_add(&draft.settings, setting->dialect, setting->option, setting->value,
                     setting->origin)
            ->soft = setting->soft;
    }
    if (alterer->arguments) {
        wire_clear(WIRE(TextList), &draft.spec.arguments);
    }
    for (char **word = alterer->arguments; word && *word; word++) {
        text_list_add(&draft.spec.arguments, *word);
    }
    bool moves = settings_find(&draft.settings, "cwd") || settings_find(&draft.settings, "wd");
    if (!draft_apply(&draft, error) || !draft_finish(&draft, error) ||
        (moves && !defaults_alias(&draft.spec.workdir, &draft.warnings, error)) ||
        ((draft.export_all || draft.variables.len) &&
         !change_environment(alterer, &draft, change, error))) {
        return false;
    }
    console_warn("qalter: warning: ", &draft.warnings);
    change->strict = draft.strict;
    change->dry_run = draft.dry_run;
    change->spec = draft.spec;
    draft.spec = (JobSpec){0};
    return true;
}

static bool preview_job(Alterer *alterer, const JobRow *row, GError **error)
{
    g_auto(Alteration) change = {.job = row->view->job};
    wire_copy(WIRE(JobSpec), row->spec, &change.spec);
    if (!edit(&change, row->view, alterer, error)) {
        return false;
    }
    receipt_preview(change.job, &change.spec,
                    change.environment ? change.environment : &(Environment){0});
    return true;
}

/* -w v and -w p. A job that could not run gives false with no error. */
static bool check_job(Alterer *alterer, const JobView *view, bool as_it_is, GError **error)
{
    if (!view->waiting || view->holds) {
        puts("verification: job is already running or is held");
        return true;
    }
    g_auto(Receipt) receipt = {0};
    const char *reason = NULL;
    if (job_alter(alterer->client, view->job, edit, alterer, &receipt, error)) {
        reason = as_it_is && receipt_finds_no_room(&receipt) ? receipt.reason : NULL;
    } else if ((*error)->code == ROTA_ERROR_IMPOSSIBLE) {
        reason = (*error)->message;
    } else {
        return false;
    }
    if (reason) {
        console_say(stdout, "Job %u cannot run: %s", view->job, reason);
    }
    printf("verification: %s\n", reason ? "no suitable queues" : "found suitable queue(s)");
    g_clear_error(error);
    return !reason;
}

static bool change_job(Alterer *alterer, uint32_t job, GError **error)
{
    g_auto(Receipt) receipt = {0};
    if (!job_alter(alterer->client, job, edit, alterer, &receipt, error)) {
        return false;
    }
    report_changes(alterer, job);
    receipt_warn(&receipt);
    return true;
}

static bool only_checks(const Settings *settings)
{
    const char *checking = text_or(settings_value(settings, "w"), "");
    return g_str_equal(checking, "v") || g_str_equal(checking, "p");
}

static bool alter_job(Alterer *alterer, const JobRow *row)
{
    g_autoptr(GError) error = NULL;
    const Settings *settings = alterer->settings;
    if (settings_find(settings, "verify") ? preview_job(alterer, row, &error)
        : only_checks(settings)
            ? check_job(alterer, row->view, *settings_value(settings, "w") == 'p', &error)
            : change_job(alterer, row->view->job, &error)) {
        return true;
    }
    if (error) {
        g_autofree char *reason = gridengine_refusal(error);
        console_say(error->code == ROTA_ERROR_UNREACHABLE ? stderr : stdout, "%s", reason);
    }
    return false;
}

static bool alter_target(Alterer *alterer, const Control *control, const Target *target)
{
    g_autoptr(GError) error = NULL;
    g_auto(Listing) jobs = {0};
    if (!targets_list(alterer->client, control, target, &jobs, &error)) {
        console_say(stderr, "qalter: %s", error->message);
        return false;
    }
    if (jobs.len == 0) {
        g_autofree char *name = targets_name(target);
        console_say(stdout, "denied: job \"%s\" does not exist", name);
    }
    bool altered = jobs.len > 0;
    WIRE_EACH (row, &jobs) {
        altered &= alter_job(alterer, row);
    }
    return altered;
}

static int alter_specs(Client *client, const Settings *settings, const Control *control,
                       char **arguments)
{
    if (!targets_check_whole(control)) {
        return EXIT_NOT_FOR_TASKS;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = console_folder(&error);
    const ConfigQuery query = {true, {2, (char *[]){"class", "complex"}}};
    g_auto(Config) config = {0};
    if (!folder || (settings_find(settings, "l") &&
                    !client_call(client, PROC_GET_CONFIG, &query, &config, &error))) {
        console_say(stderr, "qalter: %s", error->message);
        return EXIT_FAILURE;
    }

    Alterer alterer = {client, settings, arguments, folder, config};
    bool altered = true;
    WIRE_EACH (target, &control->targets) {
        altered &= alter_target(&alterer, control, target);
    }
    return altered ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Ends the words at --, and returns those after it; or NULL. */
static char **cut_arguments(char **words)
{
    for (; *words; words++) {
        if (g_str_equal(*words, "--")) {
            *words = NULL;
            return words + 1;
        }
    }
    return NULL;
}

static int run(char **words)
{
    char **arguments = cut_arguments(words);
    g_autoptr(GError) error = NULL;
    g_auto(Settings) settings = {0};
    g_auto(Control) control = {0};
    if (!targets_read(&(OptionPlace){&gridengine_options, ON_ALTER}, words, &settings, &control,
                      &error)) {
        console_say(stderr, "qalter: %s", error->message);
        return EXIT_USAGE;
    }
    if (settings_find(&settings, "help")) {
        return console_help("qalter [options] JOB... [-- ARGUMENT...]", &gridengine_options,
                            ON_ALTER);
    }
    uint32_t set = 0;
    uint32_t release = 0;
    if (!holds_read(&settings, &set, &release, &error)) {
        console_say(stderr, "qalter: %s", error->message);
        return EXIT_BAD_VALUE;
    }
    g_autoptr(Client) client = client_new();
    if (only_checks(&settings) || settings_find(&settings, "verify")) {
        return alter_specs(client, &settings, &control, arguments);
    }

    /* A job that is held now, or released, must not start between the steps as it was before. */
    int status = set ? holds_change(client, &control, ACTION_HOLD, set) : EXIT_SUCCESS;
    if (status == EXIT_SUCCESS && (arguments || changes_spec(&settings))) {
        status = alter_specs(client, &settings, &control, arguments);
    }
    if (status == EXIT_SUCCESS && release) {
        status = holds_change(client, &control, ACTION_RELEASE, release);
    }
    return status;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
