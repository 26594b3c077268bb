/* scancel - cancel or signal jobs, in Slurm's dialect. */
#include "clients/alter.h"
#include "clients/console.h"
#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "clients/slurm/status/job_search.h"
#include "clients/slurm/submit/selection.h"
#include "common/text.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERROR "scancel: error: "

/* Slurm's error numbers, as exit statuses. */
enum { EXIT_DENIED = 210, EXIT_NO_STEP = 225 };

static const Option rows[] = {
    {"account", 'A', "NAME", ON_LINE, NULL, "only jobs with this account", "SCANCEL_ACCOUNT"},
    {"batch", 'b', NULL, ON_LINE, NULL, "signal only the script's process", "SCANCEL_BATCH"},
    {"clusters", 'M', "NAME", ON_LINE, NULL, "this cluster, which is rota"},
    {"cron", 'c', NULL, ON_LINE, NULL, "always so: scrontab's jobs are cancelled too"},
    {"ctld", 0, NULL, ON_LINE, NULL, "always so: the qmaster passes it on"},
    {"full", 'f', NULL, ON_LINE, NULL, "signal the script and its children too", "SCANCEL_FULL"},
    {"help", 0, NULL, ON_LINE, NULL, "print this help"},
    {"hurry", 'H', NULL, ON_LINE, NULL, "always so: nothing is staged out"},
    {"interactive", 'i', NULL, ON_LINE, NULL, "ask about each job", "SCANCEL_INTERACTIVE"},
    {"jobname", 0, "NAME", ON_LINE, NULL, "the same as --name"},
    {"me", 0, NULL, ON_LINE, NULL, "only your own jobs"},
    {"name", 'n', "NAME", ON_LINE, NULL, "only jobs of this name", "SCANCEL_NAME"},
    {"nodelist", 'w', "NODES", ON_LINE, NULL, "only jobs that run on one of these"},
    {"partition", 'p', "QUEUE", ON_LINE, NULL, "only jobs in this queue", "SCANCEL_PARTITION"},
    {"qos", 'q', "CLASS", ON_LINE, NULL, "only jobs of this class", "SCANCEL_QOS"},
    {"quiet", 'Q', NULL, ON_LINE, NULL, "say nothing of jobs that are gone"},
    {"reservation", 'R', "NAME", ON_LINE, NULL, "only jobs in this reservation"},
    {"signal", 's', "SIGNAL", ON_LINE, NULL, "send this to the steps instead of cancelling"},
    {"state", 't', "STATE", ON_LINE, NULL, "only PENDING, RUNNING or SUSPENDED", "SCANCEL_STATE"},
    {"usage", 0, NULL, ON_LINE, NULL, "print this help"},
    {"user", 'u', "USER", ON_LINE, NULL, "only this user's jobs", "SCANCEL_USER"},
    {"verbose", 'v', NULL, ON_LINE, NULL, "name each job", "SCANCEL_VERBOSE"},
    {"version", 'V', NULL, ON_LINE, NULL, "print the version"},
    {"wckey", 0, "KEY", ON_LINE, NULL, "only jobs with this key", "SCANCEL_WCKEY"},
    {"sibling", 0, "NAME", ON_LINE | REFUSED, NULL,
     "Rota serves one cluster; ROTA_QMASTER picks it"},
    {0},
};
static const OptionTable options = {DIALECT_SLURM, rows};

static bool add_target(Control *control, const char *word, GError **error)
{
    g_autofree char *id = g_strndup(word, strcspn(word, "."));
    const char *step = word + strlen(id);
    if (control->targets.len == MAX_LIST) {
        return error_set(error, ROTA_ERROR_LIMIT, "the limit is %d jobs", MAX_LIST);
    }
    Target *target = WIRE_PUSH(&control->targets);
    if (!slurm_parse_job(id, &target->job, &target->tasks, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID, "Invalid job id %s", word);
    }
    if (*step && !value_parse_count(step + 1, 0, &target->step, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "Invalid job id %s; a step has a number, and --batch names the script",
                         word);
    }
    target->step += *step != '\0';
    return true;
}

/* Commas separate jobs, but for those in brackets. */
static bool add_targets(Control *control, char *list, GError **error)
{
    bool bracketed = false;
    for (char *at = list; *at; at++) {
        bracketed = *at == '[' || (bracketed && *at != ']');
        *at = *at == ',' && !bracketed ? ' ' : *at;
    }
    g_auto(TextList) words = {0};
    text_list_add_split(&words, list, " ");
    WIRE_EACH (word, &words) {
        if (!add_target(control, *word, error)) {
            return false;
        }
    }
    return words.len > 0 || error_set(error, ROTA_ERROR_INVALID, "Invalid job id: it is empty");
}

