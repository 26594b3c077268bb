/* qdel - delete jobs, in Grid Engine's dialect. */
#include "clients/alter.h"
#include "clients/console.h"
#include "clients/gridengine/submit/targets.h"
#include "common/ranges.h"

#include <stdlib.h>

static const Option rows[] = {
    {"f", 0, NULL, ON_ALTER, NULL, "don't wait for the host's word; takes an operator"},
    {"help", 0, NULL, ON_ALTER, NULL, "print this help"},
    {"t", 0, "N[-M[:STEP]]", ON_ALTER, NULL, "only these tasks of the job before"},
    {"u", 0, "USER,...", ON_ALTER, NULL, "the jobs of these users; '*' is everyone"},
    {0},
};
static const OptionTable options = {DIALECT_GRIDENGINE, rows};

/* "job 7", "job-array task 7.2" or "job-array tasks 2-5:1 of job 7". The caller frees it. */
static char *describe(const Effect *effect, bool whole)
{
    if (whole || !effect->is_array || effect->tasks.len == 0) {
        return g_strdup_printf("job %u", effect->job);
    }
    if (ranges_count(&effect->tasks) == 1) {
        return g_strdup_printf("job-array task %u.%u", effect->job, effect->tasks.val->first);
    }
    GString *text = g_string_new("job-array tasks");
    WIRE_EACH (range, &effect->tasks) {
        g_string_append_printf(text, "%c%u", range == effect->tasks.val ? ' ' : ',', range->first);
        if (range_count(*range) > 2) {
            g_string_append_printf(text, "-%u:%u", range_last(*range), range->step);
        } else if (range_count(*range) == 2) {
            g_string_append_printf(text, ",%u", range_last(*range));
        }
    }
    g_string_append_printf(text, " of job %u", effect->job);
    return g_string_free(text, FALSE);
}

static bool report(const Control *control, const Effect *effect)
{
    const Target *target = &control->targets.val[effect->target];
    const char *user = g_get_user_name();
    g_autofree char *what = describe(effect, effect->verdict == VERDICT_DONE && !target->tasks.len);
    switch (effect->verdict) {
    case VERDICT_DONE:
        console_say(stdout, "%s has deleted %s", user, what);
        return true;
    case VERDICT_DONE_TO_RUN:
        if (control->force) {
            console_say(stdout, "%s forced the deletion of %s", user, what);
        } else {
            console_say(stdout, "%s has registered the %s for deletion", user, what);
        }
        return true;
    case VERDICT_ALREADY:
    case VERDICT_WRONG_STATE:
        console_say(stdout, "%s is already in deletion", what);
        return true;
    case VERDICT_DENIED:
        console_say(stdout,
                    "%s - you do not have the necessary privileges to delete the job \"%u\"", user,
                    effect->job);
        return false;
    default:
        targets_report_missing(control, target, effect->verdict);
        return false;
    }
}

static int run(char **words)
{
    g_autoptr(GError) error = NULL;
    g_auto(Settings) settings = {0};
    g_auto(Control) control = {.action = ACTION_CANCEL};
    if (!targets_read(&(OptionPlace){&options, ON_ALTER}, words, &settings, &control, &error)) {
        console_say(stderr, "qdel: %s", error->message);
        return EXIT_FAILURE;
    }
    if (settings_find(&settings, "help")) {
        return console_help("qdel [options] JOB[.TASKS]...", &options, ON_ALTER);
    }

    control.force = settings_find(&settings, "f") != NULL;
    g_autoptr(Client) client = client_new();
    g_auto(EffectList) effects = {0};
    bool answered = jobs_control(client, &control, &effects, &error);
    if (!answered && control.force && error->code == ROTA_ERROR_DENIED) {
        console_say(stderr, "qdel: warning: -f takes an operator, so this is an ordinary deletion");
        g_clear_error(&error);
        control.force = false;
        answered = jobs_control(client, &control, &effects, &error);
    }
    if (!answered) {
        console_say(stderr, "qdel: %s", error->message);
        return EXIT_FAILURE;
    }
    bool deleted = true;
    WIRE_EACH (effect, &effects) {
        deleted &= report(&control, effect);
    }
    return deleted ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
