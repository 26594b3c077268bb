#include "clients/gridengine/submit/holds.h"

#include "clients/alter.h"
#include "clients/console.h"
#include "clients/gridengine/submit/targets.h"
#include "clients/report/job_row.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Grid Engine's. */
enum { EXIT_NO_JOB = 3, EXIT_BAD_VALUE = 7, EXIT_NOT_OPERATOR = 10, EXIT_NOT_OWNER = 18 };

static const Option rows[] = {
    {"h", 0, "u|o|s", ON_ALTER, NULL, "the user's (the default), operator's or system's hold"},
    {"help", 0, NULL, ON_ALTER, NULL, "print this help"},
    {"t", 0, "N[-M[:STEP]]", ON_ALTER, NULL, "only these tasks of the job before"},
    {"u", 0, "USER,...", ON_ALTER, NULL, "the jobs of these users; '*' is everyone"},
    {0},
};
static const OptionTable options = {DIALECT_GRIDENGINE, rows};

static bool parse_letters(const char *letters, uint32_t *set, uint32_t *release, GError **error)
{
    static const char known[] = "uosUOSn";
    static const uint32_t holds[] = {HOLD_USER, HOLD_OPERATOR, HOLD_SYSTEM};
    if (!*letters || letters[strspn(letters, release ? "uosUOSn," : "uos,")] != '\0') {
        return error_set(error, ROTA_ERROR_INVALID,
                         "Unknown hold list \"%s\" specified to -h option", letters);
    }
    for (size_t i = 0; known[i]; i++) {
        uint32_t *bits = g_ascii_islower(known[i]) && known[i] != 'n' ? set : release;
        if (bits && strchr(letters, known[i])) {
            *bits |= holds[i % G_N_ELEMENTS(holds)];
        }
    }
    return true;
}

bool holds_read(const Settings *settings, uint32_t *set, uint32_t *release, GError **error)
{
    WIRE_EACH (setting, settings) {
        if (g_str_equal(setting->option->name, "h") &&
            !parse_letters(setting->value, set, release, error)) {
            return false;
        }
    }
    return true;
}

static int refuse_hold(const Control *control)
{
    bool system = control->holds & HOLD_SYSTEM;
    const char *role = system ? "manager" : "operator";
    console_say(stdout, "denied: \"%s\" must be %s to %s %s hold", g_get_user_name(), role,
                control->action == ACTION_HOLD ? "set" : "remove", role);
    return EXIT_NOT_OPERATOR;
}

static void report_change(const Effect *effect)
{
    if (!effect->is_array || effect->tasks.len == 0) {
        printf("modified hold of job %u\n", effect->job);
        return;
    }
    EACH_TASK (task, &effect->tasks) {
        printf("modified hold of job-array task %u.%u\n", effect->job, task);
    }
}

static int report(const Control *control, const Effect *effect)
{
    switch (effect->verdict) {
    case VERDICT_DONE:
    case VERDICT_DONE_TO_RUN:
        report_change(effect);
        return EXIT_SUCCESS;
    case VERDICT_ALREADY:
        return EXIT_SUCCESS;
    case VERDICT_WRONG_STATE:
        printf("denied: job %u is past waiting, so it takes no hold\n", effect->job);
        return EXIT_FAILURE;
    case VERDICT_DENIED:
        if (control->holds != HOLD_USER) {
            return refuse_hold(control);
        }
        console_say(stdout,
                    "denied: \"%s\" must be at least owner of job %u to change job attributes",
                    g_get_user_name(), effect->job);
        return EXIT_NOT_OWNER;
    default:
        targets_report_missing(control, &control->targets.val[effect->target], effect->verdict);
        return EXIT_NO_JOB;
    }
}

static int fail(int status, const GError *error)
{
    console_say(stderr, "%s: %s", program_invocation_short_name, error->message);
    return status;
}

int holds_change(Client *client, Control *control, Action action, uint32_t holds)
{
    control->action = action;
    control->holds = holds;
    g_autoptr(GError) error = NULL;
    g_auto(EffectList) effects = {0};
    if (!jobs_control(client, control, &effects, &error)) {
        return error->code == ROTA_ERROR_DENIED && holds != HOLD_USER ? refuse_hold(control)
                                                                      : fail(EXIT_FAILURE, error);
    }
    int status = EXIT_SUCCESS;
    WIRE_EACH (effect, &effects) {
        int own = report(control, effect);
        status = status ? status : own;
    }
    return status;
}

int holds_main(Action action, char **words)
{
    g_autoptr(GError) error = NULL;
    g_auto(Settings) settings = {0};
    g_auto(Control) control = {0};
    if (!targets_read(&(OptionPlace){&options, ON_ALTER}, words, &settings, &control, &error)) {
        return fail(EXIT_FAILURE, error);
    }
    if (settings_find(&settings, "help")) {
        return console_help(action == ACTION_HOLD ? "qhold [options] JOB[.TASKS]..."
                                                  : "qrls [options] JOB[.TASKS]...",
                            &options, ON_ALTER);
    }

    uint32_t holds = 0;
    if (!holds_read(&settings, &holds, NULL, &error)) {
        return fail(EXIT_BAD_VALUE, error);
    }
    g_autoptr(Client) client = client_new();
    return holds_change(client, &control, action, holds ? holds : HOLD_USER);
}