static bool read_request(const Settings *settings, const TextList *operands, Control *control,
                         GError **error)
{
    WIRE_EACH (setting, settings) {
        if (setting->option->uses & REFUSED) {
            return error_set(error, ROTA_ERROR_INVALID, "--%s: refused: %s", setting->option->name,
                             setting->option->text);
        }
    }
    const char *cluster = settings_value(settings, "clusters");
    if (cluster && !take_cluster(NULL, cluster, error)) {
        return false;
    }
    const char *signal = settings_value(settings, "signal");
    if (signal && !slurm_parse_signal(signal, &control->signal, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID, "Unknown job signal: %s", signal);
    }
    control->script_only = settings_find(settings, "batch") && !settings_find(settings, "full");
    control->steps_only = !settings_find(settings, "batch") && !settings_find(settings, "full");
    control->action = signal && control->signal != SIGKILL ? ACTION_SIGNAL : ACTION_CANCEL;

    WIRE_EACH (operand, operands) {
        if (!add_targets(control, *operand, error)) {
            return false;
        }
    }
    WIRE_EACH (target, &control->targets) {
        if (target->step && control->script_only) {
            return error_set(error, ROTA_ERROR_INVALID, "--batch and a step exclude each other");
        }
    }
    return operands->len > 0 || selection_has_filter(settings) ||
           error_set(error, ROTA_ERROR_INVALID, "No job identification provided");
}

static int report(const Settings *settings, const Control *control, const Effect *effect)
{
    bool signals = control->action == ACTION_SIGNAL;
    g_autofree char *id = selection_describe(&control->targets.val[effect->target]);
    if (control->targets.val[effect->target].step && effect->verdict == VERDICT_NO_TASK) {
        if (!settings_find(settings, "quiet")) {
            console_say(stderr, ERROR "Kill job error on job step id %s: Invalid job id specified",
                        id);
        }
        return EXIT_NO_STEP;
    }
    switch (effect->verdict) {
    case VERDICT_DENIED:
        console_say(stderr, ERROR "Kill job error on job id %s: Access/permission denied", id);
        return EXIT_DENIED;
    case VERDICT_WRONG_STATE:
        console_say(stderr, ERROR "Kill job error on job id %s: Job is pending execution", id);
        return EXIT_FAILURE;
    case VERDICT_NO_JOB:
    case VERDICT_NO_TASK:
        /* A job that is gone already is as good as cancelled. */
        if (settings_find(settings, "verbose") || (signals && !settings_find(settings, "quiet"))) {
            console_say(stderr, ERROR "Kill job error on job id %s: Invalid job id specified", id);
        }
        return signals ? EXIT_FAILURE : EXIT_SUCCESS;
    default:
        return EXIT_SUCCESS;
    }
}

static int fail(const GError *error)
{
    console_say(stderr, ERROR "%s", error->message);
    return EXIT_FAILURE;
}

static int send_request(const Settings *settings, Control *control)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    if ((selection_has_filter(settings) || settings_find(settings, "interactive")) &&
        !selection_narrow(client, settings, control, &error)) {
        return fail(error);
    }
    for (guint i = 0; settings_find(settings, "verbose") && i < control->targets.len; i++) {
        g_autofree char *id = selection_describe(&control->targets.val[i]);
        const char *kind = control->targets.val[i].step ? "step" : "job";
        if (control->action == ACTION_SIGNAL) {
            console_say(stderr, "scancel: Signal %d to %s %s", control->signal, kind, id);
        } else {
            console_say(stderr, "scancel: Terminating %s %s", kind, id);
        }
    }

    if (control->targets.len == 0) {
        if (settings_find(settings, "verbose")) {
            console_say(stderr, ERROR "No active jobs match ALL job filters");
        }
        return EXIT_SUCCESS;
    }
    g_auto(EffectList) effects = {0};
    if (!jobs_control(client, control, &effects, &error)) {
        return fail(error);
    }
    int status = EXIT_SUCCESS;
    WIRE_EACH (effect, &effects) {
        int own = report(settings, control, effect);
        status = MAX(status, own);
    }
    return status;
}

static int run(char **words)
{
    g_autoptr(GError) error = NULL;
    g_auto(Settings) settings = {0};
    g_auto(TextList) operands = {0};
    options_read_variables(&options, environ, &settings);
    if (!options_read_mixed(&(OptionPlace){&options, ON_LINE}, words, &settings, &operands,
                            &error)) {
        return fail(error);
    }
    if (settings_find(&settings, "help") || settings_find(&settings, "usage")) {
        return console_help("scancel [options] [JOB[_TASKS][.STEP]...]", &options, ON_LINE);
    }
    if (settings_find(&settings, "version")) {
        puts(SLURM_VERSION_LINE);
        return EXIT_SUCCESS;
    }
    g_auto(Control) control = {0};
    return read_request(&settings, &operands, &control, &error) ? send_request(&settings, &control)
                                                                : fail(error);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
