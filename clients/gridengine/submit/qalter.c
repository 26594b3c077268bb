/* qalter - change submitted jobs, in Grid Engine's dialect. */
#include "clients/alter.h"
#include "clients/console.h"
#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/submission.h"
#include "clients/gridengine/submit/holds.h"
#include "clients/gridengine/submit/refusal.h"
#include "clients/gridengine/submit/targets.h"
#include "clients/listing.h"
#include "common/job_spec.h"
#include "common/pattern.h"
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
    {" a ", "start time"},
    {" A ", "account"},
    {" cwd wd ", "working directory"},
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
    {" o ", "stdout path list"},
    {" P ", "project"},
    {" pe ", "parallel environment"},
    {" pe ", "slot range"},
    {" q ", "hard queue list"},
    {" q ", "soft queue list", true},
    {" r ", "restart behaviour"},
    {" S ", "shell list"},
    {" v V ", "environment"},
    {" ac dc sc ", "context"},
    {" tc ", "task concurrency"},
};

typedef struct {
    Client *client;
    const Settings *settings;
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
        if (setting->option->apply || setting->option->uses & (REFUSED | DECLINED)) {
            return true;
        }
    }
    return false;
}

static void report_changes(const Settings *settings, uint32_t job)
{
    const char *priority = settings_value(settings, "p");
    if (priority) {
        console_say(stdout, "%s@%s sets scheduling priority of job %u to %s", g_get_user_name(),
                    g_get_host_name(), job, priority);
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
    if (!draft_apply(&draft, error) || !draft_finish(&draft, error)) {
        return false;
    }
    if (draft.dry_run) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "-w v and -w p are refused here; qstat -j says why a job waits");
    }
    if ((draft.export_all || draft.variables.len) &&
        !change_environment(alterer, &draft, change, error)) {
        return false;
    }
    console_warn("qalter: warning: ", &draft.warnings);
    change->strict = draft.strict;
    change->spec = draft.spec;
    draft.spec = (JobSpec){0};
    return true;
}

static bool alter_job(Alterer *alterer, uint32_t job)
{
    g_autoptr(GError) error = NULL;
    g_auto(Receipt) receipt = {0};
    if (!job_alter(alterer->client, job, edit, alterer, &receipt, &error)) {
        g_autofree char *reason = gridengine_refusal(error, NULL);
        console_say(error->code == ROTA_ERROR_UNREACHABLE ? stderr : stdout, "%s", reason);
        return false;
    }
    report_changes(alterer->settings, job);
    if (text_is_set(receipt.warning)) {
        console_say(stderr, "warning: %s", receipt.warning);
    }
    return true;
}

static bool alter_namesakes(Alterer *alterer, const Control *control, const Target *target)
{
    g_autoptr(GError) error = NULL;
    g_auto(Listing) listing = {0};
    JobQuery query = {.users = control->users};
    if (!listing_fetch(&listing, alterer->client, PROC_LIST, &query, &error)) {
        console_say(stderr, "qalter: %s", error->message);
        return false;
    }
    bool altered = true;
    uint32_t last = 0;
    WIRE_EACH (row, &listing) {
        if (row->view->job != last && pattern_match(target->name, row->spec->name)) {
            last = row->view->job;
            altered &= alter_job(alterer, last);
        }
    }
    if (!last) {
        console_say(stdout, "denied: job \"%s\" does not exist", target->name);
    }
    return last && altered;
}

static int alter_specs(Client *client, const Settings *settings, const Control *control)
{
    WIRE_EACH (target, &control->targets) {
        if (target->tasks.len) {
            console_say(stderr, "denied: the selected option works only on jobs and not on tasks");
            return EXIT_NOT_FOR_TASKS;
        }
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = console_folder(&error);
    g_auto(Config) config = {0};
    if (!folder || (settings_find(settings, "l") &&
                    !client_call(client, PROC_GET_CONFIG, &(ConfigQuery){true}, &config, &error))) {
        console_say(stderr, "qalter: %s", error->message);
        return EXIT_FAILURE;
    }

    Alterer alterer = {client, settings, folder, config};
    bool altered = true;
    WIRE_EACH (target, &control->targets) {
        altered &= target->job ? alter_job(&alterer, target->job)
                               : alter_namesakes(&alterer, control, target);
    }
    return altered ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(char **words)
{
    g_autoptr(GError) error = NULL;
    g_auto(Settings) settings = {0};
    g_auto(Control) control = {0};
    if (!targets_read(&(OptionPlace){&gridengine_options, ON_ALTER}, words, &settings, &control,
                      &error)) {
        console_say(stderr, "qalter: %s", error->message);
        return EXIT_USAGE;
    }
    if (settings_find(&settings, "help")) {
        return console_help("qalter [options] JOB...", &gridengine_options, ON_ALTER);
    }
    uint32_t set = 0;
    uint32_t release = 0;
    WIRE_EACH (setting, &settings) {
        if (g_str_equal(setting->option->name, "h") &&
            !holds_parse(setting->value, &set, &release, &error)) {
            console_say(stderr, "qalter: %s", error->message);
            return EXIT_BAD_VALUE;
        }
    }

    /* A job that is held now, or released, must not start between the steps as it was before. */
    g_autoptr(Client) client = client_new();
    int status = set ? holds_change(client, &control, ACTION_HOLD, set) : EXIT_SUCCESS;
    if (status == EXIT_SUCCESS && changes_spec(&settings)) {
        status = alter_specs(client, &settings, &control);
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
